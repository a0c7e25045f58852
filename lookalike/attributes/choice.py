"""Which columns are worth learning, and their values."""

from collections import Counter
from collections.abc import Sequence

from lookalike.catalog.names import commonest_spellings, number_in, plain
from lookalike.catalog.products import Catalog, Product
from lookalike.errors import LookalikeError, suggest

MOST_COLUMNS, MOST_VALUES, LEAST_PRODUCTS_A_VALUE = 12, 150, 5


def choose_columns(catalog: Catalog, named: Sequence[str] | None) -> list[str]:
    """The named ones or, with none named, those of a few words that many products share."""
    filled = Counter(column for product in catalog.products for column in product.attributes)
    if named is not None:
        columns = {plain(column): column for column in filled}
        wanted = [name for name in named if plain(name) != plain(catalog.label_column)]
        if unknown := next((name for name in wanted if plain(name) not in columns), None):
            raise LookalikeError(
                f"The catalog has no attribute {unknown!r}, or it is empty or private. "
                + (suggest(unknown, filled) if filled else "It has none.")
            )
        return list(dict.fromkeys(columns[plain(name)] for name in wanted))
    products = catalog.on("train", "validation")
    suitable = {column for column, _ in filled.most_common() if _is_suitable(column, products)}
    fullest = sorted(suitable, key=lambda column: (-filled[column], column))[:MOST_COLUMNS]
    return [column for column in filled if column in fullest]


def learnable_values(column: str, products: Sequence[Product], least: int) -> list[str]:
    cells = [cell for product in products if (cell := product.attributes.get(column))]
    counts, spellings = Counter(map(plain, cells)), commonest_spellings(cells)
    return sorted(spellings[value] for value, count in counts.items() if count >= least)


def _is_suitable(column: str, products: Sequence[Product]) -> bool:
    cells = Counter(cell for product in products if (cell := product.attributes.get(column)))
    values = set(map(plain, cells))
    if not 2 <= len(values) <= min(MOST_VALUES, cells.total() / LEAST_PRODUCTS_A_VALUE):
        return False
    return sum(number_in(value) is not None for value in values) < 0.8 * len(values)
