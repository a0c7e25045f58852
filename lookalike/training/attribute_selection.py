"""Which columns are worth learning, and their values."""

from collections import Counter
from collections.abc import Sequence

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.cells import values_in
from lookalike.catalog.names import commonest_spellings, normalize
from lookalike.catalog.numbers import parse_numbers
from lookalike.catalog.products import LABEL, Product
from lookalike.catalog.public_columns import is_price
from lookalike.config import Config
from lookalike.config.attributes import ZeroShotConfig
from lookalike.errors import LookalikeError, suggest

MAX_COLUMNS, MAX_VALUES, MIN_PRODUCTS_A_VALUE = 12, 150, 5


def choose_columns(
    catalog: Catalog, named: Sequence[str] | None, kept: Sequence[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """The named ones or else those of a few words that many share; and why any other isn't."""
    filled = Counter(column for product in catalog.products for column in product.attributes)
    if named is not None:
        columns = {normalize(column): column for column in filled}
        wanted = [name for name in named if normalize(name) != normalize(catalog.label_column)]
        if unknown := next((name for name in wanted if normalize(name) not in columns), None):
            raise LookalikeError(
                f"The catalog has no attribute {unknown!r}, or it is empty or hidden. "
                + suggest(unknown, [*filled, *catalog.private_columns])
            )
        chosen = list(dict.fromkeys(columns[normalize(name)] for name in wanted))
        return chosen, {
            name: "`attributes` doesn't name it" for name in filled if name not in chosen
        }
    products = catalog.on("train", "validation")
    reasons = {column: reason for column in filled if (reason := _unsuitable(column, products))}
    suitable = sorted(filled.keys() - reasons.keys(), key=lambda name: (-filled[name], name))
    reasons |= dict.fromkeys(suitable[MAX_COLUMNS:], f"only {MAX_COLUMNS} are learned unasked")
    reasons = {column: reason for column, reason in reasons.items() if column not in kept}
    reasons |= dict.fromkeys(catalog.private_columns, "it isn't shown, and may be private")
    return [column for column in filled if column not in reasons], reasons


def zero_shot_columns(catalog: Catalog, config: Config) -> dict[str, ZeroShotConfig]:
    """By the catalog's spelling, where it has such a column. Names for classes go by LABEL."""
    spellings = {normalize(c): c for product in catalog.products for c in product.attributes}
    spellings |= dict.fromkeys(["label", normalize(catalog.label_column)], LABEL)
    named = {
        spellings.get(normalize(column), column): own for column, own in config.zero_shot.items()
    }
    if LABEL in named and catalog.classes:
        raise LookalikeError(
            "`attributes` names the classes, and the catalog has labels to learn them from. "
            "Take the names out."
        )
    return named


def learnable_values(column: str, products: Sequence[Product], least: int) -> list[str]:
    values = _values(column, products)
    counts, spellings = Counter(map(normalize, values)), commonest_spellings(values)
    return sorted(spellings[value] for value, count in counts.items() if count >= least)


def _values(column: str, products: Sequence[Product]) -> list[str]:
    return [value for p in products for value in values_in(p.attributes.get(column, ""))]


def _unsuitable(column: str, products: Sequence[Product]) -> str | None:
    values = Counter(map(normalize, _values(column, products)))
    if len(values) < 2:
        return "it has only one value"
    if is_price(column) or len(parse_numbers(values)) >= 0.8 * len(values):
        return "it holds numbers"
    if len(values) > min(MAX_VALUES, values.total() / MIN_PRODUCTS_A_VALUE):
        return "it has too many values for its products"
    return None
