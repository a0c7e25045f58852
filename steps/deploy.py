from dataclasses import replace
from typing import Annotated

from zenml import step

from lookalike.config import Config
from lookalike.lifecycle.evidence import gather_evidence
from lookalike.lifecycle.gate import decide
from lookalike.lifecycle.measures import Measure
from lookalike.lifecycle.plan import Plan
from lookalike.lifecycle.promotion import Outcome, carry_out, keep_champion
from lookalike.release.contents import Release
from lookalike.release.provenance import Provenance
from lookalike.storage.spreadsheet import write_csv
from lookalike.tracking.registry import Version
from steps.context import feature_cache, tracked


@step
def deploy(
    version: Version | None,
    release: Release | None,
    provenance: Provenance | None,
    plan: Plan,
    config: Config,
    accept_export: bool,
) -> Annotated[Outcome, "outcome"]:
    """Move the alias `champion` to the new version, if it passes the gate."""
    with tracked(config) as run:
        judged: list[Measure] = []
        if config.gate.judgments and (scored_version := version or plan.champion):
            from lookalike.lifecycle.judging import judge  # Slow to import.

            scored, judged = judge(scored_version, plan.baseline if version else None, config)
            run.log_metrics(scored.logged)
        if not (version and release and provenance):
            return keep_champion(plan, config)
        evidence = gather_evidence(
            version, release, provenance.catalog, plan, config, feature_cache(), accept_export
        )
        measures, wrong_labels = [*judged, *evidence.measures], run.address_of("wrong_labels.csv")
        evidence = replace(evidence, measures=measures, wrong_labels=wrong_labels)
        if rows := [measure.row() for measure in evidence.measures]:
            with run.artifacts() as folder:
                write_csv(folder / "gate.csv", list(rows[0]), rows)
        report = run.address_of("gate.csv") if rows else None
        return carry_out(decide(evidence), version, plan, config, report)
