"""Results under a merchandiser's rules. A ban beats a pin, a pin burying, and burying a boost."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lookalike.index.rules import ResolvedRule
from lookalike.index.search import Match, SearchParams, each_once
from lookalike.storage.stored import Array

# Searches for some queries at once.
Find = Callable[[SearchParams], list[list[Match]]]


def placed(
    find: Find,
    params: SearchParams,
    rules: Sequence[ResolvedRule],
    size: int,
    suiting: Array | None = None,
) -> list[list[Match]]:
    """Results keep to `suiting` as well as to the mask, unless they are pinned."""
    if not rules:
        return find(replace(params, mask=_both(params.mask, suiting)))
    offered = np.ones(size, bool) if params.mask is None else params.mask.copy()
    for rule in rules:
        offered[rule.banned] = False
    usual = offered.copy() if suiting is None else offered & suiting
    suited = usual.copy()
    for rule in rules:
        usual[rule.buried] = False

    def among(
        products: Array, flags: Array, rule: ResolvedRule, params: SearchParams
    ) -> list[list[Match]]:
        (mask := np.zeros(size, bool))[products] = flags[products]
        found = find(replace(params, mask=mask))
        return [[match._replace(rule=rule.name) for match in own] for own in found]

    pins = [among(pin, offered, rule, SearchParams(1)) for rule in rules for pin in rule.pins]
    deeper = replace(params, k=params.k + len(pins))
    buried = [among(rule.buried, suited, rule, deeper) for rule in rules if len(rule.buried)]
    boosting = sorted((rule for rule in rules if len(rule.boosted)), key=lambda rule: rule.by)
    boosts, names = np.zeros(size, np.float32), np.full(size if boosting else 0, None)
    for rule in boosting:  # The largest boost holds.
        boosts[rule.boosted], names[rule.boosted] = rule.by, rule.name
    results = []
    for query, matches in enumerate(
        find(replace(deeper, mask=usual, boosts=boosts if boosting else None))
    ):
        matches = [m._replace(rule=names[m.product]) for m in matches] if boosting else matches
        pinned = each_once([match for own in pins for match in own[query]], None)
        rest = each_once(
            [*pinned, *matches, *(m for own in buried for m in own[query])], params.groups
        )
        results.append(each_once([*pinned, *rest], None)[: params.k])
    return results


def _both(one: Array | None, other: Array | None) -> Array | None:
    return other if one is None else one if other is None else one & other
