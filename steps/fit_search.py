from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config
from lookalike.embedding.encoder import Encoders
from lookalike.models.classifier import Classifier
from lookalike.models.model_set import ModelSet
from lookalike.models.tagger import AttributeTagger
from lookalike.training.model_set import fit_model_set
from steps.context import feature_cache, tracked


@step
def fit_search(
    catalog: Catalog,
    classifier: Classifier | None,
    tagger: AttributeTagger | None,
    encoders: Encoders,
    config: Config,
) -> Annotated[ModelSet | None, "models"]:
    """Fit the search space and the outlier detector, the last things that are learned."""
    if not (classifier and tagger):
        return None
    with tracked(config):
        sample = catalog.sample(config.scale.sample)
        return fit_model_set(sample, classifier, tagger, config, feature_cache(), encoders.detector)
