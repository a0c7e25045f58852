"""WooCommerce's product CSV. A variation is a row that names its parent by SKU or as `id:N`."""

import re
from collections import defaultdict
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
    first,
    public_among,
)
from lookalike.catalog.names import normalize
from lookalike.catalog.stock import says_in_stock

MARKS = ("type", "name", "images", "regular price")
SALE = ("regular price", "sale price", "date sale price starts", "date sale price ends")
# A variation has these of its own, and they say nothing of the product.
PARENTS_ONLY = ("id", "type", "name", "visibility in catalog", "is featured?", "published")
# The exporter puts this before whatever a spreadsheet would take for a formula.
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@\t\r])")
UNESCAPED_COMMA = re.compile(r"(?<!\\),")


def recognises(columns: Collection[str]) -> bool:
    return all(name in columns for name in MARKS)


def styles(records: Iterable[Record], shop_url: str | None) -> Iterator[Style]:
    parents, variations = [], defaultdict(list)
    for where, given in records:
        cells = {name: FORMULA_GUARD.sub("", cell) for name, cell in given.items()}
        if "variation" in normalize(cells["type"]):
            variations[cells.get("parent", "")].append((where, cells))
        else:
            parents.append((where, cells))
    for where, cells in parents:
        names = filter(None, [cells.get("sku"), f"id:{cells.get('id')}"])
        rows = [row for name in names for row in variations.pop(name, [])]
        # WordPress redirects this to the product's own address, which the export lacks.
        page = f"?post_type=product&p={cells['id']}" if shop_url and cells.get("id") else ""
        yield _style(where, first(cells, "id", "sku"), cells | {"link": page}, rows)
    for parent, rows in variations.items():  # An export of some products may lack their parents.
        yield _style(rows[0][0], parent.removeprefix("id:"), rows[0][1] | {"images": ""}, rows)


def _style(where: str, id: str, cells: Cells, variations: list[Record]) -> Style:
    category = main_category(_values(cells.get("categories", "")))
    ours = {
        "label": "" if normalize(category) == "uncategorized" else leaf(category),
        "title": cells["name"],
        "link": first(cells, "external url", "link"),
    }
    options = _options(cells) | {"brands": SEPARATOR.join(_values(cells.get("brands", "")))}
    variants = [_variant(*row, cells) for row in variations if _is_published(row[1])]
    variants = variants or [_variant(where, cells, cells)]
    described = cells | ours | public_among(options)
    return Style(where, id, described, _photos(cells), variants, _is_published(cells))


def _variant(where: str, cells: Cells, parent: Cells) -> Variant:
    colour = colour_among(_options(cells))
    price, doubt = price_today(*(cells.get(name, "") for name in SALE))
    skus = SEPARATOR.join(filter(None, (parent.get("sku"), cells.get("sku"))))
    own = {} if cells is parent else filled(cells | {"sku": skus}, but=PARENTS_ONLY)
    in_stock = _is_in_stock(parent if normalize(cells.get("stock", "")) == "parent" else cells)
    codes = (first(parent, "sku"), first(cells, "sku"), first(cells, "id"))
    colour = "" if SEPARATOR in colour else colour
    return Variant(where, colour, _photos(cells), price, in_stock, own, doubt, codes)


def _is_in_stock(cells: Cells) -> bool:
    if status := cells.get("in stock?"):
        return says_in_stock(status) is not False
    column = "backorders allowed?"
    has_backorders = bool(cells.get(column)) and code_in(cells, column) != 0
    return has_backorders or says_in_stock(cells.get("stock", "")) is not False


def _options(cells: Cells) -> Cells:
    return {
        value: SEPARATOR.join(_values(cells.get(name.replace("name", "value(s)"), "")))
        for name, value in cells.items()
        if name.startswith("attribute ") and name.endswith(" name")
    }


def _photos(cells: Cells) -> list[str]:
    return [photo.replace("\\,", ",") for photo in photos_in(cells["images"])]


def _is_published(cells: Cells) -> bool:
    return code_in(cells, "published") in (None, 1)


def _values(cell: str) -> list[str]:
    return [value.replace("\\,", ",").strip() for value in UNESCAPED_COMMA.split(cell) if value]
