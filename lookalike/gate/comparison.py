"""Challenger and champion, query by query, on test photos that neither learned from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from lookalike.catalog.names import plain
from lookalike.catalog.products import LABEL, Catalog, Examples
from lookalike.config.operations import GateConfig
from lookalike.evaluation.searching import agreement, find_copies, search_among, search_queries
from lookalike.features.cache import FeatureCache
from lookalike.release.contents import Release
from lookalike.release.readings import read_photos
from lookalike.stored import Array

# The chance that one measure, or any class, seems worse by noise alone.
NOISE = 0.01


@dataclass(frozen=True)
class Measure:
    """Each has a value in 0..1 for every query."""

    name: str
    challenger: Array
    champion: Array
    margin: float
    noise: float = NOISE

    @property
    def is_worse(self) -> bool:
        """McNemar's test where values are 0 or 1, and its extension where they aren't."""
        gains = self.challenger.astype(float) - self.champion
        by_chance = norm.ppf(self.noise) * np.sqrt(np.square(gains).sum())
        return bool(gains.mean() < -self.margin and gains.sum() < by_chance)

    def row(self) -> dict[str, object]:
        return {
            "measure": self.name,
            "queries": len(self.champion),
            "challenger": round(self.challenger.mean(), 4),
            "champion": round(self.champion.mean(), 4),
            "margin": self.margin,
            "worse": self.is_worse,
        }

    def __str__(self) -> str:
        return f"{self.name} is {self.challenger.mean():.1%}, against {self.champion.mean():.1%}"


def compare(
    releases: tuple[Release, Release],
    catalog: Catalog,
    adopted: Catalog,
    config: GateConfig,
    cache: FeatureCache,
) -> list[Measure]:
    """`releases` are the challenger's, of `catalog`, and the champion's models', of `adopted`."""
    pairs = list(zip(catalog.products, adopted.products, strict=True))
    fair = [product for product, same in pairs if same.side == "test"]
    if not fair:
        return []
    columns = [
        column for column in releases[0].models.values if column in releases[1].models.values
    ]
    measures = list(_tagging(releases, catalog.examples(fair), columns, config, cache))

    # Where the two catalogs disagree about a product, there is no telling which result is right.
    among = np.array(
        [
            p.side != "test" and all(p.value_of(c) == same.value_of(c) for c in columns)
            for p, same in pairs
        ]
    )
    queries = search_queries(catalog, fair)
    if columns:
        ours, theirs = (
            agreement(catalog, queries, search_among(release, queries, among, cache), columns)
            for release in releases
        )
        measures.append(Measure("search precision", ours, theirs, config.search_margin))
    ours, theirs = (find_copies(release, catalog, queries, cache) for release in releases)
    measures.append(Measure("finding an altered copy", ours, theirs, config.search_margin))
    return [measure for measure in measures if len(measure.champion)]


def _tagging(
    releases: tuple[Release, Release],
    test: Examples,
    columns: list[str],
    config: GateConfig,
    cache: FeatureCache,
) -> Iterator[Measure]:
    seen = [read_photos(release.models, test.photos, cache) for release in releases]
    for column in columns:
        cells = np.array([plain(product.value_of(column) or "") for product in test.products])
        rows = np.flatnonzero(cells != "")
        right, belief = [], []
        for release, own in zip(releases, seen, strict=True):
            truth = Catalog.multi_hot(test.products, column, release.models.values[column])[rows]
            probabilities = own.probabilities[column][rows]
            right.append(truth[np.arange(len(rows)), probabilities.argmax(axis=1)])
            belief.append((probabilities * truth).sum(axis=1))
        of, margin = (
            (f" of {column}", config.attribute_margin) if column != LABEL else ("", config.margin)
        )
        yield Measure(f"accuracy{of}", right[0], right[1], margin)
        # A model that learned from spoiled labels often still guesses right, but is never sure.
        yield Measure(
            f"confidence in the right value{of}", belief[0], belief[1], config.confidence_margin
        )
        classes = np.unique(cells[rows]) if column == LABEL else np.empty(0)
        for name in classes:
            ours, theirs = (flags[cells[rows] == name] for flags in right)
            yield Measure(
                f"accuracy on {name}", ours, theirs, config.class_margin, NOISE / len(classes)
            )
