"""Commands that ask the champion."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lookalike.cli import options
from lookalike.cli.files import require_writable, writing
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike.release.engine import Engine, Query

TAG_COLUMNS = ["photo", "label", "confidence", "unsure", "error"]


@click.command()
@options.photos
@options.as_json
@options.out("Write a CSV file.")
@options.name
def tag(photos: Sequence[str], as_json: bool, out: Path | None, name: str) -> None:
    """Say what each photo shows."""
    from lookalike.cli.printing import print_answers, require_all_answered
    from lookalike.spreadsheet import write_csv

    if out:
        require_writable(out, ".csv")
    queries = _queries(photos)
    answers = _champion(name, queries).tag(queries)
    printed = print_answers(answers, len(queries), as_json, quiet=bool(out))
    if out:
        with writing(out):
            write_csv(out, TAG_COLUMNS, [answer.model_dump() for answer in printed])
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
@click.argument("photo")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--member", help="Whose view to show; by default the best one that votes.")
@options.name
def explain(photo: str, out: Path, member: str | None, name: str) -> None:
    """Draw where the model sees the photo's label (Grad-CAM), into a PNG file."""
    from lookalike.cli.diversion import output_to
    from lookalike.models.member import best
    from lookalike.photos.decode import decode
    from lookalike.progress import printable
    from lookalike.release.answers import Failure
    from lookalike.release.engine import Query
    from lookalike.sources.disk import read_photo

    require_writable(out, ".png", photo)
    engine = _champion(name, [Query(photo)])
    [answer], ensemble = engine.tag([Query(photo)]), engine.release.ensemble
    if isinstance(answer, Failure):
        raise LookalikeError(f"{photo}: {answer.error}")
    if answer.label is None:
        raise LookalikeError("This release has no classes, so there is no label to explain.")
    chosen = ensemble.member(member) if member else best(ensemble.voters)
    image = decode(read_photo(photo))
    with output_to("explain"):
        from lookalike.explanation import GradCam, overlay

        grad_cam = GradCam(chosen, engine.graph(chosen.encoder).trained)
        [heat] = grad_cam.heat([image], [ensemble.classes.index(answer.label)])
    with writing(out):
        overlay(image, heat).save(out)
    click.echo(printable(f"{out} shows where {chosen.name} sees {answer.label}."))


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
    from lookalike.release.engine import Query
    from lookalike.sources.disk import find_photos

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
