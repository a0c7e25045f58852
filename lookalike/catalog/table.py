"""A product table: one row a photo, with its path relative to the table."""

from pathlib import Path

from lookalike.catalog.delimited import read_delimited
from lookalike.catalog.names import SIDES, plain
from lookalike.catalog.products import Problem, Row
from lookalike.config import CatalogConfig, Columns
from lookalike.errors import LookalikeError, suggest


def read_table(file: Path, config: CatalogConfig) -> tuple[list[Row], list[Problem]]:
    header, lines = read_delimited(file, config.columns.image or "image")
    named = [name for name in header if name]
    roles = _roles(named, config.columns, file)
    keep, drop = (
        {_column(name, named, file): set(map(plain, values)) for name, values in rule.items()}
        for rule in (config.keep, config.drop)
    )
    not_attributes = {"", *(column for role, column in roles.items() if role != "style")}

    rows, problems = [], []
    for number, values in lines:
        where = f"{file.name}, line {number}"
        if any(values[len(header) :]):
            reason = f"{len(values)} cells under {len(header)} columns: is a comma unquoted?"
            problems.append(Problem(reason, where, left_out=True))
            continue
        cells = dict.fromkeys(named, "") | dict(zip(header, values, strict=False))
        if (
            all(plain(cells[name]) == plain(name) for name in named)  # Joined exports repeat it.
            or any(plain(cells[column]) not in wanted for column, wanted in keep.items())
            or any(plain(cells[column]) in unwanted for column, unwanted in drop.items())
        ):
            continue
        given = {role: cells[column] for role, column in roles.items()}
        if fault := _fault(given):
            problems.append(Problem(fault, where, left_out=True))
            continue
        rows.append(
            Row(
                where=where,
                id=given.get("id", given["image"]),
                photo=str(file.parent / given["image"].replace("\\", "/")),
                label=given.get("label") or None,
                side=SIDES.get(plain(given.get("split", ""))),
                style=given.get("style") or None,
                attributes={k: v for k, v in cells.items() if v and k not in not_attributes},
            )
        )
    return rows, problems


def _roles(header: list[str], columns: Columns, file: Path) -> dict[str, str]:
    """Which column plays each role: the one that the config names, or the role's namesake."""
    names = list(map(plain, header))
    if repeated := next((name for name in header if names.count(plain(name)) > 1), None):
        raise LookalikeError(f"{file} has two columns called {repeated!r}. Rename one.")
    # In many shops `style` holds "Casual" or "Formal", so it is never taken unasked.
    return {
        role: _column(name or role, header, file)
        for role, name in columns
        if name or (role in names and role != "style")
    }


def _column(wanted: str, header: list[str], file: Path) -> str:
    for name in header:
        if plain(name) == plain(wanted):
            return name
    raise LookalikeError(f"{file} has no column {wanted!r}. {suggest(wanted, header)}")


def _fault(given: dict[str, str]) -> str | None:
    if not given["image"]:
        return "no photo"
    if given.get("id") == "":
        return "no id"
    if (side := given.get("split")) and plain(side) not in SIDES:
        return f"split {side!r} isn't train, validation or test"
    return None
