"""Which releases and reports are kept."""

from collections.abc import Callable
from itertools import chain
from time import time

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from lookalike.config.operations import KeepConfig
from lookalike.tracking.connection import may_delete, tracking_uri
from lookalike.tracking.registry import Registry
from lookalike.tracking.runs import FILES, PIPELINE_RUN, Run
from lookalike.tracking.shared_files import SharedFiles

DAY = 86_400
HOLDS_KEPT = 3
MAX_RUNS = 50_000  # MLflow's own limit for one search.


def versions_to_keep(registry: Registry, config: KeepConfig) -> set[int]:
    versions = registry.versions()
    if not registry.current():
        return {version.version for version in versions}
    champion, *earlier = registry.lineage()
    # Nightly updates would otherwise soon leave no other models to go back to.
    other_models = [version for version in earlier if version.models != champion.models]
    others = [version for version in versions if version.standing != "promoted"]
    holds = {v.models: v for v in reversed(registry.set_aside_for(champion.models))}
    kept = [champion, *earlier[: config.champions - 1], *other_models[:1]]
    kept += others[: config.others] + sorted(holds.values(), key=lambda v: v.version)[-HOLDS_KEPT:]
    return {version.version for version in kept} | set(registry.aliases().values())


def prune_runs(
    name: str, current: Run, config: KeepConfig, drop_step_outputs: Callable[[str], None]
) -> None:
    """A run gives up its steps' outputs, then its release, then its reports. Its metrics stay."""
    registry, client = Registry(name), current.client
    kept, serving = versions_to_keep(registry, config), set()
    for version in registry.versions():
        if version.version in kept:
            serving.add(version.run_id)
        else:
            registry.delete(version)
    with_files = f"tags.`{FILES}` != 'none'"
    for run in client.search_runs([current.experiment_id], with_files, max_results=MAX_RUNS):
        id, files = run.info.run_id, run.data.tags[FILES]
        if id == current.id or not may_delete(run.info.artifact_uri):
            continue
        artifacts = get_artifact_repository(run.info.artifact_uri, tracking_uri())
        if files == "all" and PIPELINE_RUN in run.data.tags:
            drop_step_outputs(run.data.tags[PIPELINE_RUN])
        if id in serving:
            left = "release"
        else:
            is_old = time() - run.info.start_time / 1000 > config.report_days * DAY
            left = "none" if is_old else "reports"
            for file in artifacts.list_artifacts() if left != files else ():
                if is_old or file.path in ("model", "queries"):
                    artifacts.delete_artifacts(file.path)
        if left != files:
            client.set_tag(id, FILES, left)
    SharedFiles(current).prune(lambda: chain(*map(registry.files, registry.versions())))
