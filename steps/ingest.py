from collections.abc import Iterable
from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.changes import apply_changes
from lookalike.catalog.products import PRIVATE_COLUMN
from lookalike.catalog.reader import read_catalog, require_usable
from lookalike.catalog.report import describe_catalog, write_problems
from lookalike.config import Config
from lookalike.errors import LookalikeError
from lookalike.lifecycle.champion import Champion, last_good
from lookalike.lifecycle.unreachable import count_unreachable_runs
from lookalike.progress import say
from lookalike.storage.store import home_store
from lookalike.tracking.registry import Registry
from lookalike.tracking.runs import Run
from steps.alerts import alert
from steps.context import feature_cache, tracked
from steps.pruning import prune_old_runs

EXAMPLES, MAX_NOTES = 2, 50
MAY_DIFFER = ("source", "image_root", "fetch", "corrections")  # They say where things are.


@step
def ingest(
    config: Config, is_refresh: bool = False, changes: str | None = None
) -> Annotated[Catalog, "catalog"]:
    """Read the source, check and hash its photos, and split it; or apply a file of `changes`."""
    with tracked(config, is_first=True) as run:
        run.set_name(changes or config.catalog.source, "refresh" if is_refresh else "train")
        if not changes:  # Here too, or a run that fails every night would fill the disk.
            prune_old_runs(run, config)
        names = [member.name for member in config.members]
        run.log_parameters(config.without_secrets() | {"members": names})
        champion = last_good(Registry(config.name))
        if changes:
            catalog, lines = _read_changes(changes, champion, config)
        else:
            catalog, lines = _read_export(champion, config, is_refresh, run)
        run.log_parameters({"data_fingerprint": catalog.fingerprint()})
        run.log_dataset(catalog)
        counts = {name: len(getattr(catalog, name)) for name in ("products", "classes", "problems")}
        run.log_metrics(counts)
        if not changes:
            require_usable(catalog, config.catalog)
    for line in lines:
        say(line)
    return catalog


def _read_export(
    champion: Champion | None, config: Config, is_refresh: bool, run: Run
) -> tuple[Catalog, Iterable[str]]:
    learned = [
        *(config.attributes or ()),
        *(champion.attributes if champion and is_refresh else ()),
    ]
    stores, known = [home_store(), feature_cache().store], champion and champion.provenance.catalog
    catalog = read_catalog(
        config.catalog, stores, config.name, learned, known.products if known else ()
    )
    _report_unreachable(catalog, config, run)
    with run.artifacts() as folder:
        write_problems(catalog, folder / "problems.csv")
    rest = f"{run.address_of('problems.csv')} lists them all."
    return catalog, describe_catalog(catalog, EXAMPLES, rest)


def _read_changes(
    changes: str, champion: Champion | None, config: Config
) -> tuple[Catalog, Iterable[str]]:
    if not champion:
        raise LookalikeError("No version opens, so there is nothing to lay changes over.")
    settings = Registry(config.name).config(champion.version).catalog
    if other := [k for k, v in config.catalog if k not in MAY_DIFFER and v != getattr(settings, k)]:
        raise LookalikeError(
            f"`catalog.{other[0]}` isn't the champion's, and would apply to these changes alone. "
            "Run `lookalike refresh` on the whole catalog first."
        )
    catalog, problems = apply_changes(champion.provenance.catalog, changes, config.catalog)
    return catalog, (f"Note: {p}" for p in problems[:MAX_NOTES] if p.kind != PRIVATE_COLUMN)


def _report_unreachable(catalog: Catalog, config: Config, run: Run) -> None:
    runs = count_unreachable_runs(feature_cache().store, config.name, catalog)
    run.log_metrics({"unreachable_products": len(runs)})
    if lasting := [id for id in runs if runs[id] >= config.refresh.unreachable_runs]:
        message = (
            f"The photos of {len(lasting):,} products, such as {lasting[0]}, have been out of "
            f"reach for {config.refresh.unreachable_runs} runs or more. The last good ones serve."
        )
        say(message)
        alert(config.name, message)
