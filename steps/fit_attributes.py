from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.plan import Plan
from lookalike.models.classifier import Classifier
from lookalike.models.tagger import AttributeTagger
from lookalike.progress import say
from lookalike.training.attributes import fit_tagger
from steps.context import feature_cache, tracked


@step
def fit_attributes(
    catalog: Catalog, classifier: Classifier | None, plan: Plan, config: Config
) -> Annotated[AttributeTagger | None, "tagger"]:
    """Learn the other columns."""
    if not classifier:
        return None
    with tracked(config) as run:
        kept = Champion(plan.baseline).attributes if plan.baseline else []
        sample = catalog.sample(config.scale.sample)
        tagger, skipped = fit_tagger(sample, classifier, config, feature_cache(), kept)
        run.log_parameters({"attributes_learned": [a.column for a in tagger.attributes]})
    if tagger.attributes:
        scores = ", ".join(f"{a.column} {a.accuracy:.1%}" for a in tagger.attributes)
        say(f"Attributes, by held-out accuracy: {scores}")
    for reason in dict.fromkeys(skipped.values()):
        say(f"Not learned, as {reason}: {', '.join(c for c in skipped if skipped[c] == reason)}")
    return tagger
