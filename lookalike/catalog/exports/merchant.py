"""A Google Merchant feed, as XML or as a table. Variants share an `item_group_id`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from lookalike.catalog.exports.styles import Cells, Record, Style, Variant, first, leaf
from lookalike.catalog.names import photos_in

MARKS = ("image_link", "image link", "g:image_link")


def recognises(columns: Collection[str]) -> bool:
    return any(name in columns for name in MARKS) and any(
        name in columns for name in ("id", "g:id")
    )


def styles(records: Iterable[Record]) -> Iterator[Style]:
    groups = defaultdict(list)
    for where, given in records:
        cells = given | {name.removeprefix("g:").replace(" ", "_"): v for name, v in given.items()}
        id = first(cells, "item_group_id", "id")
        groups[id, "" if id else where].append(_variant(where, cells))
    for (id, _), variants in groups.items():
        yield Style(variants[0].where, id, {}, [], variants)


def _variant(where: str, cells: Cells) -> Variant:
    category = first(cells, "product_type", "google_product_category").partition("\n")[0]
    ours = {
        "label": cells.get("label") or leaf(category),
        "age group": cells.get("age_group", ""),
    }
    photos = photos_in(f"{cells['image_link']}\n{cells.get('additional_image_link', '')}")
    return Variant(
        where, first(cells, "color", "colour"), photos, first(cells, "price"), cells | ours
    )
