"""Everything that a release knows, and how it answers from the models' outputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote

import numpy as np

from lookalike.catalog.cells import normalized_values, safe_link
from lookalike.catalog.products import LABEL
from lookalike.errors import unknown_product
from lookalike.index.audience import Audiences, names_audience
from lookalike.index.filters import parse_filters, products_matching
from lookalike.index.product_table import ProductTable
from lookalike.index.search import Match, SearchParams
from lookalike.index.segments import Index
from lookalike.index.text import Words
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
    TextResults,
)
from lookalike.release.placement import Find, placed
from lookalike.release.ranking import Ranking
from lookalike.storage.stored import Array, Stored

# A learned column's value, and the confidence in it.
Predicted = dict[str, tuple[str, float]]


class Release(Stored):
    """`mask`, in every search, flags the products that may be found."""

    models: ModelSet
    index: Index
    within_class: bool = False

    @property
    def products(self) -> ProductTable:
        return self.index.products

    def tag(self, photos: Sequence[str], outputs: ModelOutputs) -> list[Tag]:
        probabilities = self.models.applicable(outputs.probabilities)
        return [
            Tag(photo=photo, **self._tag(self._predicted(probabilities, row), is_inlier))
            for row, (photo, is_inlier) in enumerate(
                zip(photos, outputs.in_distribution, strict=True)
            )
        ]

    def tag_products(self) -> Iterator[ProductTag]:
        for product in range(len(self.products)):
            id, cells = self.products.ids.text(product), self.products.own_cells(product)
            predicted = self._predicted_for(product)
            empty = [self.products.name_of(column) for column in predicted if column not in cells]
            tag = self._tag(predicted, self.products.in_distribution[product])
            yield ProductTag(id=id, photo=thumbnail_address(id), empty=empty, **tag)

    def embed_products(self) -> Iterator[Embedding]:
        count = len(self.products)
        for block in np.split(np.arange(count), range(BLOCK, count, BLOCK)):
            ids = map(self.products.ids.text, block.tolist())
            yield from map(Embedding, ids, self.ranking.embeddings(block), strict=True)

    def search(
        self,
        photos: Sequence[str],
        outputs: ModelOutputs,
        options: Options,
        mask: Array | None = None,
        words: Sequence[Words | None] = (),
    ) -> list[Lookalikes]:
        found = self._placed(partial(self.ranking.by_photo, outputs, words=words), options, mask)
        return [
            Lookalikes(**dict(tag), results=self._results(matches, tag))
            for tag, matches in zip(self.tag(photos, outputs), found, strict=True)
        ]

    def search_text(self, words: Words, options: Options, mask: Array | None = None) -> TextResults:
        [matches] = self._placed(
            lambda params: [self.ranking.by_text(words, params)], options, mask
        )
        return TextResults(text=words.text, results=self._results(matches, None))

    def similar(
        self,
        ids: Sequence[str],
        options: Options,
        mask: Array | None = None,
        words: Sequence[Words | None] = (),
    ) -> list[Similar]:
        """A product is found by its first photo, and never among its own results."""
        products = np.array(list(map(self.position, ids)))
        found = self._recommend(products, options, mask, words or [None] * len(ids))
        answers = []
        for id, product, matches in zip(ids, products.tolist(), found, strict=True):
            own = {column: (cell, 1.0) for column, cell in self.products.own_cells(product).items()}
            tag = Tag(photo=thumbnail_address(id), **self._tag(self._predicted_for(product) | own))
            title = self.products.titles.text(product) or None
            answers.append(
                Similar(**dict(tag), id=id, title=title, results=self._results(matches, tag))
            )
        return answers

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.models, self.index, self.within_class)

    @property
    def embedding_width(self) -> int:
        return self.ranking.embeddings(np.zeros(1, int)).shape[1]

    def position(self, id: str) -> int:
        if (product := self.products.position(id)) is None:
            raise unknown_product(id)
        return product

    def search_params(
        self, options: Options, mask: Array | None = None, own: int | None = None
    ) -> SearchParams:
        in_stock = None if options.include_sold_out else self.products.in_stock
        for flags in (products_matching(self.products, options.filters, own), in_stock):
            if flags is not None:
                mask = flags if mask is None else mask & flags
        by_style = options.one_per_style or (own is not None and not options.all_colours)
        groups = self.products.styles if by_style else None
        return SearchParams(options.k, mask, groups, options.diversity)

    def _placed(self, find: Find, options: Options, mask: Array | None) -> list[list[Match]]:
        rules = [rule for rule in options.rules if rule.is_for(None)]
        return placed(find, self.search_params(options, mask), rules, len(self.products))

    def _recommend(
        self, products: Array, options: Options, mask: Array | None, words: Sequence[Words | None]
    ) -> list[list[Match]]:
        """Products that may find the same others, under the same rules, are searched together."""
        filters = parse_filters(self.products, options.filters)
        relative = [
            self.products.columns[asked.column].codes for asked in filters if asked.is_relative
        ]
        batches = defaultdict(list)
        for row, (product, asked) in enumerate(zip(products.tolist(), words, strict=True)):
            is_open = options.any_audience or bool(asked and names_audience(asked.text))
            audience = None if is_open else self._audiences.key(product)
            rules = tuple(rule for rule in options.rules if rule.is_for(product))
            batches[audience, rules, tuple(codes[product] for codes in relative)].append(row)
        found: dict[int, list[Match]] = {}
        for (audience, rules, _), rows in batches.items():
            first, filtered = int(products[rows[0]]), [asked.column for asked in filters]
            suiting = None if audience is None else self._audiences.suiting(first, filtered)
            find = partial(self.ranking.by_product, products[rows], words=[words[n] for n in rows])
            params = self.search_params(options, mask, first)
            found.update(
                zip(rows, placed(find, params, rules, len(self.products), suiting), strict=True)
            )
        return [found[row] for row in range(len(products))]

    @cached_property
    def _audiences(self) -> Audiences:
        return Audiences(self.products)

    def _predicted(self, probabilities: dict[str, Array], row: int) -> Predicted:
        return {
            column: (self.models.values[column][part[row].argmax()], confidence)
            for column, part in probabilities.items()
            if (confidence := float(part[row].max()))
        }

    def _predicted_for(self, product: int) -> Predicted:
        return {
            column: (self.models.values[column][own.numbers[product]], confidence)
            for column, own in self.products.predictions.items()
            if (confidence := float(own.confidence[product]))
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

    def _results(self, matches: Sequence[Match], query: Tag | None) -> list[Result]:
        asked = {LABEL: query.label} | query.attributes if query else {}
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
            similarity = min(match.similarity, 1)
            result = Result(
                id=id,
                score=round(self.models.space.score(similarity) if query else similarity, 4),
                label=cells.pop(LABEL, None),
                attributes=cells,
                shared=list(map(self.products.name_of, shared)),
                title=self.products.titles.text(match.product) or None,
                link=safe_link(self.products.links.text(match.product)),
                thumbnail=thumbnail_address(id),
                rule=match.rule,
                image=self.products.images[match.product],
            )
            results.append(result)
        return results


def thumbnail_address(id: str) -> str:
    """Where the service has it."""
    if id in (".", ".."):  # Clients resolve these in a path, even when they are escaped.
        return f"/v1/products/thumbnail?id={id}"
    return f"/v1/products/{quote(id, safe='')}/thumbnail"
