"""The shop's own judgments, in a run."""

from itertools import compress

import numpy as np

from lookalike.config import Config
from lookalike.evaluation.judgments import Judgments, read_judgments
from lookalike.evaluation.retrieval import Scored, as_judged, by_product, rank, score_rankings
from lookalike.index.merchandising import InForce
from lookalike.lifecycle.measures import Measure
from lookalike.progress import say
from lookalike.release.shop import Shop
from lookalike.tracking.registry import Registry, Version

# Judgments are the shop's own word and often few, so a fall needs less proof than on test rows.
ALPHA = 0.05


def judge(
    version: Version, baseline: Version | None, config: Config
) -> tuple[Scored, list[Measure]]:
    """The version's scores, and how it compares with the baseline, if there is one."""
    address, registry = str(config.gate.judgments), Registry(config.name)
    shop = Shop(registry.folder(version))
    judgments = by_product(read_judgments(address), shop.release.products)
    scored = _scored(shop, judgments, address)
    if not baseline:
        return scored, []

    # Products that came, went or sold out say nothing of which version searches better.
    shops = shop, Shop(registry.folder(baseline))
    common = _in_stock(shops[0]) & _in_stock(shops[1])
    tables = [own.release.products for own in shops]

    def is_common(name: str) -> bool:
        return any(tables[0].ids.text(product) in common for product in tables[0].matching(name))

    fair = {
        query: kept
        for query, own in judgments.items()
        if any((kept := {id: own[id] for id in own if is_common(id)}).values())
        and (not query.id or all(t.matching(query.id) for t in tables))
    }
    if not fair:
        say("No judged product is in stock in both versions, so the judgments compare nothing.")
        return scored, []
    masks = [np.array([id in common for id in table.ids.texts()]) for table in tables]
    ours, theirs = (
        _scored(own.under(InForce(mask, [], [], [])), fair, address).values["ndcg@10"]
        for own, mask in zip(shops, masks, strict=True)
    )
    name, each = "nDCG@10 on the shop's judgments", np.arange(len(fair))
    return scored, [Measure.paired(name, ours, theirs, each, config.gate.judgments_margin, ALPHA)]


def _scored(shop: Shop, judgments: Judgments, address: str) -> Scored:
    rankings = rank(shop, list(judgments), address)
    return score_rankings("", as_judged(rankings, judgments, shop.release.products), judgments)


def _in_stock(shop: Shop) -> set[str]:
    table = shop.release.products
    ids = table.ids.texts()
    return set(ids if table.in_stock is None else compress(ids, table.in_stock))
