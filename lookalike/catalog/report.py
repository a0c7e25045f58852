"""What a catalog holds and what is wrong with it, for a person and for a spreadsheet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.names import Split
from lookalike.catalog.products import LABEL, PRIVATE_COLUMN, Problem
from lookalike.storage.spreadsheet import write_csv

SPLITS: tuple[Split, ...] = ("train", "validation", "test")


def describe_catalog(catalog: Catalog, examples: int, rest: str) -> Iterator[str]:
    """Problems by kind, with some examples of each. `rest` says where the others are."""
    yield from _contents(catalog, classes_shown=15 * examples)
    by_kind = defaultdict(list)
    for problem in sorted(faults_of(catalog), key=lambda problem: not problem.left_out):
        by_kind[problem.kind].append(problem)
    for kind, problems in by_kind.items():
        left_out = sum(problem.left_out for problem in problems)
        fate = f" ({left_out:,} left out)" if left_out else ""
        yield f"{kind.capitalize()}: {len(problems):,}{fate}"
        yield from (f"  {problem}" for problem in problems[:examples])
    if any(len(problems) > examples for problems in by_kind.values()):
        yield rest


def faults_of(catalog: Catalog) -> list[Problem]:
    return [problem for problem in catalog.problems if problem.kind != PRIVATE_COLUMN]


def write_problems(catalog: Catalog, file: Path) -> None:
    write_csv(file, ["kind", "where", "id", "problem", "left_out"], map(asdict, catalog.problems))


def _contents(catalog: Catalog, classes_shown: int) -> Iterator[str]:
    products = catalog.products
    learned = f"{len(catalog.classes)} classes" if catalog.classes else "no classes (search only)"
    yield f"{len(products):,} products, {len(catalog.photos()):,} photos, {learned}"
    if not products:
        return
    if sizes := Counter(products.cells(LABEL).counts()):
        more = f", and {len(sizes) - classes_shown:,} more" if len(sizes) > classes_shown else ""
        yield f"  Classes: {_counted(sizes.most_common(classes_shown))}{more}"
    else:
        yield "  To learn a label, name its column with --label, or use a folder for each class."
    yield f"  Split: {_counted((name, products.are_on(name).sum()) for name in SPLITS)}"
    if sold_out := (~products.numbers("in_stock")).sum():
        yield f"  Sold out: {sold_out:,}, which are learned from, and are no search result"
    own = {"id": "id", "label": catalog.label_column, "title": "title", "link": "link"}
    shown = [name for field, name in own.items() if products.has(field).any()]
    shown += products.columns()
    yield f"  Shown in answers: {', '.join(shown)}"
    if catalog.private_columns:
        yield f"  Not shown, unless named in `catalog.show`: {', '.join(catalog.private_columns)}"


def _counted(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts)
