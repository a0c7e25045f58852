"""What the platforms have in common: a style, in variants of colour and size."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf

from lookalike.catalog.names import number_in, plain
from lookalike.catalog.products import Problem
from lookalike.sources.addresses import shown

# A line's cells, by the plain names of their columns.
Cells = dict[str, str]
Record = tuple[str, Cells]

PUBLIC_COLUMNS = ("colour", "price", "brand", "gender", "age group", "material", "pattern")
COLUMNS = ("id", "image", "label", "style", "title", "link", *PUBLIC_COLUMNS)
COLOUR_WORDS = {"color", "colour", "farbe", "couleur", "colore", "kleur", "cor", "färg", "farve"}


@dataclass(frozen=True)
class Variant:
    where: str
    colour: str
    photos: list[str]
    price: str
    cells: Cells = field(default_factory=dict)  # What it has that its style hasn't.


@dataclass(frozen=True)
class Style:
    where: str
    id: str
    cells: Cells
    gallery: list[str]
    variants: list[Variant]
    published: bool = True


def products_of(style: Style) -> Iterator[Record | Problem]:
    """A product for each colour that has photos of its own. Sizes look alike, and are folded."""
    if not style.published:
        yield Problem("not published", f"{style.id} isn't published, so it is skipped", style.where)
        return
    colours = defaultdict(list)
    for variant in style.variants:
        colours[plain(variant.colour)].append(variant)
    own = _distinct(photo for variant in style.variants for photo in variant.photos)
    if len(colours) < 2 or not own:
        colour = style.variants[0].colour if len(colours) == 1 else ""
        yield style.where, _product(style, style.id, colour, style.variants, style.gallery + own)
        return
    for variants in colours.values():
        colour, photos = variants[0].colour, [p for variant in variants for p in variant.photos]
        id = f"{style.id}:{colour}" if colour else style.id
        yield variants[0].where, _product(style, id, colour, variants, photos)
    for photo in _distinct(photo for photo in style.gallery if photo not in own):
        reason = f"{shown(photo)} is given to no colour of {style.id}, so it is skipped"
        yield Problem("photo of no colour", reason, style.where)


def colour_among(options: Mapping[str, str]) -> str:
    named = (value for name, value in options.items() if COLOUR_WORDS & set(plain(name).split()))
    return next(named, "")


def first(cells: Cells, *names: str) -> str:
    return next((cells[name] for name in names if cells.get(name)), "")


def leaf(category: str) -> str:
    """Of "Clothing > Tops > Shirts", the last."""
    return category.rpartition(">")[2].strip()


def _product(
    style: Style, id: str, colour: str, variants: list[Variant], photos: list[str]
) -> Cells:
    prices = [variant.price for variant in variants if variant.price]
    return (
        style.cells
        | (variants[0].cells if variants else {})
        | {
            "id": id,
            "style": style.id,
            "image": "\n".join(_distinct(photos)),
            "colour": colour,
            "price": min(prices, key=lambda price: number_in(price) or inf, default=""),
        }
    )


def _distinct(photos: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, photos)))
