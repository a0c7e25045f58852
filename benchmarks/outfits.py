"""How many garments in street photos are found and served, and how long an outfit takes.

LOOKALIKE_HOME=HOME python -m benchmarks.outfits --data STREET [--split validation]

STREET has `garments.csv`, with a row for each garment's box, and `families.csv`, with the labels
that are right for each family. A box is right if it is on any garment. A clear garment is served
if a box is on it, and half of that box's top ten are of its family.
"""

import resource
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import lookalike
from lookalike.models.boxes import inside, iou
from lookalike.photos.box import Box
from lookalike.release.answers import Garment

K, MIN_IOU, MIN_INSIDE_PAIR = 10, 0.5, 0.6


def is_on(garment: Garment, row: dict[str, Any]) -> bool:
    """A pair of shoes has one row, and one shoe will do."""
    box, true = np.array(garment.box), np.array([row[edge] for edge in Box._fields])
    in_pair = row["family"] == "shoes" and inside(box, true) >= MIN_INSIDE_PAIR
    return bool(iou(box, true) > MIN_IOU or in_pair)


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--split", default="validation", show_default=True)
def main(data: Path, split: str) -> None:
    table = pd.read_csv(data / "garments.csv", keep_default_na=False)
    families = pd.read_csv(data / "families.csv").query("set == 'street'")
    labels = families.groupby("family")["articleType"].agg(set)
    shop, seconds, right = lookalike.load(), [], []
    served: dict[str, list[bool]] = defaultdict(list)
    for photo, own in table[table["split"] == split].groupby("photo"):
        rows, start = own.to_dict("records"), time.perf_counter()
        garments = shop.search(data / photo, outfit=True, k=K).garments
        seconds.append(time.perf_counter() - start)
        right += [any(is_on(garment, row) for row in rows) for garment in garments]
        for row in (row for row in rows if row["family"] and row["clear"] == "yes"):
            hits = [
                sum(result.label in labels[row["family"]] for result in garment.results)
                for garment in garments
                if is_on(garment, row)
            ]
            served[row["family"]].append(max(hits, default=0) >= K / 2)

    for family, flags in sorted(served.items()):
        print(f"{family:12} {sum(flags):4} of {len(flags):4} served")
    everything = np.concatenate(list(served.values()))
    print(f"Served: {everything.mean():.1%} of {len(everything)} clear garments")
    print(f"Right: {np.mean(right):.1%} of {len(right)} boxes, in {len(seconds)} photos")
    median, slow = 1000 * np.quantile(seconds[1:], [0.5, 0.95])
    print(f"Time: median {median:.0f} ms, 95% {slow:.0f} ms, the first {seconds[0]:.1f} s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
