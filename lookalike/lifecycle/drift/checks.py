"""The checks of a refresh. Each compares with test photos, which the models never learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from logging import getLogger
from pathlib import Path

import numpy as np
import pandas as pd

from lookalike.catalog.names import normalize
from lookalike.catalog.products import Catalog, Product
from lookalike.config.operations import RefreshConfig
from lookalike.embedding.cache import FeatureCache
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.changes import newly_labelled
from lookalike.lifecycle.drift.findings import Findings
from lookalike.lifecycle.drift.observations import as_category, observe, properties
from lookalike.lifecycle.drift.query_log import logged_queries
from lookalike.release.predictions import predict_photos

MIN_PHOTOS, MAX_PHOTOS = 10, 2000
# With fewer new photos than this, all those since training are looked at together.
ENOUGH_IN_A_BATCH = 20


@dataclass(frozen=True)
class Checks:
    """Evidently is imported only by a check that has something to look at: it takes seconds."""

    catalog: Catalog
    champion: Champion
    config: RefreshConfig
    cache: FeatureCache
    folder: Path

    def run(self, has_changed: bool) -> dict[str, Findings]:
        checks = {"drift": self._drift, "accuracy": self._accuracy} if has_changed else {}
        found = {name: _attempt(name, check) for name, check in checks.items()}
        # Retraining on the catalog would change nothing about what shoppers send.
        queries = _attempt("queries", self._queries)
        notes = [*queries.notes, *(f"queries: {alarm}" for alarm in queries.alarms)]
        return found | {"queries": replace(queries, alarms=[], notes=notes)}

    def _drift(self) -> Findings:
        provenance = self.champion.provenance
        new = self._with_photos_new_to(provenance.catalog)
        if len(new) < ENOUGH_IN_A_BATCH:
            new = self._with_photos_new_to(provenance.learned_from)
        if note := self._too_few("drift", len(new), "products with new photos"):
            return note
        from lookalike.lifecycle.drift.reports import drift_report

        file = self.folder / "drift.html"
        return drift_report(*self._tables(new), self.config.false_alarms, file)

    def _accuracy(self) -> Findings:
        new = newly_labelled(self.catalog, self.champion.provenance.learned_from)
        if not (self.champion.models.classifier.classes and any(p.label for p in self._reference)):
            reason = "the champion has no labelled test photos"
            return Findings(notes=[f"accuracy wasn't checked: {reason}"])
        if note := self._too_few("accuracy", len(new), "newly labelled products"):
            return note
        from lookalike.lifecycle.drift.reports import accuracy_report

        limits = self.config.accuracy_drop, self.config.false_alarms
        return accuracy_report(*self._tables(new), *limits, self.folder / "accuracy.html")

    def _queries(self) -> Findings:
        if (logged := logged_queries(self.champion.version)) is None:
            return Findings()
        if note := self._too_few("queries", len(logged.embeddings), "logged queries"):
            return note
        from lookalike.lifecycle.drift.reports import drift_report

        models = self.champion.models
        reference = predict_photos(models, [p.photos[0] for p in self._reference], self.cache)
        tables = observe(models, reference, logged)
        found = drift_report(*tables, self.config.false_alarms, self.folder / "queries.html")
        in_distribution = {"familiar_share": logged.in_distribution.mean()}
        return replace(found, metrics=found.metrics | in_distribution)

    @cached_property
    def _reference(self) -> list[Product]:
        """As labelled then. Only those still in the catalog are sure to be in the cache."""
        kept = {photo.digest for photo in self.catalog.photos()}
        tested = self.champion.provenance.learned_from.on("test")
        return _sample([product for product in tested if product.photos[0].digest in kept])

    def _with_photos_new_to(self, old: Catalog) -> list[Product]:
        known = {photo.digest for photo in old.photos()}
        return [
            replace(product, photos=new)
            for product in self.catalog.products
            if (new := tuple(photo for photo in product.photos if photo.digest not in known))
        ]

    def _too_few(self, check: str, count: int, what: str) -> Findings | None:
        for number, kind in ((count, what), (len(self._reference), "test photos to compare with")):
            if number < MIN_PHOTOS:
                return Findings(notes=[f"{check} wasn't checked: only {number} {kind}"])
        return None

    def _tables(self, new: Sequence[Product]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One photo a product, since a product's photos aren't independent."""
        models, products = self.champion.models, [*self._reference, *_sample(new)]
        photos, cut = [product.photos[0] for product in products], len(self._reference)
        outputs = predict_photos(models, photos, self.cache)
        parts = observe(models, outputs.rows(slice(cut)), outputs.rows(slice(cut, None)))
        table = pd.concat(parts, ignore_index=True)
        spellings = {normalize(name): name for name in models.classifier.classes}
        labels = (spellings.get(normalize(p.label or ""), p.label) for p in products)
        table["label"] = list(map(as_category, labels))
        table = table.join(properties(photos, self.cache))
        return table[:cut], table[cut:]


def _attempt(name: str, check: Callable[[], Findings]) -> Findings:
    try:
        return check()
    except Exception as error:  # Whatever went wrong, it must not pass for "no drift".
        getLogger(__name__).exception("The %s check failed", name)
        alarm = f"the {name} check failed ({type(error).__name__}: {error})"
        return Findings([alarm], [], {"failed": 1})


def _sample(products: Sequence[Product]) -> list[Product]:
    return [products[n] for n in np.random.default_rng(0).permutation(len(products))[:MAX_PHOTOS]]
