"""How many of the labels that were swapped at random the head of the review queue holds.

python -m benchmarks.review --data FOLDER --home HOME trains myntra with the swaps, as a model of
its own. In a home where myntra was trained, its features are reused.
"""

import csv
import os
from pathlib import Path

import click
import numpy as np
import yaml

from benchmarks.commands import lookalike
from benchmarks.search import read_rows
from benchmarks.systems import MYNTRA_OPTIONS
from lookalike.review.session import Review

SWAPPED, NAME = 0.03, "swapped"


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--home", required=True, type=click.Path(path_type=Path))
def main(data: Path, home: Path) -> None:
    rows, random = read_rows(data / "myntra/catalog.csv"), np.random.default_rng(1)
    labels, count = [row["articleType"] for row in rows], round(SWAPPED * len(rows))
    swapped = random.choice(len(rows), count, replace=False)
    for row in (rows[number] for number in swapped):
        row["articleType"] = random.choice([name for name in labels if name != row["articleType"]])
    home.mkdir(parents=True, exist_ok=True)
    with (table := home / f"{NAME}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    settings = {"name": NAME, "catalog": {"image_root": str((data / "myntra").absolute())}}
    (config := home / f"{NAME}.yaml").write_text(yaml.dump(settings))
    lookalike(home, "train", table, "--config", config, *MYNTRA_OPTIONS)

    os.environ["LOOKALIKE_HOME"] = str(home)
    first = {doubt.id for doubt in Review.of_champion(NAME).doubts[:count]}
    held = np.mean([rows[number]["id"] in first for number in swapped])
    print(f"The first {count} doubts hold {held:.1%} of the {count} swapped labels")


if __name__ == "__main__":
    main()
