"""How a model's last run went."""

from datetime import datetime

from lookalike.tracking.connection import connect
from lookalike.tracking.run_lock import is_alive
from lookalike.tracking.runs import OUTCOME, PIPELINE_RUN


def last_run(experiment: str) -> dict[str, str] | None:
    client = connect()
    if not (known := client.get_experiment_by_name(experiment)):
        return None
    of_pipelines = f"tags.`{PIPELINE_RUN}` != ''"
    for run in client.search_runs([known.experiment_id], of_pipelines, max_results=1):
        started = datetime.fromtimestamp(run.info.start_time / 1000).astimezone()
        # A killed run can't say so, and only the next run marks it.
        is_dead = run.info.status == "RUNNING" and not is_alive(run)
        return {
            "started": started.isoformat(" ", "minutes"),
            "status": "killed" if is_dead else run.info.status.lower(),
            **{tag: run.data.tags.get(tag, "") for tag in ("action", "reasons", OUTCOME)},
        }
    return None
