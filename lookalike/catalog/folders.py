"""Class folders: LABEL/photo.jpg, or SIDE/LABEL/photo.jpg."""

from pathlib import Path

from lookalike.catalog.names import SIDES, plain
from lookalike.catalog.products import Row
from lookalike.photos.files import as_text, find_photos


def read_folders(root: Path) -> list[Row]:
    places = [file.relative_to(root) for file in find_photos(root)]
    nested = [place.parts for place in places if len(place.parts) > 1]
    like_sides = [parts for parts in nested if plain(parts[0]) in SIDES]
    # Beside Running/ and Tennis/, a Training/ with photos right in it is one more class.
    has_sides = len(like_sides) == len(nested) or all(len(parts) > 2 for parts in like_sides)
    rows = []
    for place in places:
        folders = place.parts[:-1]
        side = SIDES.get(plain(folders[0])) if folders and has_sides else None
        label = next(iter(folders[1:] if side else folders), None)
        rows.append(Row(as_text(str(place)), place.as_posix(), str(root / place), label, side))
    return rows
