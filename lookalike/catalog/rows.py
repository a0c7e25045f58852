"""From a table's records to rows: one for each photo, with only what may be shown."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from lookalike.catalog.cells import SEPARATOR, is_script, photos_in, safe_link, values_in
from lookalike.catalog.columns import Roles
from lookalike.catalog.exports.styles import SKUS, Cells, Record, filled
from lookalike.catalog.names import SPLITS, normalize
from lookalike.catalog.numbers import parse_numbers
from lookalike.catalog.products import Problem, Row
from lookalike.catalog.public_columns import is_price
from lookalike.catalog.stock import says_in_stock
from lookalike.config import CatalogConfig
from lookalike.storage.addresses import beside, is_remote, redact_url, under

# Magento files a photo under the first two letters of its name.
DISPERSED = re.compile(r"(?:^|/)(.)/(.)/(?=\1\2[^/]*$)", re.IGNORECASE)


@dataclass(frozen=True)
class RowReader:
    source: str
    roles: Roles
    config: CatalogConfig

    def read(self, records: Sequence[Record]) -> Iterator[Row | Problem]:
        """Records that share an id are one product's variants, and only some need a photo."""
        by_id = defaultdict(list)
        for _, cells in records:
            by_id[self._role(cells, "id")].append(cells)
        offers = self._best_offers({id: own for id, own in by_id.items() if id and len(own) > 1})
        pictured = {id for id in offers if any(map(self._photos, by_id[id]))}
        skus = {id: _skus_of(by_id[id]) for id in offers}
        for where, cells in records:
            id = self._role(cells, "id")
            if id not in pictured or self._photos(cells):
                own = skus[id] if id in skus else _skus_of([cells])
                yield from self._rows(where, cells | offers.get(id, {}), own)

    def _best_offers(self, variants: dict[str, list[Cells]]) -> dict[str, Cells]:
        """The stock and the prices of each product's cheapest variant in stock."""
        columns = [column for column, name in self.roles.attributes.items() if is_price(name)]
        price, stock = next(iter(columns), ""), self.roles.single.get("stock", "")
        every = (cells.get(price, "") for own in variants.values() for cells in own)
        amounts = parse_numbers(every, are_prices=True)

        def rank(cells: Cells) -> tuple[bool, float]:
            is_sold_out = says_in_stock(cells.get(stock, "")) is False
            return is_sold_out, amounts.get(cells.get(price, ""), inf)

        def best(own: list[Cells]) -> Cells:
            chosen = min([cells for cells in own if cells.get(stock)] or own, key=rank)
            return filled({column: chosen.get(column, "") for column in (stock, *columns)})

        return {id: best(own) for id, own in variants.items()}

    def _rows(self, where: str, cells: Cells, skus: tuple[str, ...]) -> Iterator[Row | Problem]:
        given = {role: self._role(cells, role) for role in self.roles.single}
        photos, split = self._photos(cells), given.get("split", "")
        if not photos:
            yield Problem("missing photo", "no photo", where, left_out=True)
            return
        if given.get("id") == "":
            yield Problem("bad row", "no id", where, left_out=True)
            return
        if split and normalize(split) not in SPLITS:
            reason = f"split {split!r} isn't train, validation or test"
            yield Problem("bad row", reason, where, left_out=True)
            return

        label, *others = values_in(given.get("label", "")) or [None]
        if others:
            yield Problem("several labels", f"only the first, {label!r}, is its label", where)
        if (in_stock := says_in_stock(stock := given.get("stock", ""))) is None:
            reason = f"the stock {stock!r} isn't understood, and is taken to be in stock"
            yield Problem("doubtful cell", reason, where)
        link = safe_link(given.get("link", ""), self.config.shop_url)
        shown_cells = {n: v for c, n in self.roles.attributes.items() if (v := cells.get(c))}
        attributes = {n: _as_attribute(v) for n, v in shown_cells.items() if not is_script(v)}
        if (given.get("link") and not link) or len(attributes) < len(shown_cells):
            yield Problem("unsafe link", "it is no http or https link, so it is dropped", where)
        for photo in photos:
            yield Row(
                where=where,
                id=given.get("id", photos[0]),
                photo=self._address(photo),
                label=label,
                split=SPLITS[normalize(split)] if split else None,
                style=given.get("style") or None,
                title=given.get("title") or None,
                link=link,
                attributes=filled(attributes),
                in_stock=in_stock is not False,
                skus=skus,
            )

    def _role(self, cells: Cells, role: str) -> str:
        return cells.get(self.roles.single.get(role, SEPARATOR), "")

    def _photos(self, cells: Cells) -> list[str]:
        return [photo for column in self.roles.images for photo in photos_in(cells[column])]

    def _address(self, photo: str) -> str:
        root = self.config.image_root
        address = under(root, photo) if root else beside(self.source, photo)
        # Its importer takes them from one flat folder too.
        if DISPERSED.search(address) and not (is_remote(address) or Path(address).exists()):
            return DISPERSED.sub("/", address)
        return address


def _skus_of(variants: Sequence[Cells]) -> tuple[str, ...]:
    """Sorted, so that the order of an export's lines changes no product."""
    found = (
        cells[SKUS].split("\n") if SKUS in cells else values_in(cells.get("sku", ""))
        for cells in variants
    )
    return tuple(sorted({sku for skus in found for sku in skus if sku}))


def _as_attribute(cell: str) -> str:
    """A list, from a format that has lists, is written as a table would have it."""
    return redact_url(SEPARATOR.join(values_in(cell)) if cell[0] == "[" or "\n" in cell else cell)
