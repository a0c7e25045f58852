from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.drift.checks import Checks
from lookalike.lifecycle.plan import Plan
from lookalike.lifecycle.planning import settle
from steps.alerts import alert
from steps.context import feature_cache, tracked
from steps.plans import report_plan


@step
def monitor(catalog: Catalog, draft: Plan, config: Config) -> Annotated[Plan, "plan"]:
    """Look for drift and for a drop in accuracy, and settle what the run will do."""
    with tracked(config) as run:
        alarms, notes, plan = [], [], draft
        if draft.baseline:
            champion = Champion(draft.baseline)
            with run.artifacts("monitoring") as folder:
                checks = Checks(catalog, champion, config.refresh, feature_cache(), folder)
                found = checks.run(has_changed=draft.action != "nothing")
            for check, findings in found.items():
                run.log_metrics({f"monitoring/{check}/{k}": v for k, v in findings.metrics.items()})
                alarms += findings.alarms
                notes += findings.notes
                if findings.metrics.get("failed"):
                    alert(config.name, "; ".join(findings.alarms + findings.notes))
            plan = settle(draft, alarms, champion, catalog, config)
        report_plan(plan, config, run, notes)
    return plan
