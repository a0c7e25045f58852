"""A Google Merchant feed, as XML or as a table. Variants share an `item_group_id`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from lookalike.catalog.cells import SEPARATOR, photos_in
from lookalike.catalog.exports.categories import CategoryLists, leaf, main_category
from lookalike.catalog.exports.sales import price_today
from lookalike.catalog.exports.styles import Cells, Record, Style, Variant, first
from lookalike.catalog.stock import says_in_stock

MARKS = ("image_link", "image link", "g:image_link")


def recognises(columns: Collection[str]) -> bool:
    return all(any(name in columns for name in names) for names in (MARKS, ("id", "g:id")))


def styles(records: Iterable[Record], shop_url: str | None) -> Iterator[Style]:
    items = [
        (where, cells | {n.removeprefix("g:").replace(" ", "_"): v for n, v in cells.items()})
        for where, cells in records
    ]
    categories = CategoryLists(cells.get("product_type", "") for _, cells in items)
    groups = defaultdict(list)
    for where, cells in items:
        id = first(cells, "item_group_id", "id")
        groups[id, "" if id else where].append(_variant(where, cells, categories))
    for (id, _), variants in groups.items():
        yield Style(variants[0].where, id, {}, [], variants)


def _variant(where: str, cells: Cells, categories: CategoryLists) -> Variant:
    category = main_category(categories.paths_in(cells.get("product_type", "")), deepest=False)
    ours = {
        "label": cells.get("label") or leaf(category or first(cells, "google_product_category")),
        "age group": cells.get("age_group", ""),
        "material": cells.get("material", "").replace("/", SEPARATOR),
    }
    starts, _, ends = cells.get("sale_price_effective_date", "").partition("/")
    price, doubt = price_today(first(cells, "price"), first(cells, "sale_price"), starts, ends)
    if (in_stock := says_in_stock(availability := cells.get("availability", ""))) is None:
        doubt = f"availability {availability!r} isn't known, and is taken to be in stock"
    photos = photos_in(cells["image_link"]) + photos_in(cells.get("additional_image_link", ""))
    colour = first(cells, "color", "colour")
    skus = (first(cells, "id"), first(cells, "sku"))
    return Variant(where, colour, photos, price, in_stock is not False, cells | ours, doubt, skus)
