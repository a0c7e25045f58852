"""Everything that a release knows, and how it answers from what the models saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

import numpy as np

from lookalike.catalog.cells import plain_values, safe_link
from lookalike.catalog.names import plain
from lookalike.catalog.products import LABEL
from lookalike.errors import UnknownProductError
from lookalike.release.answers import Lookalikes, Options, ProductTag, Result, Similar, Tag
from lookalike.release.filters import products_matching
from lookalike.release.models import Models, Seen
from lookalike.release.shelf import Shelf
from lookalike.search.index import Match, SearchIndex, Wanted
from lookalike.stored import Array, Stored

# A learned column's value, and the confidence in it.
Guessed = dict[str, tuple[str, float]]


class Release(Stored):
    """`among`, in every search, flags the products that may be found."""

    models: Models
    index: SearchIndex
    shelf: Shelf
    within_class: bool = False

    def tag(self, photos: Sequence[str], seen: Seen) -> list[Tag]:
        return [
            Tag(photo=photo, **self._tag(self._guessed(seen, row), seen.familiar[row]))
            for row, photo in enumerate(photos)
        ]

    def tag_products(self) -> Iterator[ProductTag]:
        for product in range(len(self.shelf)):
            id, cells = self.shelf.ids.text(product), self.shelf.cells(product)
            guessed = self._guessed_for(product)
            empty = [self.shelf.name_of(column) for column in guessed if column not in cells]
            tag = self._tag(guessed, self.shelf.familiar[product])
            yield ProductTag(id=id, photo=thumbnail_address(id), empty=empty, **tag)

    def search(
        self, photos: Sequence[str], seen: Seen, options: Options, among: Array | None = None
    ) -> list[Lookalikes]:
        found = self.matches(seen, self.wanted(options, among))
        return [
            Lookalikes(**dict(tag), results=self._results(matches, tag))
            for tag, matches in zip(self.tag(photos, seen), found, strict=True)
        ]

    def similar(
        self, ids: Sequence[str], options: Options, among: Array | None = None
    ) -> list[Similar]:
        """A product is found by its first photo, and never among its own results."""
        products = np.array(list(map(self.position, ids)))
        probabilities = {column: self._shares(column, products) for column in self.models.values}
        looks = self.models.space.looks_in(self.index.first_vectors(products))
        wanted = self.wanted(options, among)
        seen = Seen(probabilities, self.shelf.familiar[products], looks)
        found = self.matches(seen, replace(wanted, besides=products), look_first=False)
        answers = []
        for id, product, matches in zip(ids, products.tolist(), found, strict=True):
            own = {column: (cell, 1.0) for column, cell in self.shelf.cells(product).items()}
            tag = Tag(photo=thumbnail_address(id), **self._tag(self._guessed_for(product) | own))
            title = self.shelf.titles.text(product) or None
            answers.append(
                Similar(**dict(tag), id=id, title=title, results=self._results(matches, tag))
            )
        return answers

    def position(self, id: str) -> int:
        if (product := self.shelf.position(id)) is None:
            raise UnknownProductError(f"No product has the id {id!r}.")
        return product

    def wanted(self, options: Options, among: Array | None = None) -> Wanted:
        in_stock = None if options.include_sold_out else self.shelf.in_stock
        for mask in (products_matching(self.shelf, options.filters), in_stock):
            if mask is not None:
                among = mask if among is None else mask & among
        groups = self.shelf.styles if options.one_per_style else None
        return Wanted(options.k, among, groups, options.diversity)

    def matches(self, seen: Seen, wanted: Wanted, look_first: bool = True) -> list[list[Match]]:
        space = self.models.space
        queries, most = space.asking(seen.looks, seen.probabilities)
        if not (self.within_class and LABEL in seen.probabilities):
            return self.index.nearest(space, queries, most, wanted, look_first)
        labels = seen.probabilities[LABEL].argmax(axis=1)
        found: dict[int, list[Match]] = {}
        for label in np.unique(labels):
            rows = np.flatnonzero(labels == label)
            among = (self._labels == label) & (True if wanted.among is None else wanted.among)
            besides = None if wanted.besides is None else wanted.besides[rows]
            within = replace(wanted, among=among, besides=besides)
            nearest = self.index.nearest(space, queries[rows], most[rows], within, look_first)
            found.update(zip(rows, nearest, strict=True))
        return [found[row] for row in range(len(labels))]

    def _shares(self, column: str, products: Array) -> Array:
        """Each product's values in a learned column: the catalog's if it can be, else a guess."""
        values = self.models.values[column]
        flags = np.zeros((len(products), len(values)), np.float32)
        if column in self.shelf.columns:
            flags += self._values_by_cell[column][self.shelf.columns[column].codes[products]]
        unknown = np.flatnonzero(~flags.any(axis=1))
        flags[unknown, self.shelf.guesses[column].numbers[products[unknown]]] = 1
        return flags / flags.sum(axis=1, keepdims=True)

    @cached_property
    def _values_by_cell(self) -> dict[str, Array]:
        tables = {}
        for name, values in self.models.values.items():
            if (column := self.shelf.columns.get(name)) is not None:
                tables[name] = np.zeros((len(column.values), len(values)), bool)
                for number, value in enumerate(values):
                    tables[name][column.codes_by_name.get(plain(value), []), number] = True
        return tables

    @cached_property
    def _labels(self) -> Array:
        known, codes = self._values_by_cell[LABEL], self.shelf.columns[LABEL].codes
        guessed = self.shelf.guesses[LABEL].numbers
        return np.where(known.sum(axis=1)[codes] > 0, known.argmax(axis=1)[codes], guessed)

    def _guessed(self, seen: Seen, row: int) -> Guessed:
        return {
            column: (self.models.values[column][part[row].argmax()], float(part[row].max()))
            for column, part in seen.probabilities.items()
        }

    def _guessed_for(self, product: int) -> Guessed:
        return {
            column: (
                self.models.values[column][own.numbers[product]],
                float(own.confidence[product]),
            )
            for column, own in self.shelf.guesses.items()
        }

    def _tag(self, guessed: Guessed, familiar: bool = True) -> dict[str, Any]:
        label, confidence = guessed.get(LABEL, (None, None))
        doubtful = confidence is not None and confidence < self.models.ensemble.unsure_below
        attributes = {column: pair for column, pair in guessed.items() if column != LABEL}
        return {
            "label": label,
            "confidence": confidence and round(confidence, 4),
            "unsure": doubtful or not familiar,
            "attributes": {column: value for column, (value, _) in attributes.items()},
            "confidences": {column: round(sure, 4) for column, (_, sure) in attributes.items()},
        }

    def _results(self, matches: Sequence[Match], query: Tag) -> list[Result]:
        asked = {LABEL: query.label} | query.attributes
        same = {column: plain_values(value) for column, value in asked.items() if value}
        results = []
        for match in matches:
            id, cells = self.shelf.ids.text(match.product), self.shelf.cells(match.product)
            shared = [
                column for column in same if same[column] & plain_values(cells.get(column, ""))
            ]
            result = Result(
                id=id,
                score=round(match.score, 4),
                label=cells.pop(LABEL, None),
                attributes=cells,
                shared=list(map(self.shelf.name_of, shared)),
                title=self.shelf.titles.text(match.product) or None,
                link=safe_link(self.shelf.links.text(match.product)),
                thumbnail=thumbnail_address(id),
            )
            results.append(result)
        return results


def thumbnail_address(id: str) -> str:
    """Where the service has it."""
    if id in (".", ".."):  # Clients resolve these in a path, even when they are escaped.
        return f"/v1/products/thumbnail?id={id}"
    return f"/v1/products/{quote(id, safe='')}/thumbnail"
