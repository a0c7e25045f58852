from typing import Annotated

from zenml import step

from lookalike.config import Config
from lookalike.evaluation.searching import score_search
from lookalike.evaluation.tagging import score_tagging
from lookalike.lifecycle.plan import Plan
from lookalike.progress import say
from lookalike.release.contents import Release
from lookalike.release.origin import Origin
from steps.context import feature_cache, tracked


@step
def evaluate(
    release: Release | None, origin: Origin | None, plan: Plan, config: Config
) -> Annotated[dict[str, float], "figures"]:
    """Score tagging and search on the test side."""
    if not (release and origin):
        return {}
    say("Evaluating")
    with tracked(config) as run, run.artifacts("evaluation") as folder:
        cache, catalog = feature_cache(), origin.catalog
        figures = score_tagging(release, catalog, cache, folder)
        figures |= score_search(release, catalog, cache, folder)
        if plan.retrains:
            from lookalike.evaluation.portraits import portray_models  # Imports TensorFlow.

            figures |= portray_models(release.models, catalog.test(), cache, folder)
        run.log_metrics(figures)
    return figures
