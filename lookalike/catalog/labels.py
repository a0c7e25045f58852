"""From labels as typed to the classes that are learned."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from lookalike.catalog.names import commonest_spellings, normalize
from lookalike.catalog.products import Problem, Product, Row
from lookalike.config import CatalogConfig


def settle_labels(rows: Sequence[Row], config: CatalogConfig) -> tuple[list[Row], list[Problem]]:
    """Give each label its commonest spelling, then merge and ignore labels as the config says."""
    names: dict[str, str | None] = {**commonest_spellings(row.label for row in rows if row.label)}

    merges = {old: new for new, merged in config.merge_labels.items() for old in merged}
    changes = merges | dict.fromkeys(config.ignore_labels)
    problems = [
        Problem("unknown label", f"no product has the label {label!r}", "the config")
        for label in changes
        if normalize(label) not in names
    ]
    names |= {normalize(new): new for new in config.merge_labels}
    names |= {normalize(old): new for old, new in changes.items()}
    settled = (row.label and names[normalize(row.label)] for row in rows)
    pairs = zip(rows, settled, strict=True)
    return [
        row if row.label == label else replace(row, label=label) for row, label in pairs
    ], problems


def learnable_classes(products: list[Product], min_size: int) -> tuple[list[str], list[Problem]]:
    """Classes with enough products outside the test split. One class alone is nothing to learn."""
    sizes = Counter(product.label for product in products if product.split != "test")
    examples = {product.label: product for product in reversed(products) if product.label}
    classes, problems = [], []
    for label, example in sorted(examples.items()):
        if sizes[label] >= min_size:
            classes.append(label)
        else:
            reason = f"too small to learn: {sizes[label]} to train on, {min_size} needed"
            reason += f" (as in {example.where})"
            problems.append(Problem("rare class", reason, f"class {label}"))
    if len(classes) == 1:
        alone = Problem("lone class", "no other class to tell it from", f"class {classes[0]}")
        return [], [*problems, alone]
    return classes, problems
