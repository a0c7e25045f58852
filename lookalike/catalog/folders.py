"""Class folders: [SPLIT/]LABEL/photo.jpg, or the levels that the config names."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from lookalike.catalog import levels
from lookalike.catalog.levels import FILLER, ROLES, SKIP, SPLIT_WORDS, Folders
from lookalike.catalog.names import normalize
from lookalike.catalog.products import Problem, Row
from lookalike.catalog.sources.archive import is_table
from lookalike.catalog.sources.disk import as_text, may_be_photo
from lookalike.config import CatalogConfig
from lookalike.storage.addresses import redact_url

# What the folders above a photo say of it, by role or by an attribute's name.
Cells = dict[str, str]


def list_folders(root: str, files: Sequence[str], config: CatalogConfig) -> list[Row | Problem]:
    photos = {file: _folders(file) for file in files if may_be_photo(PurePosixPath(file))}
    listed: list[Row | Problem] = [_other_file(file) for file in files if file not in photos]
    if not (tree := Counter(photos.values())):
        return listed
    if config.levels:
        described, products = _by_levels(tree, config.levels)
    else:
        described, strays = _by_layout(tree, root)
        products = {}
        listed += strays
    wanted = {folders for folders, cells in described.items() if matches_rules(cells, config)}
    unshown = {*ROLES, *map(normalize, config.hide)}
    for file, folders in photos.items():
        if folders not in wanted:
            continue
        cells, where = described[folders], as_text(products.get(folders, file))
        if (split := cells.get("split", "")) and split not in SPLIT_WORDS:
            reason = f"split {as_text(split)!r} isn't train, validation or test"
            listed.append(Problem("bad row", reason, as_text(file), left_out=True))
            continue
        row = Row(
            where=where,
            id=cells.get("id", file),
            photo=f"{root.rstrip('/')}/{file}",
            label=cells.get("label"),
            split=SPLIT_WORDS.get(split),
            style=cells.get("style"),
            attributes={n: cell for n, cell in cells.items() if normalize(n) not in unshown},
        )
        listed.append(row)
    return listed


def matches_rules(cells: Cells, config: CatalogConfig) -> bool:
    given = {normalize(name): normalize(cell) for name, cell in cells.items()}

    def matches(rule: Mapping[str, list[str]]) -> Iterator[bool]:
        for name, values in rule.items():
            yield given.get(normalize(name), "") in map(normalize, values)

    return all(matches(config.keep)) and not any(matches(config.drop))


def _by_layout(
    tree: Mapping[Folders, int], root: str
) -> tuple[dict[Folders, Cells], list[Problem]]:
    top = levels.count_wrappers(tree)
    splits = levels.split_folders(tree, top)
    described: dict[Folders, Cells] = {folders: {} for folders in tree}
    below: dict[Folders, Folders] = {}
    for folders in tree:
        rest = folders[top:]
        if rest and rest[0] in splits:
            described[folders]["split"], split, rest = splits[rest[0]], rest[0], rest[1:]
            while len(rest) > 1 and _wraps(rest[0], split):
                rest = rest[1:]
        below[folders] = rest
    classes: Counter[Folders] = Counter()
    for folders, rest in below.items():
        classes[rest] += tree[folders]
    inner = levels.count_wrappers(classes) if splits else 0
    if levels.is_nested({rest[inner:]: count for rest, count in classes.items()}):
        raise levels.ambiguity(as_text(redact_url(root)), tree)
    strays = {}
    for folders, rest in below.items():
        if rest := rest[inner:]:
            described[folders]["label"] = rest[0]
        if len(rest) > 1:
            where = as_text("/".join(folders[: len(folders) - len(rest) + 2]))
            reason = f"its photos count as {as_text(rest[0])!r}, each as a product"
            strays[where] = Problem("subfolder", reason, where)
    return described, list(strays.values())


def _by_levels(
    tree: Mapping[Folders, int], given: Sequence[str]
) -> tuple[dict[Folders, Cells], dict[Folders, str]]:
    """Also gives the path of each product's own folder."""
    names = levels.aligned(given, tree)
    splits = levels.split_folders(tree, names.index("split")) if "split" in names else {}
    described = {
        folders: {name: cell for name, cell in zip(names, folders, strict=False) if name != SKIP}
        for folders in tree
    }
    products = {
        folders: "/".join(folders[: names.index("id") + 1])
        for folders, cells in described.items()
        if "id" in cells
    }
    uses = Counter(path.rpartition("/")[2] for path in set(products.values()))
    for folders, cells in described.items():
        if split := cells.get("split"):
            cells["split"] = splits.get(split) or levels.split_named(split) or split
        if "id" in cells and uses[cells["id"]] > 1:  # hat/1 and shoe/1 are two products.
            cells["id"] = products[folders]
    return described, products


def _wraps(name: str, split: str) -> bool:
    """As in train/train/hat and train/images/hat."""
    return name == split or bool(re.fullmatch(f"{FILLER}+", normalize(name)) and name[0].isalpha())


def _folders(file: str) -> Folders:
    return tuple(filter(None, file.split("/")[:-1]))  # An S3 key may hold `//`.


def _other_file(file: str) -> Problem:
    hint = ". If it lists the products, give it as the catalog" if is_table(file) else ""
    return Problem("other file", f"skipped, as no photo's name{hint}", as_text(file))
