"""Commands that ask a release."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lookalike.cli import options
from lookalike.cli.files import require_writable, writing
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike.release.query import Query
    from lookalike.release.shop import Shop


box = click.option("--box", metavar="LEFT,TOP,RIGHT,BOTTOM", help="Look at this part alone.")


@click.command()
@options.photos
@click.option("--all", "everything", is_flag=True, help="Tag each product, from all its photos.")
@box
@options.as_json
@options.out("Write a CSV file.")
@options.name
@options.version
def tag(
    photos: Sequence[str],
    everything: bool,
    box: str | None,
    as_json: bool,
    out: Path | None,
    **which: str,
) -> None:
    """Say what each photo shows."""
    from lookalike.cli.printing import deliver
    from lookalike.cli.tables import write_tags

    if bool(photos) == everything:
        raise click.UsageError("Give photos or folders, or --all.")
    queries = _queries(photos, box)
    shop = _shop(out, [".csv"], **which)
    release = shop.release
    answers = release.tag_products() if everything else shop.iter_tags(queries)
    key = "id" if everything else "photo"
    write = partial(write_tags, learned=release.models.values, key=key)
    deliver(answers, len(queries) or len(release.products), as_json, out, write)


@click.command()
@options.photos
@click.option("--id", "ids", multiple=True, help="Find what is like this product.")
@click.option("--all", "everything", is_flag=True, help="Find every product's lookalikes.")
@click.option("--text", metavar="WORDS", help="Words alone, or to change each photo or product.")
@click.option("--outfit", is_flag=True, help="Find each garment in a photo, and its lookalikes.")
@click.option("-k", default=10, help="How many products to find.")
@click.option(
    "--filter", "filters", multiple=True, metavar="COLUMN=VALUE", help="Or A,B, 10..50, != or <."
)
@click.option("--one-per-style", is_flag=True, help="Show each style in one colour only.")
@click.option("--include-sold-out", is_flag=True, help="Find sold-out products too.")
@click.option(
    "--all-colours", is_flag=True, help="By id: find its own style too, and every colour."
)
@click.option("--any-audience", is_flag=True, help="By id: find other genders and age groups too.")
@options.hide
@options.rules
@click.option("--diversity", default=0.0, help="From 0 to 1: how unlike each other results are.")
@box
@options.as_json
@options.out("Write a .csv or .jsonl file.")
@options.name
@options.version
def search(
    photos: Sequence[str],
    ids: Sequence[str],
    everything: bool,
    text: str | None,
    outfit: bool,
    k: int,
    filters: Sequence[str],
    one_per_style: bool,
    include_sold_out: bool,
    all_colours: bool,
    any_audience: bool,
    diversity: float,
    box: str | None,
    as_json: bool,
    out: Path | None,
    **which: str,
) -> None:
    """Find the products most like each photo, like a product, or as words describe."""
    from lookalike.cli.printing import deliver
    from lookalike.cli.tables import write_lookalikes, write_outfits
    from lookalike.release.answers import Options
    from lookalike.release.query import Query

    if bool(photos) + bool(ids) + everything not in ((0, 1) if text else (1,)):
        raise click.UsageError("Give one of: photos or folders, --id, --all, or --text alone.")
    if outfit and not photos:
        raise click.UsageError("--outfit takes photos or folders.")
    asked = Options(
        k, filters, one_per_style, diversity, include_sold_out, all_colours, any_audience
    )
    queries = _queries(photos, box)
    shop = _shop(out, [".csv", ".jsonl"], **which)
    for id in ids:
        shop.release.position(id)
    queries += [Query(id=id) for id in (shop.release.products.ids.texts() if everything else ids)]
    write = partial(
        write_lookalikes, key="photo" if photos else "id" if queries else "text", text=text
    )
    queries = [replace(query, text=text) for query in queries or [Query()]]
    if outfit:
        deliver(shop.iter_outfits(queries, asked), len(queries), as_json, out, write_outfits)
    else:
        deliver(shop.iter_search(queries, asked), len(queries), as_json, out, write)


@click.command()
@options.photos
@click.option("--all", "everything", is_flag=True, help="Embed each product's first photo.")
@box
@options.out("The .parquet file to write.", required=True)
@options.name
@options.version
def embed(
    photos: Sequence[str], everything: bool, box: str | None, out: Path, **which: str
) -> None:
    """Write the vectors that search compares."""
    from lookalike.cli.printing import deliver
    from lookalike.cli.tables import write_embeddings

    if bool(photos) == everything:
        raise click.UsageError("Give photos or folders, or --all.")
    queries, shop = _queries(photos, box), _shop(out, [".parquet"], **which)
    answers = shop.release.embed_products() if everything else shop.iter_embeddings(queries)
    key, width = "id" if everything else "photo", shop.release.embedding_width
    write = partial(write_embeddings, key=key, width=width)
    deliver(answers, len(queries) or len(shop.release.products), False, out, write)


@click.command()
@click.argument("photo")
@options.out("The .png file to write.", required=True)
@click.option("--member", help="Whose view to show; by default the clearest.")
@options.name
@options.version
def explain(photo: str, out: Path, member: str | None, **which: str) -> None:
    """Draw where the model sees the photo's label (Grad-CAM), into a PNG file."""
    from lookalike.api.redirect import redirect_output
    from lookalike.progress import printable
    from lookalike.release.query import Query

    require_writable(out, [".png"], photo)
    shop = _shop(None, (), **which)
    with redirect_output("explain"):
        from lookalike.evaluation.explanation import Explainer

        explained = Explainer(shop, member).explain(Query(photo))
    with writing(out) as file:
        explained.picture.save(file)
    click.echo(printable(f"{out} shows where {explained.member} sees {explained.label}."))


def _queries(paths: Sequence[str], box: str | None) -> list[Query]:
    from lookalike.catalog.sources.disk import find_photos
    from lookalike.release.query import Query

    names: list[str] = []
    for path in paths:
        found = find_photos(Path(path)) if Path(path).is_dir() else [Path(path)]
        if not found:
            raise LookalikeError(f"No photos found in {path}.")
        names += map(str, found)
    return [Query.of(name, box) for name in names]


def _shop(out: Path | None, suffixes: Sequence[str], **which: Any) -> Shop:
    from lookalike.api.loading import load
    from lookalike.tracking.lookup import find_version

    if out:
        require_writable(out, suffixes, find_version(which["name"], which["version"]).source)
    return load(**which)
