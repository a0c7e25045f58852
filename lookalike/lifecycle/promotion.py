"""Carrying out the gate's decision: the one place where a run moves the alias `champion`."""

from lookalike.config import Config
from lookalike.config.secrets import split_secrets
from lookalike.errors import LookalikeError
from lookalike.lifecycle.gate import Decision
from lookalike.lifecycle.plan import Plan
from lookalike.storage.stored import Stored
from lookalike.tracking.registry import CHAMPION, Registry, Version


class Outcome(Stored):
    """`version` is the one that the run made, if any. `refused` calls for a person."""

    summary: str
    version: Version | None = None
    refused: bool = False


def carry_out(
    decision: Decision, version: Version, plan: Plan, config: Config, report: str | None = None
) -> Outcome:
    """`report` is where the gate's measures can be read."""
    registry, reasons = Registry(config.name), "; ".join(decision.reasons)
    if decision.verdict == "promote":
        if registry.aliases().get(CHAMPION) != (plan.champion.version if plan.champion else None):
            raise LookalikeError(
                f"Someone changed the champion during this run, so version {version.version} was "
                "not promoted. Run again."
            )
        registry.promote(version)
        sentences = [f"Now the champion: {reasons}.", *decision.warnings]
    else:
        held = plan.baseline if decision.holds_retraining else None
        # A trial of other settings says nothing of what a refresh would train.
        if held and registry.config(held).fingerprint() != config.fingerprint():
            held = None
        registry.refuse(version, reasons, held.models if held else "")
        sentences = [f"Version {version.version} was not promoted: {reasons}."]
        if report:
            sentences.append(f"See {report} for every measure.")
        if held:
            sentences.append("The next refresh indexes today's products with the old models.")
        if decision.can_be_overruled:
            named = "" if config.name == "lookalike" else f" --name {config.name}"
            sentences.append(f"To serve it anyway: lookalike promote {version.version}{named}")
    return _outcome(sentences, plan, version, decision.verdict == "refuse")


def keep_champion(plan: Plan, config: Config) -> Outcome:
    """The catalog may have moved, and the next refresh must follow it."""
    if plan.champion:
        registry = Registry(config.name)
        # Secrets that the stored settings hold stay there, or the next refresh would lack them.
        if split_secrets(registry.config(plan.champion).model_dump())[0] != config.model_dump():
            registry.set_config(plan.champion, config)
    return _outcome(["No new version."], plan, None, refused=False)


def _outcome(sentences: list[str], plan: Plan, version: Version | None, refused: bool) -> Outcome:
    if (held := plan.held_by) and held.standing == "refused":
        sentences = [*sentences, f"Version {held.version} stays refused: {held.reason}."]
        refused = True
    return Outcome(summary=" ".join(sentences), version=version, refused=refused)
