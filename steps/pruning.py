"""Keeping the disk bounded. A failure here is reported, and never fails a run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from zenml.client import Client
from zenml.utils.io_utils import is_remote

from lookalike.catalog.arrow import keys_of
from lookalike.catalog.catalog import Catalog
from lookalike.config import Config
from lookalike.embedding.encoder import Encoders
from lookalike.embedding.pruning import claim, prune_cache
from lookalike.lifecycle.champion import last_good
from lookalike.progress import say
from lookalike.release.predictions import predictions_key
from lookalike.storage.home import prune_home
from lookalike.storage.segments import is_in
from lookalike.storage.step_outputs import StepOutputs
from lookalike.tracking.registry import Registry
from lookalike.tracking.retention import DAY, prune_runs
from lookalike.tracking.runs import Run
from materializers.stored import store_in
from steps.alerts import alert
from steps.context import feature_cache


def prune_old_runs(run: Run, config: Config) -> None:
    with _reported(config):
        prune_runs(config.name, run, config.keep, _drop_step_outputs)
        prune_home(config.keep.report_days * DAY, config.keep.cache_days * DAY)


def prune_unused_features(catalog: Catalog, encoders: Encoders, config: Config) -> None:
    with _reported(config):
        cache, registry = feature_cache(), Registry(config.name)
        if champion := last_good(registry):
            used = [*encoders.all(), *champion.models.networks(), predictions_key(champion.models)]
            todays, served = (keys_of(c.photos()) for c in (catalog, champion.provenance.catalog))
            claim(cache.store, config.name, used, np.append(todays, served[~is_in(served, todays)]))
        prune_cache(cache, config.keep.cache_days * DAY)


@contextmanager
def _reported(config: Config) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        say(failure := f"Pruning failed, so the disk may fill up: {error}")
        alert(config.name, failure)


def _drop_step_outputs(pipeline_run: str) -> None:
    """ZenML keeps its record of them. They hold a second copy of what the release holds."""
    store = Client().active_stack.artifact_store
    with suppress(KeyError):  # It ran under another ZenML.
        for step_run in Client().get_pipeline_run(pipeline_run).steps.values():
            for output in step_run.regular_outputs.values():
                if output.artifact_store_id == store.id and store.exists(output.uri):
                    if is_remote(output.uri):
                        StepOutputs(store_in(store)).drop(output.uri)
                    store.rmtree(output.uri)
