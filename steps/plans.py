"""Telling what a refresh will do."""

from collections.abc import Sequence

from lookalike.config import Config
from lookalike.lifecycle.plan import Plan
from lookalike.progress import say
from lookalike.tracking.runs import Run


def report_plan(plan: Plan, config: Config, run: Run, notes: Sequence[str] = ()) -> None:
    run.set_name(config.catalog.source, f"refresh ({plan.action})")
    run.set_tag("action", plan.action)
    run.set_tag("reasons", "; ".join(plan.reasons))
    run.set_tag("notes", "; ".join(notes))
    for line in (*(f"Note: {note}" for note in notes), str(plan)):
        say(line)
