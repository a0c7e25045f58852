"""Gathering what the gate decides on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL, Product
from lookalike.catalog.split import related_groups
from lookalike.config import Config
from lookalike.embedding.cache import FeatureCache
from lookalike.evaluation.tagging import accuracy_metric
from lookalike.lifecycle.champion import Champion, last_good
from lookalike.lifecycle.changes import why_incomparable
from lookalike.lifecycle.comparison import Comparison
from lookalike.lifecycle.gate import Evidence
from lookalike.lifecycle.measures import ColumnScore, Measure
from lookalike.lifecycle.plan import Plan
from lookalike.lifecycle.smoke_test import fails_in_new_process, fails_in_this_process
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.tracking.registry import Registry, Version

# Two catalogs have different queries, so only a large fall in these says anything.
RECORDED_MARGIN = 0.15
RECORDED = {
    "search_precision_at_10": "search precision",
    "text_search_precision_at_10": "search by words",
    "search_altered_copy_first": "finding an altered copy",
}
Metrics = Mapping[str, float]


def gather_evidence(
    version: Version,
    release: Release,
    catalog: Catalog,
    plan: Plan,
    config: Config,
    cache: FeatureCache,
    is_export_accepted: bool,
) -> Evidence:
    """`catalog` is the one that `release` indexes. An accepted export's labels are the truth."""
    registry, champion = Registry(config.name), plan.champion
    if champion and version.from_sample and not champion.from_sample:
        return Evidence(champion=champion.version, is_sample_against_real=True)
    whole, catalog = catalog, catalog.sample(plan.sample_size(config))
    metrics, test = registry.metrics(version), catalog.on("test")
    training = len(catalog.products) - len(test)
    smoke_test = fails_in_new_process if plan.retrains else fails_in_this_process
    evidence = Evidence(
        champion=champion.version if champion else None,
        has_new_models=plan.retrains,
        smoke_test_failure=smoke_test(registry.folder(version)),
        is_tested=bool(test and training),
        scores=list(_scores(release, test, metrics, {})),
        products_a_class=training / max(1, len(catalog.classes)),
    )
    if not champion or champion.from_sample or evidence.smoke_test_failure:
        return evidence
    if not plan.baseline and (good := last_good(registry)):
        return replace(evidence, obstacle=why_incomparable(good.provenance.catalog, whole))

    baseline = Champion(plan.baseline or champion)
    recorded, lost, is_tested = baseline.metrics, [], evidence.is_tested
    if plan.baseline and plan.retrains:
        if catalog is not whole:  # Both are compared on indexes of the sample.
            release = build_release(catalog, release.models, release.within_class, cache)
        comparison = Comparison(release, baseline, catalog, config.gate, cache)
        measures = comparison.on_todays_labels()
        is_tested &= bool(measures)
        if not is_export_accepted:
            measures[:0] = comparison.on_the_champions_labels()
            lost = _lost_attributes(release, baseline, catalog, config)
    else:  # The same models, or a champion of which only the record is left.
        names = ({"accuracy": "accuracy"} if plan.retrains else {}) | RECORDED
        groups = len(related_groups(test))
        measures = [
            Measure.unpaired(names[key], metrics[key], recorded[key], groups, RECORDED_MARGIN)
            for key in names
            if key in metrics and key in recorded and not is_export_accepted
        ]
    return replace(
        evidence,
        baseline=baseline.version.version,
        is_tested=is_tested,
        champion_is_tested=not recorded.keys().isdisjoint(RECORDED),
        lost_attributes=lost,
        scores=list(_scores(release, test, metrics, recorded)),
        measures=measures,
    )


def _scores(
    release: Release, test: Sequence[Product], metrics: Metrics, recorded: Metrics
) -> Iterator[ColumnScore]:
    for column in release.models.values:
        products = [product for product in test if product.values_of(column)]
        if products and (key := accuracy_metric(column)) in metrics:
            photos = [product for product in products for _ in product.photos]
            counts = Counter(value for product in photos for value in product.values_of(column))
            yield ColumnScore(
                release.products.name_of(column),
                metrics[key],
                max(counts.values()) / len(photos),
                len(related_groups(products)),
                column == LABEL,
                recorded.get(key, 1),
            )


def _lost_attributes(
    release: Release, baseline: Champion, catalog: Catalog, config: Config
) -> list[str]:
    """Not those that the user's own settings leave out."""
    kept = {*map(normalize, release.models.values), *map(normalize, catalog.private_columns)}
    named = None if config.learned_columns is None else set(map(normalize, config.learned_columns))
    return [
        column
        for column in baseline.attributes
        if normalize(column) not in kept and (named is None or normalize(column) in named)
    ]
