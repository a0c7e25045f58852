"""Shopify's product CSV, under its older and its newer column names.

A handle's first row has the product's own cells. Each row may add a variant, a photo or both.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import quote

from lookalike.catalog.cells import SEPARATOR, values_in
from lookalike.catalog.exports.categories import leaf
from lookalike.catalog.exports.styles import (
    Cells,
    Record,
    Style,
    Variant,
    colour_among,
    filled,
    first,
    public_among,
)
from lookalike.catalog.names import normalize
from lookalike.catalog.stock import says_in_stock

HANDLE, PHOTO = ("handle", "url handle"), ("image src", "product image url")
MARKS = (*HANDLE, *PHOTO)
TRACKER = ("variant inventory tracker", "inventory tracker")
QUANTITY = ("variant inventory qty", "inventory quantity")
POLICY = ("variant inventory policy", "continue selling when out of stock")
# As in "Fabric (product.metafields.shopify.fabric)". The key is in English in every shop.
METAFIELD = re.compile(r"product\.metafields\.(?:shopify|custom)\.([\w-]+)")


def recognises(columns: Collection[str]) -> bool:
    return all(any(name in columns for name in names) for names in (HANDLE, PHOTO))


def styles(records: Iterable[Record], shop_url: str | None) -> Iterator[Style]:
    by_handle = defaultdict(list)
    for where, cells in records:
        handle = first(cells, *HANDLE)
        by_handle[handle, "" if handle else where].append((where, cells))
    # A column that only first rows fill is the product's, and any other is the variant's.
    varying = {n for rows in by_handle.values() for _, cells in rows[1:] for n in filled(cells)}
    for (handle, _), rows in by_handle.items():
        where, own = next((row for row in rows if row[1].get("title")), rows[0])
        variants = [
            _variant(place, cells, own, varying)
            for place, cells in rows
            if first(cells, "option1 value", "variant price", "price")
        ]
        ours = {
            "label": leaf(first(own, "type", "product category")),
            "link": f"products/{quote(handle)}" if shop_url else "",
            "brand": own.get("vendor", ""),
            "gender": own.get("google shopping / gender", ""),
            "age group": own.get("google shopping / age group", ""),
        }
        listed = normalize(first(own, "published", "published on online store")) != "false"
        published = listed and normalize(own.get("status", "")) in ("", "active")
        gallery = [first(cells, *PHOTO) for _, cells in rows]
        cells = own | _metafields(own) | filled(ours)
        yield Style(where, handle, cells, gallery, variants, published)


def _variant(where: str, cells: Cells, product: Cells, varying: Collection[str]) -> Variant:
    options = {
        product.get(f"option{n} name", ""): cells.get(f"option{n} value", "") for n in (1, 2, 3)
    }
    is_untracked = any(name in cells for name in TRACKER) and not first(cells, *TRACKER)
    sells_on = normalize(first(cells, *POLICY)) in ("continue", "true")
    has_some = says_in_stock(first(cells, *QUANTITY))
    own = {
        name: cell
        for name, cell in cells.items()
        if name.startswith("variant ") or (name in varying and (cell or name in QUANTITY))
    }
    return Variant(
        where,
        colour_among(options),
        list(filter(None, [first(cells, "variant image", "variant image url")])),
        first(cells, "variant price", "price"),
        is_untracked or sells_on or has_some is not False,
        own,
        "its quantity is no number, and is taken to be in stock" if has_some is None else "",
        (first(cells, "variant sku", "sku").removeprefix("'"),),  # It guards leading zeros so.
    )


def _metafields(cells: Cells) -> Cells:
    fields = {
        found[1]: SEPARATOR.join(values_in(cell))
        for name, cell in cells.items()
        if cell and (found := METAFIELD.search(name))
    }
    colour = first(fields, "color-pattern", "color", "colour")
    return public_among(fields) | filled({"colour": colour})
