from typing import Annotated

from zenml import step

from lookalike.config import Config
from lookalike.evaluation.searching import (
    MAX_SEARCHES,
    UPDATE_SEARCHES,
    score_search,
    search_queries,
)
from lookalike.evaluation.tagging import score_tagging
from lookalike.lifecycle.plan import Plan
from lookalike.progress import say
from lookalike.release.contents import Release
from lookalike.release.provenance import Provenance
from steps.context import feature_cache, tracked


@step
def evaluate(
    release: Release | None, provenance: Provenance | None, plan: Plan, config: Config
) -> Annotated[dict[str, float], "metrics"]:
    """Score tagging and search on the test split."""
    if not (release and provenance):
        return {}
    say("Evaluating")
    with tracked(config) as run, run.artifacts("evaluation") as folder:
        cache, catalog = feature_cache(), provenance.catalog
        sample = catalog.sample(plan.sample_size(config))
        metrics, predictions = score_tagging(release, sample, cache, folder)
        count = MAX_SEARCHES if plan.retrains else UPDATE_SEARCHES
        queries = search_queries(sample, sample.on("test"), count)
        # The baseline compares each query with every photo's whole features.
        with_baseline = plan.retrains and sample is catalog
        metrics |= score_search(release, catalog, queries, cache, folder, with_baseline)
        if plan.retrains and predictions:
            from lookalike.evaluation.model_plots import plot_models  # Imports TensorFlow.

            metrics |= plot_models(release.models, sample.test(), predictions, cache, folder)
        run.log_metrics(metrics)
    return metrics
