"""Everything that a release knows, and how it answers from the models' outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

import numpy as np

from lookalike.catalog.cells import normalized_values, safe_link
from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL
from lookalike.errors import unknown_product
from lookalike.index.filters import products_matching
from lookalike.index.product_table import ProductTable
from lookalike.index.search import Match, SearchIndex, SearchParams
from lookalike.models.heads import BLOCK
from lookalike.models.model_set import ModelOutputs, ModelSet
from lookalike.release.answers import (
    Embedding,
    Lookalikes,
    Options,
    ProductTag,
    Result,
    Similar,
    Tag,
)
from lookalike.storage.stored import Array, Stored

# A learned column's value, and the confidence in it.
Predicted = dict[str, tuple[str, float]]


class Release(Stored):
    """`mask`, in every search, flags the products that may be found."""

    models: ModelSet
    index: SearchIndex
    products: ProductTable
    within_class: bool = False

    def tag(self, photos: Sequence[str], outputs: ModelOutputs) -> list[Tag]:
        return [
            Tag(
                photo=photo,
                **self._tag(self._predicted(outputs, row), outputs.in_distribution[row]),
            )
            for row, photo in enumerate(photos)
        ]

    def tag_products(self) -> Iterator[ProductTag]:
        for product in range(len(self.products)):
            id, cells = self.products.ids.text(product), self.products.cells(product)
            predicted = self._predicted_for(product)
            empty = [self.products.name_of(column) for column in predicted if column not in cells]
            tag = self._tag(predicted, self.products.in_distribution[product])
            yield ProductTag(id=id, photo=thumbnail_address(id), empty=empty, **tag)

    def embed_products(self) -> Iterator[Embedding]:
        count = len(self.products)
        for block in np.split(np.arange(count), range(BLOCK, count, BLOCK)):
            yield from map(Embedding, map(self.products.ids.text, block), self.embeddings(block))

    def search(
        self,
        photos: Sequence[str],
        outputs: ModelOutputs,
        options: Options,
        mask: Array | None = None,
    ) -> list[Lookalikes]:
        found = self.matches(outputs, self.search_params(options, mask))
        return [
            Lookalikes(**dict(tag), results=self._results(matches, tag))
            for tag, matches in zip(self.tag(photos, outputs), found, strict=True)
        ]

    def similar(
        self, ids: Sequence[str], options: Options, mask: Array | None = None
    ) -> list[Similar]:
        """A product is found by its first photo, and never among its own results."""
        products = np.array(list(map(self.position, ids)))
        probabilities = {column: self._shares(column, products) for column in self.models.values}
        embeddings = self.embeddings(products)
        params = self.search_params(options, mask)
        outputs = ModelOutputs(probabilities, self.products.in_distribution[products], embeddings)
        found = self.matches(outputs, replace(params, exclude=products), embedding_first=False)
        answers = []
        for id, product, matches in zip(ids, products.tolist(), found, strict=True):
            own = {column: (cell, 1.0) for column, cell in self.products.cells(product).items()}
            tag = Tag(photo=thumbnail_address(id), **self._tag(self._predicted_for(product) | own))
            title = self.products.titles.text(product) or None
            answers.append(
                Similar(**dict(tag), id=id, title=title, results=self._results(matches, tag))
            )
        return answers

    def embeddings(self, products: Array) -> Array:
        """Of each product's first photo."""
        return self.models.space.embeddings_in(self.index.first_vectors(products))

    @property
    def embedding_width(self) -> int:
        return self.embeddings(np.zeros(1, int)).shape[1]

    def position(self, id: str) -> int:
        if (product := self.products.position(id)) is None:
            raise unknown_product(id)
        return product

    def search_params(self, options: Options, mask: Array | None = None) -> SearchParams:
        in_stock = None if options.include_sold_out else self.products.in_stock
        for flags in (products_matching(self.products, options.filters), in_stock):
            if flags is not None:
                mask = flags if mask is None else mask & flags
        groups = self.products.styles if options.one_per_style else None
        return SearchParams(options.k, mask, groups, options.diversity)

    def matches(
        self, outputs: ModelOutputs, params: SearchParams, embedding_first: bool = True
    ) -> list[list[Match]]:
        space = self.models.space
        queries, most = space.encode_query(outputs.embeddings, outputs.probabilities)
        if not (self.within_class and LABEL in outputs.probabilities):
            return self.index.nearest(space, queries, most, params, embedding_first)
        labels = outputs.probabilities[LABEL].argmax(axis=1)
        found: dict[int, list[Match]] = {}
        for label in np.unique(labels):
            rows = np.flatnonzero(labels == label)
            mask = (self._labels == label) & (True if params.mask is None else params.mask)
            exclude = None if params.exclude is None else params.exclude[rows]
            within = replace(params, mask=mask, exclude=exclude)
            nearest = self.index.nearest(space, queries[rows], most[rows], within, embedding_first)
            found.update(zip(rows, nearest, strict=True))
        return [found[row] for row in range(len(labels))]

    def _shares(self, column: str, products: Array) -> Array:
        """Each product's values in a learned column: the catalog's if it can be, else a guess."""
        values = self.models.values[column]
        flags = np.zeros((len(products), len(values)), np.float32)
        if column in self.products.columns:
            flags += self._values_by_cell[column][self.products.columns[column].codes[products]]
        unknown = np.flatnonzero(~flags.any(axis=1))
        flags[unknown, self.products.predictions[column].numbers[products[unknown]]] = 1
        return flags / flags.sum(axis=1, keepdims=True)

    @cached_property
    def _values_by_cell(self) -> dict[str, Array]:
        tables = {}
        for name, values in self.models.values.items():
            if (column := self.products.columns.get(name)) is not None:
                tables[name] = np.zeros((len(column.values), len(values)), bool)
                for number, value in enumerate(values):
                    tables[name][column.codes_by_name.get(normalize(value), []), number] = True
        return tables

    @cached_property
    def _labels(self) -> Array:
        known, codes = self._values_by_cell[LABEL], self.products.columns[LABEL].codes
        predicted = self.products.predictions[LABEL].numbers
        return np.where(known.sum(axis=1)[codes] > 0, known.argmax(axis=1)[codes], predicted)

    def _predicted(self, outputs: ModelOutputs, row: int) -> Predicted:
        return {
            column: (self.models.values[column][part[row].argmax()], float(part[row].max()))
            for column, part in outputs.probabilities.items()
        }

    def _predicted_for(self, product: int) -> Predicted:
        return {
            column: (
                self.models.values[column][own.numbers[product]],
                float(own.confidence[product]),
            )
            for column, own in self.products.predictions.items()
        }

    def _tag(self, predicted: Predicted, in_distribution: bool = True) -> dict[str, Any]:
        label, confidence = predicted.get(LABEL, (None, None))
        doubtful = confidence is not None and confidence < self.models.classifier.unsure_below
        attributes = {column: pair for column, pair in predicted.items() if column != LABEL}
        return {
            "label": label,
            "confidence": confidence and round(confidence, 4),
            "unsure": doubtful or not in_distribution,
            "attributes": {column: value for column, (value, _) in attributes.items()},
            "confidences": {column: round(sure, 4) for column, (_, sure) in attributes.items()},
        }

    def _results(self, matches: Sequence[Match], query: Tag) -> list[Result]:
        asked = {LABEL: query.label} | query.attributes
        same = {column: normalized_values(value) for column, value in asked.items() if value}
        results = []
        for match in matches:
            id, cells = (
                self.products.ids.text(match.product),
                self.products.cells(match.product),
            )
            shared = [
                column for column in same if same[column] & normalized_values(cells.get(column, ""))
            ]
            result = Result(
                id=id,
                score=round(match.score, 4),
                label=cells.pop(LABEL, None),
                attributes=cells,
                shared=list(map(self.products.name_of, shared)),
                title=self.products.titles.text(match.product) or None,
                link=safe_link(self.products.links.text(match.product)),
                thumbnail=thumbnail_address(id),
            )
            results.append(result)
        return results


def thumbnail_address(id: str) -> str:
    """Where the service has it."""
    if id in (".", ".."):  # Clients resolve these in a path, even when they are escaped.
        return f"/v1/products/thumbnail?id={id}"
    return f"/v1/products/{quote(id, safe='')}/thumbnail"
