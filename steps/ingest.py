from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.catalog.reader import read_catalog, require_usable
from lookalike.catalog.report import describe_catalog, write_problems
from lookalike.config import Config
from lookalike.features.store import home_store
from lookalike.progress import say
from steps.context import feature_cache, tracked
from steps.pruning import prune_old_runs

EXAMPLES = 2


@step
def ingest(config: Config) -> Annotated[Catalog, "catalog"]:
    """Read the source, check and hash its photos, and split it."""
    with tracked(config, is_first=True) as run:
        prune_old_runs(
            run, config
        )  # Here too, or a run that fails every night would fill the disk.
        names = [member.name for member in config.members]
        run.log_parameters(config.without_secrets() | {"members": names})
        stores = [home_store(), feature_cache().store]
        catalog = read_catalog(config.catalog, stores, config.name, config.attributes or ())
        run.log_parameters({"data_fingerprint": catalog.fingerprint()})
        counts = {name: len(getattr(catalog, name)) for name in ("products", "classes", "problems")}
        run.log_metrics(counts)
        with run.artifacts() as folder:
            write_problems(catalog, folder / "problems.csv")
        require_usable(catalog, config.catalog)
    for line in describe_catalog(catalog, EXAMPLES, "The run's problems.csv lists them all."):
        say(line)
    return catalog
