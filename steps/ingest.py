from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.catalog.reader import read_catalog, require_usable
from lookalike.catalog.report import describe_catalog, write_problems
from lookalike.config import Config
from lookalike.lifecycle.champion import last_good
from lookalike.lifecycle.unreachable import count_unreachable_runs
from lookalike.progress import say
from lookalike.storage.store import home_store
from lookalike.tracking.registry import Registry
from lookalike.tracking.runs import Run
from steps.alerts import alert
from steps.context import feature_cache, tracked
from steps.pruning import prune_old_runs

EXAMPLES = 2


@step
def ingest(config: Config, is_refresh: bool = False) -> Annotated[Catalog, "catalog"]:
    """Read the source, check and hash its photos, and split it."""
    with tracked(config, is_first=True) as run:
        run.set_name(config.catalog.source, "refresh" if is_refresh else "train")
        # Here too, or a run that fails every night would fill the disk.
        prune_old_runs(run, config)
        names = [member.name for member in config.members]
        run.log_parameters(config.without_secrets() | {"members": names})
        stores = [home_store(), feature_cache().store]
        learned, known = [*(config.attributes or ())], []
        if champion := last_good(Registry(config.name)):
            known = champion.provenance.catalog.products
            learned = [*learned, *champion.attributes] if is_refresh else learned
        catalog = read_catalog(config.catalog, stores, config.name, learned, known)
        _report_unreachable(catalog, config, run)
        run.log_parameters({"data_fingerprint": catalog.fingerprint()})
        run.log_dataset(catalog)
        counts = {name: len(getattr(catalog, name)) for name in ("products", "classes", "problems")}
        run.log_metrics(counts)
        with run.artifacts() as folder:
            write_problems(catalog, folder / "problems.csv")
        require_usable(catalog, config.catalog)
        rest = f"{run.address_of('problems.csv')} lists them all."
    for line in describe_catalog(catalog, EXAMPLES, rest):
        say(line)
    return catalog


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
