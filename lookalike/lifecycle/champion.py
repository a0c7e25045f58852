"""The champion, as a run that might replace it sees it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lookalike.catalog.products import LABEL, Catalog, Product
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder, distinct
from lookalike.errors import DamagedReleaseError
from lookalike.models.model_set import ModelSet
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.release.folder import read_graph, read_provenance, read_release
from lookalike.release.provenance import Provenance
from lookalike.tracking.registry import Registry, Version


@dataclass(frozen=True)
class Champion:
    version: Version

    @cached_property
    def folder(self) -> Path:
        return Registry(self.version.name).folder(self.version)

    @cached_property
    def release(self) -> Release:
        return read_release(self.folder)

    @property
    def models(self) -> ModelSet:
        return self.release.models

    @property
    def attributes(self) -> list[str]:
        return [attribute.column for attribute in self.models.tagger.attributes]

    @cached_property
    def metrics(self) -> dict[str, float]:
        return Registry(self.version.name).metrics(self.version)

    @cached_property
    def provenance(self) -> Provenance:
        return read_provenance(self.folder)

    def cache_encoders(self, cache: FeatureCache) -> list[Encoder]:
        """Those that new photos must go through. The cache may have lost their graphs."""
        for encoder in self.models.networks():
            if not cache.has_graph(encoder):
                cache.add_graph(encoder, read_graph(self.folder, encoder))
        return distinct([*self.models.backbones(), *self.models.encoders()])

    def align_catalog(self, catalog: Catalog, keeps_labels: bool) -> Catalog:
        """The catalog as these models would index it. What they learned from is no test of them.

        With `keeps_labels`, products that stay keep their learned values, unless reviewed.
        """
        learned = self.provenance.learned_from.on("train", "validation")
        marks = {mark for product in learned for mark in _marks(product)}
        before = {p.id: p for p in self.provenance.catalog.products} if keeps_labels else {}
        columns = self.attributes

        def aligned(product: Product) -> Product:
            if product.split == "test" and not marks.isdisjoint(_marks(product)):
                product = replace(product, split="train")
            if was := before.get(product.id):
                held = set(columns) - set(product.reviewed)
                cells = {c: v for c, v in product.attributes.items() if c not in held}
                cells |= {c: v for c, v in was.attributes.items() if c in held}
                label = product.label if LABEL in product.reviewed else was.label
                product = replace(product, label=label, attributes=cells)
            return product

        products, classes = map(aligned, catalog.products), self.provenance.learned_from.classes
        return catalog.model_copy(update={"products": list(products), "classes": classes})

    def reindex(self, aligned: Catalog, cache: FeatureCache) -> Release:
        return build_release(aligned, self.models, self.release.within_class, cache)


def last_good(registry: Registry) -> Champion | None:
    """The champion or, if that is damaged, the latest before it that opens."""
    for version in registry.lineage() if (current := registry.current()) else ():
        with suppress(DamagedReleaseError):
            if version.from_sample == (current and current.from_sample):
                champion = Champion(version)
                _ = champion.release, champion.provenance
                for encoder in champion.models.networks():
                    read_graph(champion.folder, encoder)
                return champion
    return None


def _marks(product: Product) -> set[tuple[str, str | None]]:
    photos = {("photo", mark) for p in product.photos for mark in (p.digest, p.duplicate_group)}
    return {*photos, ("id", product.id), *([("style", product.style)] if product.style else [])}
