"""The hidden list and the rules: what a shop changes faster than its releases."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lookalike.catalog.sources.watched import WatchedFile
from lookalike.index.hidden import HiddenProducts
from lookalike.index.product_table import ProductTable
from lookalike.index.rules import ResolvedRule, Rule, parse_rules, resolve_rules
from lookalike.storage.stored import Array

MAX_EXAMPLES = 10


class InForce(NamedTuple):
    """For one release. `mask` flags the products that aren't hidden."""

    mask: Array | None
    rules: list[ResolvedRule]
    unknown_ids: list[str]
    unmatched_rules: list[str]

    def reports(self) -> list[str]:
        examples = ", ".join(repr(id[:80]) for id in self.unknown_ids[:MAX_EXAMPLES])
        hidden = f"{len(self.unknown_ids):,} hidden ids match no product, style or SKU: {examples}"
        return [hidden] * bool(self.unknown_ids) + self.unmatched_rules


class Merchandising:
    def __init__(
        self, hide: str | None, rules: str | None, is_known: Callable[[str], object]
    ) -> None:
        self._rules: list[Rule] = []
        self.hidden = HiddenProducts(hide, is_known) if hide else None
        self.rules_file = WatchedFile(rules, self._take_rules) if rules else None

    def resolve(self, table: ProductTable) -> InForce:
        found = {id: table.matching(id) for id in (self.hidden.ids if self.hidden else ())}
        mask = np.ones(len(table), bool) if found else None
        if mask is not None:
            mask[[product for products in found.values() for product in products]] = False
        rules, unmatched = resolve_rules(self._rules, table)
        return InForce(mask, rules, sorted(id for id in found if not found[id]), unmatched)

    def _take_rules(self, text: str) -> bool:
        rules = parse_rules(text)
        has_changed, self._rules = rules != self._rules, rules
        return has_changed
