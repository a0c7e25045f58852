"""The checks of a refresh. Each compares with test photos, which the models never learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from logging import getLogger
from pathlib import Path

import numpy as np
import pandas as pd

from lookalike.catalog.arrow import Products, keys_of
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.names import normalize
from lookalike.catalog.products import Product
from lookalike.config.operations import RefreshConfig
from lookalike.embedding.cache import FeatureCache
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.changes import newly_labelled
from lookalike.lifecycle.drift.findings import Findings
from lookalike.lifecycle.drift.observations import as_category, observe, properties
from lookalike.lifecycle.drift.query_log import logged_queries
from lookalike.lifecycle.drift.significance import accuracy_drop, are_right, find_drift
from lookalike.release.predictions import predict_photos
from lookalike.storage.segments import is_in

MIN_PHOTOS, MAX_PHOTOS = 10, 2000
# With fewer new photos than this, all those since training are looked at together.
ENOUGH_IN_A_BATCH = 20


@dataclass(frozen=True)
class Checks:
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
        return self._drift_in(self.tables(new), "new photos", "drift")

    def _accuracy(self) -> Findings:
        new = _sample(newly_labelled(self.catalog, self.champion.provenance.learned_from))
        if not (self.champion.models.classifier.classes and any(p.label for p in self._reference)):
            reason = "the champion has no labelled test photos"
            return Findings(notes=[f"accuracy wasn't checked: {reason}"])
        if note := self._too_few("accuracy", len(new), "newly labelled products"):
            return note
        before, after = map(are_right, self.tables(new))
        found = accuracy_drop(before, after, self.config.accuracy_drop, self.config.false_alarms)
        if self._is_reported(found):
            from lookalike.lifecycle.drift.reports import accuracy_report

            accuracy_report(before, after, self.folder / "accuracy.html")
        return found

    def _queries(self) -> Findings:
        if (logged := logged_queries(self.champion.version)) is None:
            return Findings()
        if note := self._too_few("queries", len(logged.embeddings), "logged queries"):
            return note
        models = self.champion.models
        reference = predict_photos(models, [p.photos[0] for p in self._reference], self.cache)
        found = self._drift_in(observe(models, reference, logged), "searches", "queries")
        in_distribution = {"familiar_share": logged.in_distribution.mean()}
        return replace(found, metrics=found.metrics | in_distribution)

    def _drift_in(
        self, tables: tuple[pd.DataFrame, pd.DataFrame], what: str, name: str
    ) -> Findings:
        if self._is_reported(found := find_drift(*tables, self.config.false_alarms, what)):
            from lookalike.lifecycle.drift.reports import drift_report

            drift_report(*tables, self.config.false_alarms, self.folder / f"{name}.html")
        return found

    def _is_reported(self, found: Findings) -> bool:
        """Evidently takes seconds to import, and each of its reports is several MB."""
        return bool(found.alarms) or self.config.reports == "always"

    @cached_property
    def _reference(self) -> list[Product]:
        """As labelled then. Only those still in the catalog are sure to be in the cache."""
        learned_from = self.champion.provenance.learned_from.products
        tested = learned_from[learned_from.are_on("test")]
        is_kept = is_in(keys_of(tested.first_photos), keys_of(self.catalog.photos()))
        return _sample(tested[is_kept])

    def _with_photos_new_to(self, old: Catalog) -> list[Product]:
        """A sample of them, with those photos alone."""
        products, keys = self.catalog.products, keys_of(self.catalog.photos())
        is_new = ~is_in(keys, keys_of(old.photos()))
        new = set(keys[is_new].tolist())
        return [
            replace(product, photos=tuple(p for p in product.photos if p.key in new))
            for product in _sample(products[products.any_photo(is_new)])
        ]

    def _too_few(self, check: str, count: int, what: str) -> Findings | None:
        for number, kind in ((count, what), (len(self._reference), "test photos to compare with")):
            if number < MIN_PHOTOS:
                return Findings(notes=[f"{check} wasn't checked: only {number} {kind}"])
        return None

    def tables(self, new: Sequence[Product]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One photo a product, since a product's photos aren't independent."""
        models, products = self.champion.models, [*self._reference, *new]
        photos, cut = [product.photos[0] for product in products], len(self._reference)
        outputs = predict_photos(models, photos, self.cache)
        parts = observe(models, outputs.rows(slice(cut)), outputs.rows(slice(cut, None)))
        table = pd.concat(parts, ignore_index=True)
        spellings = {normalize(name): name for name in models.classifier.classes}
        labels = (spellings.get(normalize(p.label or ""), p.label) for p in products)
        table["label"] = list(map(as_category, labels))
        table = table.join(properties(photos, self.cache)).set_axis([p.id for p in products])
        return table[:cut], table[cut:]


def _attempt(name: str, check: Callable[[], Findings]) -> Findings:
    try:
        return check()
    except Exception as error:  # Whatever went wrong, it must not pass for "no drift".
        getLogger(__name__).exception("The %s check failed", name)
        alarm = f"the {name} check failed ({type(error).__name__}: {error})"
        return Findings([alarm], [], {"failed": 1})


def _sample(products: Products) -> list[Product]:
    return list(products[np.random.default_rng(0).permutation(len(products))[:MAX_PHOTOS]])
