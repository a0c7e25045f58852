from typing import Annotated
from uuid import uuid4

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.models.classifier import Classifier
from lookalike.models.model_set import ModelSet, learned_values
from lookalike.models.tagger import AttributeTagger
from lookalike.training.outliers import fit_detector, fit_second_stage_detector
from lookalike.training.search_space import fit_space
from steps.context import feature_cache, tracked


@step
def fit_search(
    catalog: Catalog, classifier: Classifier | None, tagger: AttributeTagger | None, config: Config
) -> Annotated[ModelSet | None, "models"]:
    """Fit the search space and the outlier detector, the last things that are learned."""
    if not (classifier and tagger):
        return None
    with tracked(config):
        cache, examples = feature_cache(), catalog.shuffled(config.seed)
        members = classifier.select(config.search.members)
        values = learned_values(classifier, tagger)
        outliers = fit_detector(tagger.landmarks, examples)
        return ModelSet(
            id=uuid4().hex,
            classifier=classifier,
            tagger=tagger,
            outliers=outliers,
            second_stage_outliers=fit_second_stage_detector(classifier, outliers, examples, cache),
            space=fit_space(catalog, members, values, config.search, cache),
        )
