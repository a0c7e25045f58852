"""A catalog's life: trained, changed a little, drifting, grown by a class, spoiled.

python -m benchmarks.rehearsal --data FOLDER, where FOLDER holds myntra and clothing.
"""

import os
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.commands import Measured, folder_bytes, lookalike
from benchmarks.large_catalogs import read_products, write_rows
from benchmarks.systems import MYNTRA_OPTIONS
from lookalike.catalog.sources.disk import find_photos
from lookalike.environment import prepare_zenml

NEW_CLASS = "Sunglasses"
LATER, BATCHES, BATCH = 1200, 300, 60

Rows = list[dict[str, str]]


class Shop:
    def __init__(self, folder: Path) -> None:
        self.home, self.table = folder / "home", folder / "catalog.csv"

    def refresh(self, act: str, rows: Rows, status: int = 0) -> Measured:
        write_rows(self.table, rows)
        before = folder_bytes(self.home)
        run = lookalike(self.home, "refresh", status=status)
        megabytes = (folder_bytes(self.home) - before) / 1e6
        [now] = lookalike(self.home, "status", "--json").lines()
        print(f"{act}: {run.seconds:.1f} s, {megabytes:+.1f} MB, {now['products']:,} served")
        last = now["last_run"]
        # A run that validation stops has made no plan.
        print(f"  {last['action'] or 'stopped'}: {last['reasons']}\n  {last['outcome']}")
        metrics = now["metrics"]
        print(f"  accuracy {metrics['accuracy']:.4f}, {metrics.get('photos_embedded')} embedded")
        return run


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder to work in, and leave.")
def main(data: Path, keep: Path | None) -> None:
    data, random = data.absolute(), Random(0)
    every = read_products(data / "myntra/catalog.csv")
    random.shuffle(every)
    new_class = [row for row in every if row["articleType"] == NEW_CLASS]
    others = [row for row in every if row["articleType"] != NEW_CLASS]
    later, rows = others[:LATER], others[LATER:]

    with TemporaryDirectory() as scratch:
        (folder := keep or Path(scratch)).mkdir(exist_ok=True)
        write_rows((shop := Shop(folder)).table, rows)
        first = lookalike(shop.home, "train", shop.table, *MYNTRA_OPTIONS)
        print(f"train, {len(rows):,} products: {first.seconds:.0f} s, {first.gigabytes:.1f} GB")
        shop.refresh("No change", rows)

        share = len(rows) // 400
        added, removed, kept = later[: 2 * share], rows[:share], rows[share:]
        rows = [row | {"year": "2020"} for row in kept[:share]] + kept[share:] + added
        seconds = shop.refresh("1% changed", rows).seconds
        print(f"  {seconds / first.seconds:.1%} of the first training's time")
        check_products(shop, rows, added, removed)

        print(f"Random batches that raise drift: {count_drifts(shop, later)} of {BATCHES}")

        phone = random.sample(find_photos(data / "clothing/train"), BATCH)
        rows += [{"id": file.stem, "image": str(file)} for file in phone]
        shop.refresh("Phone photos", rows)

        shop.refresh("A new class", rows := rows + new_class)
        unseen = [row["image"] for row in new_class if row["split"] == "test"]
        tags = lookalike(shop.home, "tag", *unseen, "--json").lines()
        print(
            f"  {sum(t['label'] == NEW_CLASS for t in tags)} of its {len(tags)} test photos get it"
        )

        spoiled = [dict(row) for row in rows[10:]]
        half = [row for row in spoiled if row.get("split") == "train"][::2]
        labels = random.sample([row["articleType"] for row in half], len(half))
        for row, label in zip(half, labels, strict=True):
            row["articleType"] = label
        shop.refresh("Half the labels shuffled, and ten products removed", spoiled, status=3)


def check_products(shop: Shop, rows: Rows, added: Rows, removed: Rows) -> None:
    photos = [row["image"] for row in added + removed]
    found = [line["results"] for line in lookalike(shop.home, "search", *photos, "--json").lines()]
    # A product with the identical photo may share first place.
    own = sum(
        row["id"] in [result["id"] for result in results if result["score"] >= results[0]["score"]]
        for row, results in zip(added, found, strict=False)
    )
    back = {result["id"] for results in found for result in results} & {
        row["id"] for row in removed
    }
    served = {line["id"] for line in lookalike(shop.home, "tag", "--all", "--json").lines()}
    print(f"  {own} of {len(added)} added find themselves; {len(back)} removed come back")
    print(f"  the ids served are the catalog's: {served == {row['id'] for row in rows}}")


def count_drifts(shop: Shop, later: Rows) -> int:
    """Through a refresh's own checks, in this process, so that no batch changes the champion."""
    os.environ["LOOKALIKE_HOME"] = str(shop.home)
    prepare_zenml()
    from lookalike.catalog.reader import read_catalog
    from lookalike.catalog.sources.fetcher import Fetcher
    from lookalike.embedding.encoder import THUMBNAILS
    from lookalike.embedding.extraction import embed_photos
    from lookalike.lifecycle.champion import Champion
    from lookalike.lifecycle.drift.checks import Checks
    from lookalike.lifecycle.drift.significance import find_drift
    from lookalike.tracking.registry import Registry
    from steps.context import feature_cache

    first, cache = Champion(Registry("lookalike").version(1)), feature_cache()
    config, random = first.provenance.config, np.random.default_rng(0)
    write_rows(shop.table, later)
    new = read_catalog(config.catalog).products
    embed_photos(new.photos, [*first.models.encoders(), THUMBNAILS], cache, Fetcher())
    checks, alarms = Checks(first.provenance.catalog, first, config.refresh, cache, shop.home), 0
    for _ in range(BATCHES):
        tables = checks.tables(list(new[random.choice(len(new), BATCH, replace=False)]))
        for alarm in find_drift(*tables, config.refresh.false_alarms, "new photos").alarms:
            print(f"  {alarm}")
            alarms += 1
    return alarms


if __name__ == "__main__":
    main()
