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

PHOTOS = 200
SIZES = {"thumbnails": (96, 128), "12 megapixels": (3000, 4000)}


@click.command(help=__doc__)
@click.option("--photos", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--home", required=True, type=click.Path(exists=True, path_type=Path))
def main(photos: Path, home: Path) -> None:
    os.environ["LOOKALIKE_HOME"] = str(home)
    mlflow.set_tracking_uri(tracking_uri())
    model = mlflow.pyfunc.load_model("models:/lookalike@champion")
    del os.environ["MLFLOW_TRACKING_URI"]  # MLflow has put it there, where `train` would find it.
    for name, size in SIZES.items():
        with TemporaryDirectory() as scratch:
            folder = resized(photos, Path(scratch, "photos"), size)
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
    one = median(lookalike(home, "search", files[0]).seconds for _ in range(3))
    show("lookalike search", 1000 * one, len(files) / lookalike(home, "search", folder).seconds)

    contents = [file.read_bytes() for file in files]
    with serving(home) as (address, _):
        requests = list(map(search, contents))
        show(
            "HTTP",
            median_milliseconds(address, requests[:30]),
            requests_a_second(address, requests),
        )

    table = pd.DataFrame({"photo": contents})
    [many] = repeat(lambda: predict(table), lambda: predict(table[:20]), number=1, repeat=1)
    one = median(repeat(lambda: predict(table[:1]), number=1, repeat=15))
    show("MLflow model", 1000 * one, len(files) / many)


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
