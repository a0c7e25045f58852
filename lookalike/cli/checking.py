"""The command that reads a catalog and loads no model."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from lookalike.cli import options
from lookalike.cli.files import require_writable, writing

EXAMPLES = 10


@click.command()
@click.argument("catalog", required=False)
@options.config
@options.label
@options.as_json
@options.out("Write every problem to a CSV file.")
def check(
    catalog: str | None, config: str, label: str | None, as_json: bool, out: Path | None
) -> None:
    """Read a catalog as `train` would, and say what is wrong with it.

    Ends with status 1 if so much is wrong that `train` would stop.
    """
    from lookalike.api import catalogs
    from lookalike.api.run_config import read_run_config
    from lookalike.catalog.reader import require_usable
    from lookalike.catalog.report import describe_catalog, faults_of, write_problems
    from lookalike.config import parse_config
    from lookalike.progress import printable

    settings = parse_config(read_run_config(config, catalog, label).settings).catalog
    if out:
        require_writable(out, [".csv"], settings.source)
    found = catalogs.check(catalog, label=label, config=config)
    if as_json:
        for product in found.products:
            line = {
                "id": product.id,
                "label": product.label,
                "images": [photo.source for photo in product.photos],
                "split": product.split,
                "style": product.style,
                "title": product.title,
                "link": product.link,
                "attributes": product.attributes,
                "in_stock": product.in_stock,
            }
            print(json.dumps(line))
        for problem in found.problems:
            # Under another name, so that `id` alone tells a product's line.
            told = {"product" if key == "id" else key: v for key, v in asdict(problem).items()}
            print(json.dumps(told))
    else:
        lines = describe_catalog(found, EXAMPLES, "--out FILE.csv and --json list them all.")
        verdict = [] if faults_of(found) else ["No problems."]
        click.echo("\n".join(map(printable, [*lines, *verdict])))
    if out:
        with writing(out) as file:
            write_problems(found, file)
    require_usable(found, settings)
