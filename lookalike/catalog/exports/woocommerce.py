"""WooCommerce's product CSV. A variation is a row that names its parent by SKU or as `id:N`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from lookalike.catalog.exports.styles import (
    Cells,
    Record,
    Style,
    Variant,
    colour_among,
    first,
    leaf,
)
from lookalike.catalog.names import photos_in, plain

MARKS = ("type", "name", "images", "regular price")


def recognises(columns: Collection[str]) -> bool:
    return all(name in columns for name in MARKS)


def styles(records: Iterable[Record]) -> Iterator[Style]:
    parents, variations = [], defaultdict(list)
    for where, cells in records:
        if "variation" in plain(cells["type"]):
            variations[cells.get("parent", "")].append((where, cells))
        else:
            parents.append((where, cells))
    for where, cells in parents:
        names = filter(None, [cells.get("sku"), f"id:{cells.get('id')}"])
        rows = [row for name in names for row in variations.pop(name, [])]
        yield _style(where, first(cells, "id", "sku"), cells, rows)
    for parent, rows in variations.items():  # An export of some products may lack their parents.
        yield _style(rows[0][0], parent.removeprefix("id:"), rows[0][1] | {"images": ""}, rows)


def _style(where: str, id: str, cells: Cells, variations: list[Record]) -> Style:
    deepest = max(_values(cells.get("categories", "")), key=lambda c: c.count(">"), default="")
    ours = {
        "label": "" if plain(deepest) == "uncategorized" else leaf(deepest),
        "title": cells["name"],
        "link": cells.get("external url", ""),
        "brand": cells.get("brands", ""),
    }
    variants = [_variant(*row) for row in variations if _is_published(row[1])]
    return Style(
        where,
        id,
        cells | ours,
        photos_in(cells["images"]),
        variants or [_variant(where, cells)],
        _is_published(cells),
    )


def _variant(where: str, cells: Cells) -> Variant:
    options = {
        value: cells.get(name.replace("name", "value(s)"), "")
        for name, value in cells.items()
        if name.startswith("attribute ") and name.endswith(" name")
    }
    colours = _values(colour_among(options))
    colour = colours[0] if len(colours) == 1 else ""
    price = first(cells, "sale price", "regular price")
    return Variant(where, colour, photos_in(cells["images"]), price)


def _is_published(cells: Cells) -> bool:
    return plain(cells.get("published", "")) in ("", "1", "true")


def _values(cell: str) -> list[str]:
    """A comma inside a value has a backslash before it."""
    return [value.replace("\\,", ",").strip() for value in re.split(r"(?<!\\),", cell) if value]
