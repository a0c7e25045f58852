from contextlib import suppress

from zenml import step
from zenml.client import Client

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.environment import prune_home
from lookalike.errors import RefusedError
from lookalike.features.encoder import Encoders
from lookalike.features.pruning import claim, prune_cache
from lookalike.gate.deployment import Outcome
from lookalike.progress import say
from lookalike.release.contents import Release
from lookalike.release.folder import read_origin
from lookalike.release.readings import readings_of
from lookalike.tracking.registry import Registry
from lookalike.tracking.retention import DAY, prune_runs
from lookalike.tracking.runs import OUTCOME, Run
from steps.context import alert, feature_cache, tracked


@step
def conclude(outcome: Outcome, catalog: Catalog, encoders: Encoders, config: Config) -> None:
    """Prune what is no longer needed, and fail the pipeline if the gate refused."""
    with tracked(config) as run:
        run.set_tag(OUTCOME, outcome.summary)
        try:
            _prune(run, catalog, encoders, config)
        except Exception as error:  # The release is out, whatever becomes of the old files.
            say(failure := f"Pruning failed, so the disk may fill up: {error}")
            alert(config, failure)
    run.finish()
    if outcome.refused:
        alert(config, outcome.summary)
        raise RefusedError(outcome.summary)


def _prune(run: Run, catalog: Catalog, encoders: Encoders, config: Config) -> None:
    prune_runs(config.name, run, config.keep, _drop_step_outputs)
    prune_home({"logs": config.keep.report_days * DAY, "downloads": config.keep.cache_days * DAY})
    cache, registry = feature_cache(), Registry(config.name)
    if champion := registry.current():
        folder = registry.folder(champion)
        models = Release.load(folder).models
        members = [member.encoder for member in models.ensemble.members]
        photos = [*catalog.photos(), *read_origin(folder).catalog.photos()]
        claim(cache.store, config.name, [*encoders.all(), *members, readings_of(models)], photos)
    prune_cache(cache, config.keep.cache_days * DAY)


def _drop_step_outputs(pipeline_run: str) -> None:
    """ZenML keeps its record of them. They hold a second copy of what the release holds."""
    store = Client().active_stack.artifact_store
    with suppress(KeyError):  # It ran under another ZenML.
        for step_run in Client().get_pipeline_run(pipeline_run).steps.values():
            for output in step_run.regular_outputs.values():
                if output.artifact_store_id == store.id and store.exists(output.uri):
                    store.rmtree(output.uri)
