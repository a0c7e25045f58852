"""Drawing up a plan from the catalog alone, and settling it once its photos have been looked at."""

from collections.abc import Sequence

from lookalike.catalog.names import plain
from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.config.secrets import masked
from lookalike.errors import DamagedReleaseError, LookalikeError
from lookalike.fingerprints import fingerprint
from lookalike.refreshing.changes import Changes, overlap, reasons_to_retrain
from lookalike.refreshing.incumbent import Incumbent
from lookalike.refreshing.plan import Plan
from lookalike.tracking.registry import Registry, Version

LEAST_OVERLAP, LEAST_MENDED = 0.5, 0.005


def plan_training(catalog: Catalog, config: Config, max_shrink: float) -> Plan:
    champion = Registry(config.name).current()
    plan = Plan(action="retrain", reasons=["as asked"], champion=champion)
    if champion is None or champion.from_sample or catalog.is_sample:
        return plan
    try:
        _ = (incumbent := plan.incumbent()).models
    except DamagedReleaseError:  # Training is how it is mended.
        return plan.changed("retrain", f"version {champion.version} can't be opened")
    return _against(plan, incumbent, catalog, max_shrink)


def plan_refresh(catalog: Catalog, config: Config, max_shrink: float, based_on: str) -> Plan:
    """`based_on` is the `basis` of the champion's settings, when this run was set up."""
    plan = Plan(action="nothing", reasons=[], champion=Registry(config.name).champion())
    origin = (incumbent := plan.incumbent()).origin
    if basis(Registry(config.name).config(incumbent.version)) not in (based_on, basis(config)):
        raise LookalikeError(
            "The champion has other settings than when this refresh was scheduled. "
            "Remove this schedule, and run `lookalike schedule` again."
        )
    if origin.catalog.is_sample and catalog.source != origin.catalog.source:
        return plan.changed("retrain", "the champion is of a sample")
    plan = _against(plan, incumbent, catalog, max_shrink)
    if plan.obstacle:
        return plan.changed("retrain", plan.obstacle)
    if not (changes := Changes.between(origin.catalog, catalog)):
        return plan.changed("nothing", str(changes))
    reasons = list(reasons_to_retrain(catalog, origin.learned_from, config.refresh))
    return plan.changed("retrain" if reasons else "update", str(changes), *reasons)


def settle(plan: Plan, alarms: Sequence[str], catalog: Catalog, config: Config) -> Plan:
    """Alarms call for retraining, unless that would only repeat what was refused or rolled back."""
    plan = plan.changed("retrain", *alarms) if alarms else plan
    if plan.action == "nothing" or not plan.comparable:
        return plan
    champion = plan.incumbent()
    set_aside = Registry(config.name).set_aside_for(champion.version.models)
    for version in set_aside if plan.retrains else ():
        if version.models != champion.version.models and _would_repeat(version, catalog, config):
            why = f"but version {version.version} was {version.standing}, with these labels"
            plan = plan.changed("update", why, held_by=version)
            break
    if plan.retrains:
        return plan
    indexed = champion.adopt(catalog, bool(plan.held_by))
    if not Changes.between(champion.origin.catalog, indexed):
        return plan.changed("nothing")
    other_index = next((v for v in set_aside if v.models == champion.version.models), None)
    if other_index and not Changes.between(Incumbent(other_index).origin.catalog, indexed):
        return plan.changed("nothing", f"but version {other_index.version} of them was rolled back")
    return plan


def _would_repeat(version: Version, catalog: Catalog, config: Config) -> bool:
    earlier = Incumbent(version)
    learned_from = earlier.origin.learned_from
    before = {product.id: product for product in learned_from.products}
    mended = sum(
        any(product.value_of(column) != was.value_of(column) for column in earlier.models.values)
        for product in catalog.products
        if (was := before.get(product.id))
    )
    return (
        earlier.origin.config.fingerprint() == config.fingerprint()
        and mended < LEAST_MENDED * len(before)
        and not any(reasons_to_retrain(catalog, learned_from, config.refresh))
    )


def basis(config: Config) -> str:
    """What a schedule freezes of the champion's settings."""
    return fingerprint(config.fingerprint(), masked(config.catalog.source))


def _against(plan: Plan, incumbent: Incumbent, catalog: Catalog, max_shrink: float) -> Plan:
    old, obstacle = incumbent.origin.catalog, None
    is_same = overlap(old, catalog) >= LEAST_OVERLAP
    shrinks = len(catalog.products) < (1 - max_shrink) * len(old.products)
    if shrinks and (is_same or old.source == catalog.source):
        raise LookalikeError(
            f"The catalog has {len(catalog.products):,} products, and the champion has "
            f"{len(old.products):,}. If the export is whole, run again with --allow-shrink, "
            f"or raise `gate.max_shrink` from {max_shrink:g}."
        )
    if not is_same:
        obstacle = "the champion is of another catalog"
    elif old.classes and plain(old.label_column) != plain(catalog.label_column):
        obstacle = f"the champion learned {old.label_column!r}, not {catalog.label_column!r}"
    elif old.classes and not catalog.classes:
        obstacle = "the champion has classes, and this catalog has none"
    return plan.model_copy(update={"comparable": not obstacle, "obstacle": obstacle})
