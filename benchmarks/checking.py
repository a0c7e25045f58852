"""How `lookalike check` grows with the catalog.

python -m benchmarks.checking --photos FOLDER, where FOLDER holds small photos.
"""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from PIL import Image

from benchmarks.commands import lookalike
from lookalike.catalog.sources.disk import find_photos
from lookalike.photos.batches import in_batches


@click.command(help=__doc__)
@click.option("--photos", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--sizes", default="12000,120000")
def main(photos: Path, sizes: str) -> None:
    counts = list(map(int, sizes.split(",")))
    with TemporaryDirectory() as scratch:
        tables = grow_catalog(find_photos(photos), Path(scratch), counts)
        for count, table in zip(counts, tables, strict=True):
            for turn in ("first", "again"):
                run = lookalike(Path(scratch, f"home-{count}"), "check", table)
                print(
                    f"{count:,} products, {turn}: {run.seconds:.1f} s, "
                    f"{count / run.seconds:,.0f} photos a second, {run.gigabytes:.2f} GB"
                )


def grow_catalog(photos: list[Path], folder: Path, counts: list[int]) -> list[Path]:
    """A table for each count. Every product is a crop of its own, so that few are copies."""

    def make(number: int) -> None:
        image = Image.open(photos[number % len(photos)]).convert("RGB")
        margins = np.random.default_rng(number).uniform(0, 0.2, 4) * (1, 1, -1, -1)
        left, top, right, bottom = (margins + np.array([0, 0, 1, 1])) * (image.size * 2)
        cropped = image.resize(image.size, Image.Resampling.BILINEAR, (left, top, right, bottom))
        cropped.save(folder / f"{number}.jpg", quality=90)

    for _ in in_batches(make, range(max(counts))):
        pass
    tables = [folder / f"{count}.csv" for count in counts]
    for count, table in zip(counts, tables, strict=True):
        with table.open("w", newline="") as file:
            csv.writer(file).writerows(
                [("id", "image", "label", "title", "price")]
                + [(n, f"{n}.jpg", n % len(photos) % 20, f"No. {n}", n % 90) for n in range(count)]
            )
    return tables


if __name__ == "__main__":
    main()
