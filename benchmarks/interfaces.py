"""Each way in, on few photos and many, small and large.

python -m benchmarks.interfaces --photos FOLDER --home HOME, where FOLDER holds class folders,
and HOME has a champion.
"""

import os
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat

import click
import mlflow.pyfunc
import numpy as np
import pandas as pd
import yaml
from PIL import Image

from benchmarks.clients import median_milliseconds, requests_a_second, search
from benchmarks.commands import PROGRAM, lookalike, measure, serving
from lookalike.api.run_config import SHIPPED
from lookalike.catalog.sources.disk import find_photos
from lookalike.photos.batches import in_batches
from lookalike.tracking.connection import tracking_uri

PHOTOS, LONE, ROUNDS = 200, 20, 3
SIZES = {"thumbnails": (96, 128), "12-megapixel": (3000, 4000)}


@click.command(help=__doc__)
@click.option("--photos", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--home", required=True, type=click.Path(exists=True, path_type=Path))
@click.argument("sizes", nargs=-1, type=click.Choice(list(SIZES)))
def main(photos: Path, home: Path, sizes: list[str]) -> None:
    os.environ["LOOKALIKE_HOME"] = str(home)
    mlflow.set_tracking_uri(tracking_uri())
    model = mlflow.pyfunc.load_model("models:/lookalike@champion")
    del os.environ["MLFLOW_TRACKING_URI"]  # MLflow has put it there, where `train` would find it.
    for name in sizes or SIZES:
        with TemporaryDirectory() as scratch:
            folder = resized(photos, Path(scratch, "photos"), SIZES[name])
            print(f"{PHOTOS} photos, {name}")
            train(folder, Path(scratch))
            ask(folder, home, model.predict)


def train(catalog: Path, scratch: Path) -> None:
    print(f"  lookalike train: {lookalike(scratch / 'ours', 'train', catalog).seconds:.0f} s")
    settings = yaml.safe_load((SHIPPED / "default.yaml").read_bytes())
    settings["parameters"]["config"]["catalog"]["source"] = str(catalog)
    (config := scratch / "config.yaml").write_text(yaml.dump(settings))
    command = ("pipeline", "run", "pipelines.training.training", "--config", config)
    run = measure(scratch / "zenml", Path(PROGRAM).with_name("zenml"), *command)
    print(f"  zenml pipeline run: {run.seconds:.0f} s")


def ask(folder: Path, home: Path, predict: Callable[[pd.DataFrame], object]) -> None:
    files = find_photos(folder)
    one = median(lookalike(home, "search", files[0]).seconds for _ in range(ROUNDS))
    show("lookalike search", 1000 * one, len(files) / lookalike(home, "search", folder).seconds)

    table = pd.DataFrame({"photo": [file.read_bytes() for file in files]})
    requests = list(map(search, table.photo))

    def one_row() -> float:
        rows = (table[n : n + 1] for n in range(LONE))
        return 1000 * median(repeat(lambda: predict(next(rows)), number=1, repeat=LONE))

    with serving(home) as (address, _):
        # In turns, since these two are compared.
        rounds = [(median_milliseconds(address, requests[:LONE]), one_row()) for _ in range(ROUNDS)]
        over_http, in_mlflow = np.median(rounds, axis=0)
        show("HTTP", over_http, requests_a_second(address, requests))
    [many] = repeat(lambda: predict(table), lambda: predict(table[:20]), number=1, repeat=1)
    show("MLflow model", in_mlflow, len(files) / many)


def show(interface: str, milliseconds: float, rate: float) -> None:
    print(f"  {interface}: one photo {milliseconds:.0f} ms, many {rate:.0f} a second", flush=True)


def resized(source: Path, folder: Path, size: tuple[int, int]) -> Path:
    """With a sensor's noise, without which a large file would be unusually quick to decode."""
    random = np.random.default_rng(0)
    files, noise = find_photos(source), random.integers(0, 12, (*size[::-1], 3), np.uint8)

    def write(file: Path) -> None:
        pixels = np.asarray(Image.open(file).convert("RGB").resize(size, Image.Resampling.BILINEAR))
        (place := folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.minimum(pixels, 244) + noise).save(place / file.name, quality=90)

    for _ in in_batches(write, [files[n] for n in random.permutation(len(files))[:PHOTOS]]):
        pass
    return folder


if __name__ == "__main__":
    main()
