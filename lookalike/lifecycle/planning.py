"""Drawing up a plan from the catalog alone, and settling it once its photos have been looked at."""

from collections.abc import Sequence
from contextlib import suppress

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config
from lookalike.errors import DamagedReleaseError, LookalikeError
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.changes import Changes, corrected_values, reasons_to_retrain
from lookalike.lifecycle.pairs import Pairs
from lookalike.lifecycle.plan import Plan
from lookalike.tracking.registry import Registry, Version

MIN_CORRECTED = 0.005


def plan_training(champion: Version | None, baseline: Champion | None) -> Plan:
    version = baseline.version if baseline else None
    return Plan(action="retrain", reasons=["as asked"], champion=champion, baseline=version)


def plan_refresh(
    catalog: Catalog, config: Config, champion: Version, baseline: Champion | None
) -> Plan:
    plan = plan_training(champion, baseline).model_copy(update={"reasons": []})
    if baseline is None:
        return plan.changed("retrain", f"version {champion.version}'s models can't be used for it")
    if is_damaged := baseline.version != champion:
        fallback = f"version {champion.version} is damaged, so {baseline.version.version} stands in"
        plan = plan.changed("update", fallback)
    # What came as changes has yet to be weighed for retraining.
    changes = Changes.between(baseline.provenance.catalog, catalog)
    if not (changes or baseline.provenance.from_changes):
        return plan.changed("update" if is_damaged else "nothing", str(changes))
    reasons = list(reasons_to_retrain(catalog, baseline.provenance.learned_from, config.refresh))
    learned = baseline.provenance.learned_from, baseline.models.learned_columns
    if not reasons and (count := corrected_values(catalog, *learned)):
        corrections = f"{count:,} values that the models learned are corrected"
        if any(member.trains_on_pixels for member in config.members):
            later = (
                f"{corrections}, but fine-tuning is slow, so tags follow after `lookalike train`"
            )
            return plan.changed("update", str(changes), later)
        reasons = [corrections]
    return plan.changed("retrain" if reasons else "update", str(changes), *reasons)


def plan_changes(catalog: Catalog, champion: Version, baseline: Champion | None) -> Plan:
    """They are to be served at once, so any retraining waits for the next whole export."""
    if baseline is None or baseline.version != champion:
        raise LookalikeError(
            f"Changes can't be laid over version {champion.version}, which is damaged. "
            "Run `lookalike refresh` on the whole catalog."
        )
    changes = Changes.between(baseline.provenance.catalog, catalog)
    plan = Plan(action="nothing", reasons=[], champion=champion, baseline=champion)
    return plan.changed("update" if changes else "nothing", str(changes), from_changes=True)


def settle(
    plan: Plan, alarms: Sequence[str], baseline: Champion, catalog: Catalog, config: Config
) -> Plan:
    """Alarms call for retraining, unless that would only repeat what was refused or rolled back."""
    plan = plan.changed("retrain", *alarms) if alarms else plan
    if plan.action == "nothing":
        return plan
    models = baseline.version.models
    set_aside = Registry(config.name).set_aside_for(models)
    for version in set_aside if plan.retrains else ():
        if version.models != models and _would_repeat(Champion(version), catalog, config):
            why = f"but version {version.version} was {version.standing}, with these labels"
            plan = plan.changed("update", why, held_by=version)
            break
    if plan.retrains or plan.baseline != plan.champion:
        return plan
    indexed = baseline.align_catalog(catalog, keeps_labels=bool(plan.held_by))
    if not Changes.between(baseline.provenance.catalog, indexed):
        return plan.changed("nothing")
    if other := next((version for version in set_aside if version.models == models), None):
        with suppress(DamagedReleaseError):
            if not Changes.between(Champion(other).provenance.catalog, indexed):
                why = f"but version {other.version} of them was rolled back"
                return plan.changed("nothing", why)
    return plan


def _would_repeat(earlier: Champion, catalog: Catalog, config: Config) -> bool:
    try:
        learned_from, columns = earlier.provenance.learned_from, earlier.models.values
    except DamagedReleaseError:
        return False
    corrected = sum(
        any(now.value_of(column) != was.value_of(column) for column in columns)
        for was, now in Pairs.by_id(learned_from.products, catalog.products).changed()
    )
    return (
        earlier.provenance.config.fingerprint() == config.fingerprint()
        and corrected < MIN_CORRECTED * len(learned_from.products)
        and not any(reasons_to_retrain(catalog, learned_from, config.refresh))
    )
