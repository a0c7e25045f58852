from typing import Annotated

from zenml import step

from lookalike.config import Config
from lookalike.evaluation.searching import score_search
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
        metrics, predictions = score_tagging(release, catalog, cache, folder)
        metrics |= score_search(release, catalog, cache, folder, with_baseline=plan.retrains)
        if plan.retrains and predictions:
            from lookalike.evaluation.model_plots import plot_models  # Imports TensorFlow.

            metrics |= plot_models(release.models, catalog.test(), predictions, cache, folder)
        run.log_metrics(metrics)
    return metrics
