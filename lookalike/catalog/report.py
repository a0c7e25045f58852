"""What is wrong with a catalog, for a person and for a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from lookalike.catalog.products import Catalog
from lookalike.spreadsheet import write_csv


def describe_catalog(catalog: Catalog, examples: int, rest: str) -> Iterator[str]:
    """Problems by kind, with some examples of each. `rest` says where the others are."""
    learned = f"{len(catalog.classes)} classes" if catalog.classes else "no classes (search only)"
    yield f"{len(catalog.products):,} products, {len(catalog.photos()):,} photos, {learned}"
    if catalog.products and not any(product.label for product in catalog.products):
        yield "  To learn a label, name its column with --label, or use a folder for each class."
    by_kind = defaultdict(list)
    for problem in sorted(catalog.problems, key=lambda problem: not problem.left_out):
        by_kind[problem.kind].append(problem)
    for kind, problems in by_kind.items():
        left_out = sum(problem.left_out for problem in problems)
        fate = f" ({left_out:,} left out)" if left_out else ""
        yield f"{kind.capitalize()}: {len(problems):,}{fate}"
        yield from (f"  {problem}" for problem in problems[:examples])
    if any(len(problems) > examples for problems in by_kind.values()):
        yield rest


def write_problems(catalog: Catalog, file: Path) -> None:
    write_csv(file, ["kind", "where", "id", "problem", "left_out"], map(asdict, catalog.problems))
