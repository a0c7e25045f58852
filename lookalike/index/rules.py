"""A merchandiser's rules: which products to pin, ban, boost or bury, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import yaml
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from lookalike.config.catalog import Values
from lookalike.config.settings import Settings
from lookalike.errors import LookalikeError
from lookalike.index.filters import FILTER, products_matching
from lookalike.index.product_table import ProductTable
from lookalike.storage.stored import Array

MAX_RULES, MAX_PINS = 10_000, 50


class Rule(Settings):
    """Each list has ids, styles, SKUs or filters. Without `for`, it holds in every search."""

    name: str = ""
    scope: Annotated[Values, Field(min_length=1)] | None = Field(None, alias="for")
    pin: Annotated[Values, Field(max_length=MAX_PINS)] = []
    ban: Values = []
    boost: Values = []
    bury: Values = []
    by: float = Field(0.3, gt=0, le=100)

    @model_validator(mode="after")
    def _acts(self) -> Self:
        if not (self.pin or self.ban or self.boost or self.bury):
            raise ValueError("it needs `pin`, `ban`, `boost` or `bury`")
        return self


RULES: TypeAdapter[list[Rule]] = TypeAdapter(Annotated[list[Rule], Field(max_length=MAX_RULES)])


def parse_rules(text: str) -> list[Rule]:
    """Every value is read as text, so that the id 0108 keeps its zero."""
    try:
        rules = RULES.validate_python(yaml.load(text, yaml.BaseLoader) or [])
    except yaml.YAMLError as error:
        raise LookalikeError(f"it isn't valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        mistake = error.errors()[0]
        if not mistake["loc"]:
            raise LookalikeError(f"it must be a list of at most {MAX_RULES:,} rules") from None
        number, *keys = mistake["loc"]
        reason = "unknown key" if mistake["type"] == "extra_forbidden" else mistake["msg"]
        where = " ".join([f"rule {int(number) + 1}", *map(str, keys[:1])])
        raise LookalikeError(f"{where}: {reason.removeprefix('Value error, ')}") from None
    return [
        r if r.name else r.model_copy(update={"name": f"rule {n}"}) for n, r in enumerate(rules, 1)
    ]


@dataclass(frozen=True, eq=False)
class ResolvedRule:
    """With products' positions in one release, in rising order. Each pin has its own."""

    name: str
    scope: Array | None
    pins: list[Array]
    banned: Array
    boosted: Array
    buried: Array
    by: float

    def is_for(self, product: int | None) -> bool:
        if self.scope is None or product is None:
            return self.scope is None
        return product in self.scope[np.searchsorted(self.scope, product) :][:1]


def resolve_rules(
    rules: Sequence[Rule], table: ProductTable
) -> tuple[list[ResolvedRule], list[str]]:
    """Also a report of each entry that matches nothing."""
    reports = []

    def select(rule: Rule, entries: Sequence[str]) -> Array:
        """Those that are named, and those that pass all the filters."""
        named = {entry: table.matching(entry) for entry in entries}
        filters = [entry for entry in entries if not named[entry] and FILTER.fullmatch(entry)]
        found = {entry: own for entry, own in named.items() if entry not in filters}
        try:
            if (flags := products_matching(table, filters)) is not None:
                found[" and ".join(filters)] = np.flatnonzero(flags).tolist()
        except LookalikeError as error:
            reports.append(f"{rule.name}: {error}")
        reports.extend(
            f"{rule.name}: {entry!r} matches no product" for entry in found if not found[entry]
        )
        return np.unique(np.array([product for own in found.values() for product in own], int))

    resolved = [
        ResolvedRule(
            name=rule.name,
            scope=None if rule.scope is None else select(rule, rule.scope),
            pins=[select(rule, [entry]) for entry in rule.pin],
            banned=select(rule, rule.ban),
            boosted=select(rule, rule.boost),
            buried=select(rule, rule.bury),
            by=rule.by,
        )
        for rule in rules
    ]
    return resolved, reports
