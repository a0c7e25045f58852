"""Class folders: LABEL/photo.jpg, or SIDE/LABEL/photo.jpg."""

from pathlib import Path

from lookalike.catalog.names import SIDES, plain
from lookalike.catalog.products import Row
from lookalike.photos.files import find_photos


def read_folders(root: Path) -> list[Row]:
    rows = []
    for file in find_photos(root):
        place = file.relative_to(root)
        folders = place.parts[:-1]
        side = SIDES.get(plain(folders[0])) if folders else None
        label = next(iter(folders[1:] if side else folders), None)
        rows.append(Row(str(place), place.as_posix(), str(file), label, side))
    return rows
