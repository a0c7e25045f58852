"""What the platforms have in common: a style, in variants of colour and size."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from lookalike.catalog.names import normalize, words_in
from lookalike.catalog.numbers import parse_numbers, parse_one
from lookalike.catalog.products import Problem
from lookalike.catalog.public_columns import names_colour
from lookalike.storage.addresses import redact_url

# A line's cells, by the normalized names of their columns.
Cells = dict[str, str]
Record = tuple[str, Cells]

PUBLIC_COLUMNS = ("colour", "price", "brand", "gender", "age group", "material", "pattern")
COLUMNS = ("id", "image", "label", "style", "title", "link", "in stock", *PUBLIC_COLUMNS)
# The cell with a line for each SKU of a product. No table has such a column, so none shows it.
SKUS = "\0skus"
OTHER_NAMES = {"fabric": "material", "target gender": "gender", "brands": "brand"}


@dataclass(frozen=True)
class Variant:
    where: str
    colour: str
    photos: list[str]
    price: str
    in_stock: bool = True
    cells: Cells = field(default_factory=dict)  # What it has that its style hasn't.
    doubt: str = ""
    skus: tuple[str, ...] = ()  # Every code that the shop has for it.


@dataclass(frozen=True)
class Style:
    """The gallery starts with the main photo."""

    where: str
    id: str
    cells: Cells
    gallery: list[str]
    variants: list[Variant]
    published: bool = True


def fold(
    styles: Sequence[Style], matches_rules: Callable[[Cells], bool]
) -> Iterator[Record | Problem]:
    """A product for each colour that has photos of its own. Sizes look alike, and are folded."""
    prices = parse_numbers((v.price for style in styles for v in style.variants), are_prices=True)
    for style in styles:
        if not style.published:
            reason = f"{style.id} isn't published, so it is skipped"
            yield Problem("not published", reason, style.where)
            continue
        colours, unused = _by_colour(style)
        for own, variants in colours:
            if kept := [v for v in variants if matches_rules(_cells(style, own, v))]:
                yield from (Problem("doubtful cell", v.doubt, v.where) for v in kept if v.doubt)
                cheapest = min(kept, key=lambda v: (not v.in_stock, prices.get(v.price, inf)))
                where = style.where if len(colours) == 1 else variants[0].where
                offer = {"price": cheapest.price, "in stock": str(cheapest.in_stock).lower()}
                skus = {SKUS: "\n".join(sku for variant in kept for sku in variant.skus)}
                yield where, _cells(style, own, kept[0]) | offer | skus
        for photo in unused:
            reason = f"{redact_url(photo)} is given to no colour of {style.id}, so it is skipped"
            yield Problem("photo of no colour", reason, style.where)


def colour_among(options: Mapping[str, str]) -> str:
    return next((value for name, value in options.items() if names_colour(name)), "")


def public_among(options: Mapping[str, str]) -> Cells:
    """The options that are one of our attributes, under our name for it."""
    named = {" ".join(words_in(name)): value for name, value in options.items() if value}
    ours = {OTHER_NAMES.get(name, name): value for name, value in named.items()}
    return {name: ours[name] for name in PUBLIC_COLUMNS[2:] if name in ours}


def first(cells: Cells, *names: str) -> str:
    return next((cells[name] for name in names if cells.get(name)), "")


def code_in(cells: Cells, name: str) -> float | None:
    """A flag or a status. Spreadsheets and pandas write a 1 back as `TRUE` or `1.0`."""
    cell = normalize(cells.get(name, ""))
    return {"true": 1, "false": 0}.get(cell, parse_one(cell))


def filled(cells: Cells, but: Iterable[str] = ()) -> Cells:
    return {name: cell for name, cell in cells.items() if cell and name not in but}


def _by_colour(style: Style) -> tuple[list[tuple[Cells, list[Variant]]], list[str]]:
    """Each product's own cells and its variants; and the photos that none of them has."""
    variants = style.variants or [Variant(style.where, "", [], "")]
    colours = defaultdict(list)
    for variant in variants:
        colours[normalize(variant.colour)].append(variant)
    photos = {key: [p for variant in own for p in variant.photos] for key, own in colours.items()}
    given = [photo for own in photos.values() for photo in own]
    if len(colours) < 2 or not given:
        colour = variants[0].colour if len(colours) == 1 else ""
        return [(_own(style.id, colour, style.gallery + given), variants)], []

    unused = [photo for photo in dict.fromkeys(style.gallery) if photo and photo not in given]
    # A colour with no photo of its own is shown by the main one, if that can only be its.
    bare = [key for key in colours if not photos[key]]
    main = next(filter(None, style.gallery), None)
    if main in unused and (len(bare) == 1 or next(iter(colours)) in bare):
        photos[bare[0]] = [unused.pop(0)]
    return [
        (_own(":".join(filter(None, (style.id, own[0].colour))), own[0].colour, photos[key]), own)
        for key, own in colours.items()
    ], unused


def _own(id: str, colour: str, photos: Iterable[str]) -> Cells:
    image = "\n".join(dict.fromkeys(filter(None, photos)))
    return {"id": id, "image": image} | filled({"colour": colour})


def _cells(style: Style, own: Cells, variant: Variant) -> Cells:
    offer = {"price": variant.price, "in stock": str(variant.in_stock).lower()}
    return style.cells | variant.cells | own | offer | {"style": style.id}
