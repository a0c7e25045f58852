"""Catalogs of any size, made from a small one. Every product has a crop of its own."""

import csv
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.search import read_rows

MAX_MARGIN, SIZE = 0.2, (96, 96)

Row = dict[str, str]


def read_products(table: Path) -> list[Row]:
    """With paths that hold from any folder."""
    return [row | {"image": str(table.parent / row["image"])} for row in read_rows(table)]


def write_rows(table: Path, rows: Iterable[Row]) -> Path:
    first = next(rest := iter(rows))
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerow(first)
        writer.writerows(rest)
    return table


def grow(originals: list[Row], folder: Path, numbers: range) -> Iterable[Row]:
    """The products of these numbers. Photos that `folder` has already aren't made again."""
    count = len(originals)
    own_numbers = (numbers[(n - numbers.start) % count :: count] for n in range(count))
    jobs = [(row["image"], folder, own) for row, own in zip(originals, own_numbers, strict=True)]
    with ProcessPoolExecutor() as pool:
        list(pool.map(_save_crops, *zip(*jobs, strict=True), chunksize=64))
    return (
        originals[n % count] | {"id": f"p{n}", "image": _path(n), "price": str(5 + n % 100)}
        for n in numbers
    )


def _save_crops(original: str, folder: Path, numbers: range) -> None:
    if not (missing := [n for n in numbers if not (folder / _path(n)).exists()]):
        return
    image = Image.open(original).convert("RGB").resize((128, 128))
    for number in missing:
        random, file = np.random.default_rng(number), folder / _path(number)
        margins = random.uniform(0, MAX_MARGIN, 4) * (1, 1, -1, -1)
        left, top, right, bottom = (margins + np.array([0, 0, 1, 1])) * (image.size * 2)
        crop = image.resize(SIZE, Image.Resampling.BILINEAR, (left, top, right, bottom))
        file.parent.mkdir(parents=True, exist_ok=True)
        (ImageOps.mirror(crop) if random.random() < 0.5 else crop).save(file, quality=90)


def _path(number: int) -> str:
    return f"photos/{number // 10_000}/{number}.jpg"
