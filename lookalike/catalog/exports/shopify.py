"""Shopify's product CSV, under its older and its newer column names.

A handle's first row has the product's own cells. Each row may add a variant, a photo or both.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from lookalike.catalog.exports.styles import Record, Style, Variant, colour_among, first, leaf
from lookalike.catalog.names import plain

HANDLE, PHOTO = ("handle", "url handle"), ("image src", "product image url")
MARKS = (*HANDLE, *PHOTO)


def recognises(columns: Collection[str]) -> bool:
    return all(any(name in columns for name in names) for names in (HANDLE, PHOTO))


def styles(records: Iterable[Record]) -> Iterator[Style]:
    by_handle = defaultdict(list)
    for where, cells in records:
        handle = first(cells, *HANDLE)
        by_handle[handle, "" if handle else where].append((where, cells))
    for (handle, _), rows in by_handle.items():
        where, own = next((row for row in rows if row[1].get("title")), rows[0])
        names = {n: own.get(f"option{n} name", "") for n in (1, 2, 3)}
        variants = [
            Variant(
                place,
                colour_among({names[n]: cells.get(f"option{n} value", "") for n in names}),
                list(filter(None, [first(cells, "variant image", "variant image url")])),
                first(cells, "variant price", "price"),
            )
            for place, cells in rows
            if first(cells, "option1 value", "variant price", "price")
        ]
        ours = {
            "label": own.get("type") or leaf(own.get("product category", "")),
            "brand": own.get("vendor", ""),
            "gender": own.get("google shopping / gender", ""),
            "age group": own.get("google shopping / age group", ""),
        }
        listed = plain(first(own, "published", "published on online store")) != "false"
        published = listed and plain(own.get("status", "")) in ("", "active")
        gallery = [first(cells, *PHOTO) for _, cells in rows]
        yield Style(where, handle, own | ours, gallery, variants, published)
