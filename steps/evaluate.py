from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.evaluation.report import evaluate_release
from lookalike.models.ensemble import Ensemble
from lookalike.progress import say
from lookalike.release.contents import Release
from lookalike.search.index import SearchIndex
from steps.context import feature_cache, tracked


@step
def evaluate(
    catalog: Catalog, ensemble: Ensemble, index: SearchIndex, config: Config
) -> Annotated[dict[str, float], "figures"]:
    """Score tagging and search on the test side."""
    say("Evaluating")
    with tracked(config) as run, run.artifacts("evaluation") as folder:
        release = Release(catalog=catalog, ensemble=ensemble, index=index)
        figures = evaluate_release(release, feature_cache(), folder)
        run.log_metrics(figures)
    return figures
