from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config
from lookalike.embedding.encoder import Encoders
from lookalike.errors import RefusedError
from lookalike.lifecycle.promotion import Outcome
from lookalike.tracking.runs import OUTCOME
from steps.alerts import alert_of
from steps.context import tracked
from steps.pruning import prune_old_runs, prune_unused_features


@step
def conclude(outcome: Outcome, catalog: Catalog, encoders: Encoders, config: Config) -> None:
    """Prune what is no longer needed, and fail the pipeline if the gate refused."""
    with tracked(config) as run:
        run.set_tag(OUTCOME, outcome.summary)
        prune_old_runs(run, config)
        prune_unused_features(catalog, encoders, config)
    run.finish()
    if outcome.refused:
        alert_of(config.name, refusal := RefusedError(outcome.summary))
        raise refusal
