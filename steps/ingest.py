from dataclasses import asdict
from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.catalog.reader import read_catalog
from lookalike.config import Config
from lookalike.progress import say
from lookalike.spreadsheet import write_csv
from materializers.stored import StoredMaterializer
from steps.context import tracked

PROBLEMS_SHOWN = 5


@step(output_materializers=StoredMaterializer)
def ingest(config: Config) -> Annotated[Catalog, "catalog"]:
    """Read the source, check and hash its photos, and split it."""
    with tracked(config) as run:
        run.log_parameters(config.model_dump(exclude={"members"}))
        run.log_parameters({"members": [member.name for member in config.members]})
        catalog = read_catalog(config.catalog)
        run.log_parameters({"data_fingerprint": catalog.fingerprint()})
        counts = {name: len(getattr(catalog, name)) for name in ("products", "classes", "problems")}
        run.log_metrics(counts)
        with run.artifacts() as folder:
            problems = map(asdict, catalog.problems)
            write_csv(folder / "problems.csv", ["where", "problem", "left_out"], problems)
    _summarise(catalog)
    return catalog


def _summarise(catalog: Catalog) -> None:
    learned = f"{len(catalog.classes)} classes" if catalog.classes else "no classes (search only)"
    say(f"{len(catalog.products):,} products, {learned}")
    if not any(product.label for product in catalog.products):
        say("  To learn tags too, name a column with --label, or use a folder for each class.")
    for problem in catalog.problems[:PROBLEMS_SHOWN]:
        say(f"  {problem.where}: {problem.problem}{' (left out)' if problem.left_out else ''}")
    if (more := len(catalog.problems) - PROBLEMS_SHOWN) > 0:
        say(f"  and {more:,} more problems, in problems.csv of the MLflow run")
