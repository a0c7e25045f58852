"""Commands that ask the champion."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lookalike.cli import options
from lookalike.cli.files import require_writable, writing
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike.release.answers import Options, Similar
    from lookalike.release.contents import Release
    from lookalike.release.engine import Engine, Query

SEARCHED_AT_ONCE = 1000

box = click.option("--box", metavar="LEFT,TOP,RIGHT,BOTTOM", help="Look at this part alone.")


@click.command()
@options.photos
@click.option("--all", "everything", is_flag=True, help="Tag each product, from all its photos.")
@box
@options.as_json
@options.out("Write a CSV file.")
@options.name
def tag(
    photos: Sequence[str],
    everything: bool,
    box: str | None,
    as_json: bool,
    out: Path | None,
    name: str,
) -> None:
    """Say what each photo shows."""
    from lookalike.cli.printing import deliver
    from lookalike.cli.tables import write_tags

    if bool(photos) == everything:
        raise click.UsageError("Give photos or folders, or --all.")
    queries = _queries(photos, box)
    engine = _champion(name, out)
    release = engine.release
    answers = release.tag_products() if everything else engine.tag(queries)
    key = "id" if everything else "photo"
    write = partial(write_tags, learned=release.models.values, key=key)
    deliver(answers, len(queries) or len(release.shelf), as_json, out, write)


@click.command()
@options.photos
@click.option("--id", "ids", multiple=True, help="Find what is like this product.")
@click.option("--all", "everything", is_flag=True, help="Find every product's lookalikes.")
@click.option("-k", default=10, help="How many products to find.")
@click.option(
    "--filter", "filters", multiple=True, metavar="COLUMN=VALUE", help="Or A,B, 10..50, != or <."
)
@click.option("--one-per-style", is_flag=True, help="Show each style in one colour only.")
@click.option("--include-sold-out", is_flag=True, help="Find sold-out products too.")
@click.option("--diversity", default=0.0, help="From 0 to 1: how unlike each other results are.")
@box
@options.as_json
@options.out("Write a .csv or .jsonl file.")
@options.name
def search(
    photos: Sequence[str],
    ids: Sequence[str],
    everything: bool,
    k: int,
    filters: Sequence[str],
    one_per_style: bool,
    include_sold_out: bool,
    diversity: float,
    box: str | None,
    as_json: bool,
    out: Path | None,
    name: str,
) -> None:
    """Find the products that look most like each photo, or like a product."""
    from lookalike.cli.printing import deliver
    from lookalike.cli.tables import write_lookalikes
    from lookalike.release.answers import Options

    if bool(photos) + bool(ids) + everything != 1:
        raise click.UsageError("Give one of: photos or folders, --id, or --all.")
    asked = Options(k, filters, one_per_style, diversity, include_sold_out)
    queries = _queries(photos, box)
    engine = _champion(name, out, ".jsonl")
    if everything:
        shelf = engine.release.shelf
        ids = list(map(shelf.ids.text, range(len(shelf))))
    answers = engine.search(queries, asked) if photos else _similar(engine.release, ids, asked)
    write = partial(write_lookalikes, key="photo" if photos else "id")
    deliver(answers, len(queries or ids), as_json, out, write)


@click.command()
@click.argument("photo")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--member", help="Whose view to show; by default the best one that votes.")
@options.name
def explain(photo: str, out: Path, member: str | None, name: str) -> None:
    """Draw where the model sees the photo's label (Grad-CAM), into a PNG file."""
    from lookalike.cli.diversion import output_to
    from lookalike.progress import printable
    from lookalike.release.engine import Query

    require_writable(out, [".png"], photo)
    engine = _champion(name)
    with output_to("explain"):
        from lookalike.explanation import Explainer

        explained = Explainer(engine, member).explain(Query(photo))
    with writing(out) as file:
        explained.picture.save(file)
    click.echo(printable(f"{out} shows where {explained.member} sees {explained.label}."))


def _similar(release: "Release", ids: Sequence[str], asked: "Options") -> "Iterator[Similar]":
    for start in range(0, len(ids), SEARCHED_AT_ONCE):
        yield from release.similar(ids[start : start + SEARCHED_AT_ONCE], asked)


def _queries(paths: Sequence[str], box: str | None) -> "list[Query]":
    from lookalike.photos.box import Box
    from lookalike.release.engine import Query
    from lookalike.sources.disk import find_photos

    names: list[str] = []
    for path in paths:
        found = find_photos(Path(path)) if Path(path).is_dir() else [Path(path)]
        if not found:
            raise LookalikeError(f"No photos found in {path}.")
        names += map(str, found)
    return [Query(name, box=Box.parse(box) if box else None) for name in names]


def _champion(name: str, out: Path | None = None, *other_suffixes: str) -> "Engine":
    from lookalike.release.engine import Engine
    from lookalike.tracking.finding import find_champion

    champion = find_champion(name)
    if out:
        require_writable(out, [".csv", *other_suffixes], champion.source)
    return Engine(champion.folder)
