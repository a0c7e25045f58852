"""Challenger and champion, query by query, on test photos that neither learned from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookalike.catalog.catalog import Catalog, Examples
from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL
from lookalike.catalog.split import group_numbers
from lookalike.config.operations import GateConfig
from lookalike.embedding.cache import FeatureCache
from lookalike.evaluation.searching import agreement, find_augmented, search_queries, search_within
from lookalike.evaluation.text_search import text_precision
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.measures import ALPHA, Measure
from lookalike.lifecycle.pairs import Pairs
from lookalike.lifecycle.renames import Renames, equivalents, find_renames
from lookalike.models.model_set import ModelSet
from lookalike.release.contents import Release
from lookalike.release.predictions import predict_photos
from lookalike.storage.stored import Array


@dataclass(frozen=True)
class Comparison:
    challenger: Release
    champion: Champion
    catalog: Catalog
    config: GateConfig
    cache: FeatureCache

    @property
    def _columns(self) -> list[str]:
        shared = self.champion.models.values
        return [name for name in self.challenger.models.learned_columns if name in shared]

    def on_the_champions_labels(self) -> Iterator[Measure]:
        """Its own test, as it was labelled then: today's labels may be what is wrong."""
        pairs = Pairs.by_id_or_photo(
            self.champion.provenance.learned_from.products, self.catalog.products
        )
        tested = [
            (replace(was, photos=photos), now)
            for was, now in pairs
            if was.split == now.split == "test"
            and (photos := tuple(p for p in now.photos if p.digest in was.digests))
        ]
        for column in self._columns:
            products = [was for was, now in tested if was.value_of(column) and now.value_of(column)]
            if not (test := self.catalog.examples(products)):
                continue
            ours = self._hits(self.challenger.models, test, column, find_renames(pairs, column))
            theirs = self._hits(self.champion.models, test, column, set())
            name = f"{_named('accuracy', column)} on the champion's own test labels"
            groups = group_numbers(test.products)
            yield Measure.paired(name, ours, theirs, groups, self._margin(column))

    def on_todays_labels(self) -> list[Measure]:
        aligned = self.champion.align_catalog(self.catalog, keeps_labels=True)
        pairs = list(zip(self.catalog.products, aligned.products, strict=True))
        if not (fair := [product for product, same in pairs if same.split == "test"]):
            return []
        releases = self.challenger, self.champion.reindex(aligned, self.cache)
        measures = list(self._tagging(self.catalog.examples(fair)))

        # Where the catalogs disagree about a product, there is no telling which result is right.
        columns, margin = self._columns, self.config.search_margin
        agree = [all(p.value_of(c) == same.value_of(c) for c in columns) for p, same in pairs]
        mask = np.array(agree) & np.array([p.split != "test" for p in self.catalog.products])
        queries = search_queries(self.catalog, fair)
        judged = [product for product in queries.products if all(map(product.values_of, columns))]
        if columns and judged and mask.any():
            found = (search_within(r, self.catalog, queries, mask, self.cache) for r in releases)
            ours, theirs = (agreement(queries, own, columns) for own in found)
            groups = group_numbers(judged)
            measures.append(Measure.paired("search precision", ours, theirs, groups, margin))
        # Keywords alone do well on a catalog's own words, so they are no bar for a text encoder.
        if len({bool(release.models.aligned_space) for release in releases}) == 1:
            ours, theirs = (
                text_precision(r, self.catalog, fair, mask, self.cache, columns) for r in releases
            )
            if len(each := np.arange(len(ours))):
                measures.append(Measure.paired("search by words", ours, theirs, each, margin))
        ours, theirs = (find_augmented(r, self.catalog, queries, self.cache) for r in releases)
        each = np.arange(len(ours))
        return [*measures, Measure.paired("finding an altered copy", ours, theirs, each, margin)]

    def _hits(self, models: ModelSet, test: Examples, column: str, renames: Renames) -> Array:
        probabilities = predict_photos(models, test.photos, self.cache).probabilities[column]
        predicted = (normalize(models.values[column][n]) for n in probabilities.argmax(axis=1))
        truths = (equivalents(product.values_of(column), renames) for product in test.products)
        return np.array([value in truth for value, truth in zip(predicted, truths, strict=True)])

    def _tagging(self, test: Examples) -> Iterator[Measure]:
        both = self.challenger.models, self.champion.models
        outputs = [predict_photos(models, test.photos, self.cache) for models in both]
        all_groups = group_numbers(test.products)
        for column in self._columns:
            cells = np.array([normalize(p.value_of(column) or "") for p in test.products])
            if not len(rows := np.flatnonzero(cells != "")):
                continue
            right, belief, groups = [], [], all_groups[rows]
            for models, own in zip(both, outputs, strict=True):
                truth = Catalog.multi_hot(test.products, column, models.values[column])[rows]
                probabilities = own.probabilities[column][rows]
                right.append(truth[np.arange(len(rows)), probabilities.argmax(axis=1)])
                belief.append((probabilities * truth).sum(axis=1))
            name = _named("accuracy", column)
            yield Measure.paired(name, right[0], right[1], groups, self._margin(column))
            # A model that learned from spoiled labels is often still right, but never sure.
            name = _named("confidence in the right value", column)
            yield Measure.paired(name, belief[0], belief[1], groups, self.config.confidence_margin)
            if column == LABEL:
                yield from self._by_class(cells[rows], right, groups)

    def _by_class(self, labels: Array, right: Sequence[Array], groups: Array) -> Iterator[Measure]:
        classes, margin = np.unique(labels), self.config.class_margin
        alpha = ALPHA / len(classes)
        for name in classes:
            ours, theirs, own = (part[labels == name] for part in (*right, groups))
            yield Measure.paired(f"accuracy on {name}", ours, theirs, own, margin, alpha)

    def _margin(self, column: str) -> float:
        return self.config.margin if column == LABEL else self.config.attribute_margin


def _named(metric: str, column: str) -> str:
    return metric if column == LABEL else f"{metric} of {column}"
