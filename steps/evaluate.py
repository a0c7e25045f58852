from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.evaluation.searching import score_search
from lookalike.evaluation.tagging import score_tagging
from lookalike.progress import say
from lookalike.release.contents import Release
from steps.context import feature_cache, tracked


@step
def evaluate(
    catalog: Catalog, release: Release, config: Config
) -> Annotated[dict[str, float], "figures"]:
    """Score tagging and search on the test side."""
    say("Evaluating")
    with tracked(config) as run, run.artifacts("evaluation") as folder:
        cache = feature_cache()
        figures = score_tagging(release, catalog, cache, folder)
        figures |= score_search(release, catalog, cache, folder)
        run.log_metrics(figures)
    return figures
