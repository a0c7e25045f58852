"""Scoring rankings against judgments, by trec_eval's measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import ir_measures
import numpy as np
from scipy import stats

from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.errors import LookalikeError, PhotoError
from lookalike.evaluation.judgments import JudgedQuery, Judgments, Rankings, photo_address
from lookalike.index.product_table import ProductTable
from lookalike.release.answers import Failure, Options
from lookalike.release.query import Query
from lookalike.release.shop import Shop
from lookalike.storage.addresses import is_remote, redact_url
from lookalike.storage.stored import Array

K = 10
MEASURES = {
    "precision@10": ir_measures.P @ K,
    "recall@10": ir_measures.R @ K,
    "ndcg@10": ir_measures.nDCG @ K,
    "mrr": ir_measures.RR,
}
# trec_eval takes whole grades, and nDCG doesn't change with their scale.
TOP_GRADE = 100_000


@dataclass(frozen=True)
class Scored:
    """`values` has each measure for each query, in the judgments' order."""

    system: str
    rankings: Rankings
    values: dict[str, Array]

    @property
    def metrics(self) -> dict[str, float]:
        return {name: float(own.mean()) for name, own in self.values.items()}

    @property
    def capped_recall(self) -> float:
        """The relevant results out of ten, or out of all the relevant where those are fewer."""
        return float(np.maximum(self.values["precision@10"], self.values["recall@10"]).mean())

    @property
    def logged(self) -> dict[str, float]:
        """MLflow takes no @ in a name."""
        return {f"judgments/{name.replace('@', '_at_')}": own for name, own in self.metrics.items()}

    def interval(self, measure: str) -> tuple[float, float]:
        """Student's 95% interval of the mean over queries."""
        if len(own := self.values[measure]) < 2:
            return 0.0, 1.0
        half = stats.t.ppf(0.975, len(own) - 1) * stats.sem(own)
        return max(0.0, float(own.mean() - half)), min(1.0, float(own.mean() + half))

    def p_value(self, other: Scored, measure: str) -> float:
        """Of a two-sided paired randomisation test."""
        gains = self.values[measure] - other.values[measure]
        if np.count_nonzero(gains) < 2:
            return 1.0
        test = stats.permutation_test(
            [gains[gains != 0]], np.mean, permutation_type="samples", batch=500, rng=0
        )
        return float(test.pvalue)


def score_rankings(system: str, rankings: Rankings, judgments: Judgments) -> Scored:
    """A query that the system didn't answer scores 0."""
    qrels, run = {}, {}
    for number, (query, own) in enumerate(judgments.items()):
        # Numbered, since trec_eval takes only plain names.
        names = {id: str(n) for n, id in enumerate(dict.fromkeys([*own, *rankings.get(query, ())]))}
        best = max(own.values())
        qrels[str(number)] = {names[id]: ceil(TOP_GRADE * own[id] / best) for id in own}
        if found := rankings.get(query, ())[:K]:
            run[str(number)] = {names[id]: float(K - rank) for rank, id in enumerate(found)}
    by_measure = {measure: np.zeros(len(judgments)) for measure in MEASURES.values()}
    for metric in ir_measures.pytrec_eval.iter_calc(list(by_measure), qrels, run) if run else ():
        by_measure[metric.measure][int(metric.query_id)] = metric.value
    return Scored(system, rankings, {name: by_measure[own] for name, own in MEASURES.items()})


def rank(shop: Shop, queries: Sequence[JudgedQuery], address: str) -> Rankings:
    """As a shopper would be answered. `address` is that of the judgments."""
    table = shop.release.products
    asked = [
        as_query(query._replace(id=query.id and first_id(query.id, table)), address)
        for query in queries
    ]
    rankings = {}
    for query, answer in zip(queries, shop.iter_search(asked, Options(K)), strict=True):
        if not isinstance(answer, Failure):
            rankings[query] = [result.id for result in answer.results]
        elif query.photo:
            raise LookalikeError(
                f"The photo {redact_url(query.photo)} of {redact_url(address)}: {answer.error}"
            )
    return rankings


def as_query(query: JudgedQuery, address: str) -> Query:
    if not query.photo:
        return Query(id=query.id or None, text=query.text)
    if not is_remote(photo := photo_address(query, address)):
        return Query(photo, text=query.text)
    try:
        return Query(redact_url(photo), Fetcher().fetch(photo).content, text=query.text)
    except PhotoError as error:
        raise LookalikeError(f"The photo {redact_url(photo)}: {error}") from None


def own_id(name: str, table: ProductTable) -> str:
    """The id of the one product that a SKU or a style names."""
    found = table.matching(name)
    return table.ids.text(found[0]) if len(found) == 1 else name


def first_id(name: str, table: ProductTable) -> str:
    """A style's page is that of its first colour."""
    return next(map(table.ids.text, table.matching(name)), name)


def as_judged(rankings: Rankings, judgments: Judgments, table: ProductTable) -> Rankings:
    """With products named as the judgments name them. A judged style goes to its first colour."""
    renamed = {}
    for query, found in rankings.items():
        judged = judgments.get(query, {})
        styles = {
            table.ids.text(product): name for name in judged for product in table.matching(name)
        }
        names: list[str] = []
        for id in dict.fromkeys(own_id(name, table) for name in found):
            style = styles.get(id, id)
            names.append(id if id in judged or style in names else style)
        renamed[query] = list(dict.fromkeys(names))
    return renamed


def by_product(judgments: Judgments, table: ProductTable) -> Judgments:
    """With the judgments of a product's SKUs added up."""
    merged: Judgments = {query: {} for query in judgments}
    for query, own in judgments.items():
        for name, relevance in own.items():
            id = own_id(name, table)
            merged[query][id] = merged[query].get(id, 0) + relevance
    return merged
