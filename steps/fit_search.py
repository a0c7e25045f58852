from typing import Annotated
from uuid import uuid4

from zenml import step

from lookalike.attributes.tagger import Tagger
from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.models.ensemble import Ensemble
from lookalike.release.models import Models, learned_values
from lookalike.search.fitting import fit_space
from steps.context import feature_cache, tracked


@step
def fit_search(
    catalog: Catalog, ensemble: Ensemble | None, tagger: Tagger | None, config: Config
) -> Annotated[Models | None, "models"]:
    """Fit the search vector, the last thing that is learned."""
    if not (ensemble and tagger):
        return None
    with tracked(config):
        encoders, values = (
            ensemble.encoders_of(config.search.members),
            learned_values(ensemble, tagger),
        )
        space = fit_space(catalog, encoders, values, config.search, feature_cache())
    return Models(id=uuid4().hex, ensemble=ensemble, tagger=tagger, space=space)
