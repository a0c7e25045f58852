"""Class folders: LABEL/photo.jpg, or SIDE/LABEL/photo.jpg."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from lookalike.catalog.names import SIDES, plain
from lookalike.catalog.products import Problem, Row
from lookalike.sources.disk import as_text, may_be_photo

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def list_folders(root: str, files: Sequence[PurePosixPath]) -> list[Row | Problem]:
    nested = [file.parts for file in files if len(file.parts) > 1 and may_be_photo(file)]
    like_sides = [parts for parts in nested if plain(parts[0]) in SIDES]
    # Beside Running/ and Tennis/, a Training/ with photos right in it is one more class.
    has_sides = len(like_sides) == len(nested) or any(len(parts) > 2 for parts in like_sides)
    listed: list[Row | Problem] = []
    for file in files:
        where, folders = as_text(str(file)), file.parts[:-1]
        if not may_be_photo(file):
            is_table = file.suffix.lower() in TABLE_SUFFIXES
            hint = ". If it lists the products, give it as the catalog" if is_table else ""
            listed.append(Problem("other file", f"skipped, as no photo's name{hint}", where))
            continue
        side = SIDES.get(plain(folders[0])) if folders and has_sides else None
        label = next(iter(folders[1:] if side else folders), None)
        listed.append(Row(where, str(file), f"{root.rstrip('/')}/{file}", label, side))
    return listed
