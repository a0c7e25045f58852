"""Magento's product CSV. A configurable product lists its simple ones by SKU."""

import re
from collections.abc import Collection, Iterable, Iterator

from lookalike.catalog.cells import SEPARATOR, photos_in
from lookalike.catalog.exports.categories import leaf, main_category
from lookalike.catalog.exports.sales import price_today
from lookalike.catalog.exports.styles import (
    Cells,
    Record,
    Style,
    Variant,
    code_in,
    colour_among,
    filled,
    public_among,
)
from lookalike.catalog.names import normalize

MARKS = ("sku", "product_type", "base_image")
SALE = ("price", "special_price", "special_price_from_date", "special_price_to_date")
# A simple product has these of its own, and they say nothing of its style.
PARENTS_ONLY = ("product_type", "name", "visibility", "url_key", "categories")
GENDERS = {"men", "women", "boys", "girls", "unisex"}
# A value may hold a comma itself, so one counts only before the next code.
BETWEEN_ATTRIBUTES = re.compile(r",(?=\w+=)")


def recognises(columns: Collection[str]) -> bool:
    return all(name in columns for name in MARKS)


def styles(records: Iterable[Record], shop_url: str | None) -> Iterator[Style]:
    rows: dict[str, Record] = {}
    # A store view's row holds only its translations and overrides.
    for where, cells in sorted(records, key=lambda row: bool(row[1].get("store_view_code"))):
        rows.setdefault(cells["sku"] or where, (where, cells))
    children = {
        key: [_attributes(one) for one in cells.get("configurable_variations", "").split("|")]
        for key, (_, cells) in rows.items()
    }
    listed = {child.get("sku") for own in children.values() for child in own}
    for key, (where, cells) in rows.items():
        if key in listed:
            continue
        variants = [
            _variant(*rows[sku], cells, options)
            for options in children[key]
            if (sku := options.get("sku", "")) in rows and _is_enabled(rows[sku][1])
        ]
        is_visible = normalize(cells.get("visibility", "")) not in ("not visible individually", "1")
        variants = variants or [_variant(where, cells, cells, {})]
        described = cells | _described(cells, shop_url)
        published = _is_enabled(cells) and is_visible
        yield Style(where, cells["sku"], described, _photos(cells), variants, published)


def _described(cells: Cells, shop_url: str | None) -> Cells:
    paths = re.split(r"(?<!\\),(?! )", cells.get("categories", ""))
    nested = [re.sub(r"(?<!\\)/", ">", path).replace("\\", "") for path in paths]
    # Every path starts at the store's root category.
    category = main_category(path.partition(">")[2] for path in nested if ">" in path)
    key = cells.get("url_key") or "-".join(re.findall(r"[a-z0-9]+", cells.get("name", "").lower()))
    return {
        "label": leaf(category),
        "title": cells.get("name", ""),
        "link": f"{key}.html" if shop_url and key else "",
        "gender": next((part for part in category.split(">") if normalize(part) in GENDERS), ""),
    } | public_among(_attributes(cells.get("additional_attributes", "")))


def _variant(where: str, cells: Cells, parent: Cells, options: Cells) -> Variant:
    attributes = _attributes(cells.get("additional_attributes", "")) | options
    price, doubt = price_today(*(cells.get(name, "") for name in SALE))
    in_stock = _is_in_stock(cells) and (cells is parent or code_in(parent, "is_in_stock") != 0)
    own = filled(cells | {"sku": SEPARATOR.join((parent["sku"], cells["sku"]))}, but=PARENTS_ONLY)
    price = re.sub(r"(?<=\.\d\d)0+$", "", price)  # Its database keeps six decimals.
    colour, skus = colour_among(attributes), (cells["sku"],)
    return Variant(where, colour, _photos(cells), price, in_stock, own, doubt, skus)


def _is_in_stock(cells: Cells) -> bool:
    if code_in(cells, "use_config_manage_stock") == code_in(cells, "manage_stock") == 0:
        return True
    if code_in(cells, "is_in_stock") == 0:
        return False
    # Only a simple product has a quantity of its own.
    if normalize(cells["product_type"]) != "simple" or code_in(cells, "allow_backorders"):
        return True
    quantity, threshold = (code_in(cells, name) for name in ("qty", "out_of_stock_qty"))
    return quantity is None or quantity > (threshold or 0)


def _is_enabled(cells: Cells) -> bool:
    return code_in(cells, "product_online") in (None, 1)


def _photos(cells: Cells) -> list[str]:
    """They start with a slash, which stands for the folder of product photos."""
    photos = photos_in(cells["base_image"]) + photos_in(cells.get("additional_images", ""))
    return [photo.lstrip("/") for photo in photos if photo != "no_selection"]


def _attributes(cell: str) -> Cells:
    pairs = (pair.partition("=") for pair in BETWEEN_ATTRIBUTES.split(cell))
    return {code: value.replace('"|"', SEPARATOR).strip('"') for code, _, value in pairs if code}
