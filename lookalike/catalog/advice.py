"""What looks like a mistake in a catalog, and is for a person to judge."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from lookalike.catalog.cells import values_in
from lookalike.catalog.names import normalize, words_in
from lookalike.catalog.numbers import parse_numbers
from lookalike.catalog.products import Problem, Product
from lookalike.catalog.public_columns import is_price, is_public

SYNONYMS = {
    "trouser": "pant",
    "tee": "tshirt",
    "jumper": "sweater",
    "pullover": "sweater",
    "trainer": "sneaker",
    "hoody": "hoodie",
    "jewellery": "jewelry",
    "pajama": "pyjama",
    "ladie": "women",
    "and": "",
}
# A label this much rarer than one that is spelled almost alike is likely a slip.
TYPO_RATIO = 10
STYLE_NAME = re.compile(r"\b(style|model|modell|parent|handle|group id|(product|article) code)\b")
MAX_STYLE_SIZE, MIN_STYLES = 12, 3


def similar_classes(products: Sequence[Product]) -> Iterator[Problem]:
    sizes = Counter(product.label for product in products if product.label)
    by_stem: dict[str, str] = {}
    for label, size in sizes.most_common():
        stem = _stem(label)
        larger = [other for other in by_stem if sizes[by_stem[other]] >= TYPO_RATIO * size]
        # Real classes differ at their start, as Shirts and Tshirts do, or by a letter swapped.
        slips = [s for s in get_close_matches(stem, larger, cutoff=0.88) if s[:2] == stem[:2]]
        if like := by_stem.get(stem) or next(map(by_stem.get, slips), None):
            advice = f"looks like the class {like!r}; if it is, join them in `catalog.merge_labels`"
            yield Problem("similar classes", advice, f"class {label}")
        by_stem.setdefault(stem, label)


def likely_style(
    rows: Sequence[Mapping[str, str]], columns: Sequence[str], label: str | None
) -> Iterator[Problem]:
    """A column that puts products of one class into many small groups. One row a product."""
    for column in columns:
        is_named_so = STYLE_NAME.search(" ".join(words_in(column)))
        if is_public(column) and not is_named_so:
            continue
        labels = defaultdict(list)
        for row in rows:
            if cell := row.get(normalize(column)):
                labels[cell].append(normalize(row.get(label or "", "")))
        groups = [group for group in labels.values() if len(group) > 1]
        grouped = sum(map(len, groups))
        if len(groups) < MIN_STYLES or not len(rows) / 4 <= grouped <= MAX_STYLE_SIZE * len(groups):
            continue
        is_pure = sum(len(set(group)) == 1 for group in groups) >= 0.9 * len(groups)
        if is_pure and (is_named_so or len({group[0] for group in groups}) > 1):
            advice = (
                f"{len(groups):,} of its values are each shared by a few products of one class. "
                "If those are one style, name it as `catalog.columns.style`: or the test split "
                "holds styles that were trained on, and accuracy looks better than it is"
            )
            yield Problem("likely style", advice, f"column {column}")
            return


def unreadable_numbers(products: Sequence[Product]) -> Iterator[Problem]:
    """In a price column, or one that mostly holds numbers, the cells that no range would match."""
    for column in dict.fromkeys(name for product in products for name in product.attributes):
        cells = Counter(v for p in products for v in values_in(p.attributes.get(column, "")))
        numbers = parse_numbers(cells, is_price(column))
        if is_price(column) or sum(cells[cell] for cell in numbers) > 0.6 * cells.total():
            for product in products:
                cell = product.attributes.get(column, "")
                if cell and numbers.keys().isdisjoint(values_in(cell)):
                    reason = f"{column} is {cell!r}, which is no number or an ambiguous one, so "
                    reason += "a range would miss it. Write it like 1299.50, or with its currency"
                    yield Problem("not a number", reason, product.where, id=product.id)


def _stem(label: str) -> str:
    words = words_in(re.sub(r"(?i)\bt[ -]?(?=shirt)|['\u2019]s\b", _joined, label))
    singular = (re.sub(r"(?<=ss|ch|sh)es$|(?<=[^s])s$", "", word) for word in words)
    return "".join(SYNONYMS.get(word, word) for word in singular)


def _joined(found: re.Match[str]) -> str:
    return "t" if found[0][0] in "tT" else ""
