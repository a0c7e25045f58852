"""Contact sheets: photos in a grid, each with a caption."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lookalike.catalog.products import Photo
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.photos.decode import decode

COLUMNS = 6
SIDE, CAPTION, GAP, HEADING = 150, 34, 10, 40
NEUTRAL, RIGHT, WRONG = "#222222", "#17692f", "#b3261e"
FONT = Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf")


@dataclass(frozen=True)
class Tile:
    image: Image.Image
    caption: tuple[str, str]
    colour: str = NEUTRAL


def pictures(photos: Sequence[Photo], cache: FeatureCache) -> list[Image.Image]:
    return list(map(decode, cache.read(THUMBNAILS, photos))) if photos else []


def in_rows(tiles: Sequence[Tile]) -> list[Sequence[Tile]]:
    return [tiles[start : start + COLUMNS] for start in range(0, len(tiles), COLUMNS)]


def draw_sheet(heading: str, rows: Sequence[Sequence[Tile]], file: Path) -> None:
    size = (GAP + COLUMNS * (SIDE + GAP), HEADING + len(rows) * (SIDE + CAPTION + GAP))
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 12)
    pen.text((GAP, GAP), heading, NEUTRAL, ImageFont.truetype(FONT, 16))
    for row, tiles in enumerate(rows):
        for column, tile in enumerate(tiles):
            left, top = GAP + column * (SIDE + GAP), HEADING + row * (SIDE + CAPTION + GAP)
            sheet.paste(ImageOps.pad(tile.image, (SIDE, SIDE), color="#f2f2f2"), (left, top))
            lines = [line if len(line) <= 23 else f"{line[:22]}…" for line in tile.caption]
            pen.multiline_text((left, top + SIDE + 2), "\n".join(lines), tile.colour, font)
    sheet.save(file, quality=90)
