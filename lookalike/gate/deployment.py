"""Moving the alias `champion`, or saying why not."""

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.errors import LookalikeError
from lookalike.evaluation.searching import score_search
from lookalike.evaluation.tagging import score_tagging
from lookalike.features.cache import FeatureCache
from lookalike.gate.comparison import compare
from lookalike.gate.trial import fails_in_new_process
from lookalike.refreshing.changes import Changes
from lookalike.refreshing.plan import Plan
from lookalike.release.contents import Release
from lookalike.release.origin import Origin
from lookalike.spreadsheet import write_csv
from lookalike.stored import Stored
from lookalike.tracking.packaging import publish
from lookalike.tracking.registry import Registry, Version
from lookalike.tracking.runs import Run


class Outcome(Stored):
    """`version` is the one that the run made, if any. `refused` calls for a person."""

    summary: str
    version: Version | None = None
    refused: bool = False


def deploy_release(
    version: Version,
    release: Release,
    catalog: Catalog,
    plan: Plan,
    config: Config,
    run: Run,
    cache: FeatureCache,
) -> Outcome:
    registry, champion = Registry(config.name), plan.champion

    def refuse(reason: str, advice: str, for_models: str = "") -> Outcome:
        registry.refuse(version, reason, for_models)
        summary = f"Version {version.version} was not promoted: {reason}. {advice}".strip()
        return Outcome(summary=summary, version=version, refused=not version.from_sample)

    named = "" if config.name == "lookalike" else f" --name {config.name}"
    overrule = f"To serve it anyway: lookalike promote {version.version}{named}"
    if champion and version.from_sample and not champion.from_sample:
        return refuse(f"a sample doesn't replace version {champion.version}, of a real catalog", "")
    failure = fails_in_new_process(registry.folder(version))
    if failure:
        overrule = ""  # `promote` tries it too, and would refuse.
    if plan.obstacle:
        return refuse(failure or f"it can't be compared, since {plan.obstacle}", overrule)

    why = f"it replaces version {champion.version}" if champion else "it is the first"
    if plan.retrains and plan.comparable:
        incumbent = plan.incumbent()
        adopted = incumbent.adopt(catalog, keeps_labels=True)
        rival = incumbent.reindex(adopted, cache)
        measures = compare((release, rival), catalog, adopted, config.gate, cache)
        faults = [failure] if failure else [str(m) for m in measures if m.is_worse][:3]
        if measures:
            rows = [measure.row() for measure in measures]
            with run.artifacts() as folder:
                write_csv(folder / "gate.csv", list(rows[0]), rows)
            why += f" ({measures[0]})"
        elif catalog.on("test"):
            faults.append("the champion learned from all of its test photos")
        if faults:
            if origin := _todays(incumbent.origin, adopted, config):
                kept = _keep_current(rival, origin, incumbent.version, run, cache).version
                overrule = f"Version {kept} has the old models and today's products. {overrule}"
            # A trial of other settings says nothing of what a refresh would train.
            is_alike = incumbent.origin.config.fingerprint() == config.fingerprint()
            return refuse("; ".join(faults), overrule, incumbent.version.models if is_alike else "")
    elif failure:
        return refuse(failure, "")
    _promote(version, champion)
    return Outcome(summary=f"Now the champion: {why}.", version=version)


def _todays(old: Origin, adopted: Catalog, config: Config) -> Origin | None:
    """None if no product changed, or if the run read the catalog by rules of its own."""
    place = {"source": config.catalog.source, "fetch": config.catalog.fetch}
    moved = old.config.catalog.model_copy(update=place)
    if moved != config.catalog or not Changes.between(old.catalog, adopted):
        return None
    settings = old.config.model_copy(update={"catalog": moved})
    return Origin(config=settings, catalog=adopted, earlier=old.learned_from)


def _keep_current(
    release: Release, origin: Origin, champion: Version, parent: Run, cache: FeatureCache
) -> Version:
    with parent.child("the champion's models, today's products", holds_files=True) as run:
        with run.artifacts("evaluation") as folder:
            run.log_metrics(score_tagging(release, origin.catalog, cache, folder))
            run.log_metrics(score_search(release, origin.catalog, cache, folder))
        version = publish(release, origin, run, cache)
        if failure := fails_in_new_process(Registry(version.name).folder(version)):
            raise LookalikeError(f"Version {version.version} was not promoted: {failure}.")
    _promote(version, champion)
    return version


def _promote(version: Version, expected: Version | None) -> None:
    registry = Registry(version.name)
    current = registry.current()
    if (current and current.version) != (expected and expected.version):
        raise LookalikeError(
            f"Someone changed the champion during this run, so version {version.version} was not "
            "promoted. Run again."
        )
    registry.promote(version)
