"""The champion, as a run that might replace it sees it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from pathlib import Path

import numpy as np

from lookalike.catalog.arrow import Products
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL, Product
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder, distinct
from lookalike.errors import DamagedReleaseError
from lookalike.lifecycle.pairs import Pairs
from lookalike.models.model_set import ModelSet
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.release.folder import check_release, read_graph, read_provenance, read_release
from lookalike.release.provenance import Provenance
from lookalike.storage.segments import is_in
from lookalike.storage.stored import Array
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
        products, learned_from = catalog.products, self.provenance.learned_from
        learned = learned_from.products[learned_from.products.are_on("train", "validation")]
        tested = np.flatnonzero(products.are_on("test"))
        leaked = tested[_are_related(products[tested], learned)]
        products = products.replacing(leaked, (replace(p, split="train") for p in products[leaked]))
        if keeps_labels:
            pairs = Pairs.by_id(self.provenance.catalog.products, products).changed()
            products = products.replacing(pairs.positions, starmap(self._with_old_values, pairs))
        return catalog.model_copy(update={"products": products, "classes": learned_from.classes})

    def _with_old_values(self, was: Product, now: Product) -> Product:
        held = set(self.attributes) - set(now.reviewed)
        cells = {name: cell for name, cell in now.attributes.items() if name not in held}
        cells |= {name: cell for name, cell in was.attributes.items() if name in held}
        return replace(now, label=(now if LABEL in now.reviewed else was).label, attributes=cells)

    def reindex(self, aligned: Catalog, cache: FeatureCache) -> Release:
        release = self.release
        earlier = None if aligned.hides_columns_of(self.provenance.catalog) else release.index
        return build_release(aligned, release.models, release.within_class, cache, earlier)


def last_good(registry: Registry) -> Champion | None:
    """The champion or, if that is damaged, the latest before it that opens."""
    for version in registry.lineage() if (current := registry.current()) else ():
        with suppress(DamagedReleaseError):
            if version.from_sample == (current and current.from_sample):
                champion = Champion(version)
                _ = champion.release, champion.provenance
                check_release(champion.folder)
                return champion
    return None


def _are_related(products: Products, others: Products) -> Array:
    """A flag for each product that shares its id, its style or a photo with any of `others`."""

    def photo_keys(own: Products) -> Array:
        return np.concatenate([own.photos.numbers("key"), own.photos.numbers("group_key")])

    by_photo = is_in(photo_keys(products), photo_keys(others)).reshape(2, -1).any(axis=0)
    styles, theirs = products.field("style"), set(others.field("style").values[1:])
    by_style = np.array([style in theirs for style in styles.values])[styles.codes]
    by_id = is_in(products.numbers("key"), others.numbers("key"))
    return by_id | by_style | products.any_photo(by_photo)
