"""Commands that ask the champion."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lookalike.cli import options
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike.release.engine import Engine, Query

TAG_COLUMNS = ["photo", "label", "confidence", "unsure", "error"]


@click.command()
@options.photos
@options.as_json
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write a CSV file.")
@options.name
def tag(photos: Sequence[str], as_json: bool, out: Path | None, name: str) -> None:
    """Say what each photo shows."""
    from lookalike.cli.printing import print_answers, require_all_answered
    from lookalike.spreadsheet import write_csv

    if out and not (out.suffix.lower() == ".csv" and out.parent.is_dir()):
        raise LookalikeError(f"--out takes a .csv file in a folder that exists, not {out}.")
    queries = _queries(photos)
    answers = _champion(name, queries).tag(queries)
    printed = print_answers(answers, len(queries), as_json, quiet=bool(out))
    if out:
        rows = [answer.model_dump() for answer in printed]
        try:
            write_csv(out, TAG_COLUMNS, rows)
        except OSError as error:
            raise LookalikeError(f"Can't write {out}: {error.strerror}.") from None
    require_all_answered(printed)


@click.command()
@options.photos
@click.option("-k", default=10, help="How many products to find.")
@options.as_json
@options.name
def search(photos: Sequence[str], k: int, as_json: bool, name: str) -> None:
    """Find the products that look most like each photo."""
    from lookalike.cli.printing import print_answers, require_all_answered

    queries = _queries(photos)
    answers = _champion(name, queries).search(queries, k)
    require_all_answered(print_answers(answers, len(queries), as_json))


@click.command()
@options.as_json
@options.name
def status(as_json: bool, name: str) -> None:
    """Show the champion release and its figures."""
    from lookalike.cli.printing import describe_release
    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    version = registry.champion()
    metrics = registry.metrics(version)
    if as_json:
        click.echo(json.dumps(version.model_dump() | {"metrics": metrics}))
    else:
        click.echo(describe_release(version, metrics))


def _queries(paths: Sequence[str]) -> "list[Query]":
    from lookalike.photos.files import find_photos
    from lookalike.release.engine import Query

    names: list[str] = []
    for path in paths:
        found = find_photos(Path(path)) if Path(path).is_dir() else [Path(path)]
        if not found:
            raise LookalikeError(f"No photos found in {path}.")
        names += map(str, found)
    return [Query(name) for name in names]


def _champion(name: str, queries: "Sequence[Query]") -> "Engine":
    from lookalike.release.engine import Engine
    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    folder = registry.folder(registry.champion())
    return Engine(folder, "THROUGHPUT" if len(queries) > 1 else "LATENCY")
