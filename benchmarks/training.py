"""What `lookalike train` costs beside bare feature extraction, and what a second run saves.

python -m benchmarks.training --catalog FOLDER, where FOLDER holds train, validation and test.
"""

import shutil
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

import click
import numpy as np
from PIL import Image, ImageOps

from benchmarks.commands import champion_metrics, lookalike
from lookalike.catalog.sources.disk import find_photos
from lookalike.embedding.graph import CompiledGraph, Graph
from lookalike.release.folder import read_graph, read_release
from lookalike.release.manifest import MANIFEST


@click.command(help=__doc__)
@click.option("--catalog", required=True, type=click.Path(exists=True, path_type=Path))
def main(catalog: Path) -> None:
    with TemporaryDirectory() as scratch:
        home, copy = Path(scratch, "home"), Path(scratch, "catalog")
        shutil.copytree(catalog, copy, copy_function=shutil.copyfile)
        photos = find_photos(copy)

        first = lookalike(home, "train", copy)
        metrics = champion_metrics(home)
        bare = bare_extraction(photos, champion_graphs(home))
        print(f"Bare extraction of {len(photos)} photos: {bare:.1f} s")
        print(f"train, empty home: {first.seconds:.1f} s, {first.seconds / bare:.2f} times that")
        print(f"  {first.gigabytes:.2f} GB, accuracy {metrics['accuracy']:.4f}")
        print("  " + ", ".join(f"{k[8:]} {v:.1f}" for k, v in metrics.items() if "seconds/" in k))

        tagged = lookalike(home, "tag", copy / "test", "--json")
        right = [line["label"] == Path(line["photo"]).parent.name for line in tagged.lines()]
        print(f"tag: accuracy {mean(right):.4f}, {len(right) / tagged.seconds:.0f} photos a second")
        for command in (["search", photos[0]], ["--help"]):
            seconds = median(lookalike(home, *command).seconds for _ in range(5))
            print(f"{command[0]}, cold, median of 5: {seconds:.2f} s")

        retrain(home, copy, "nothing changed")
        ImageOps.mirror(Image.open(photos[-1])).save(photos[-1])
        retrain(home, copy, "one photo replaced")


def champion_graphs(home: Path) -> list[Graph]:
    """The home has one version."""
    [manifest] = home.glob(f"artifacts/*/*/artifacts/model/**/{MANIFEST}")
    encoders = read_release(manifest.parent).models.networks()
    return [read_graph(manifest.parent, encoder) for encoder in encoders]


def bare_extraction(photos: list[Path], graphs: list[Graph]) -> float:
    """Decoding and forward passes alone: imports, loading and compiling are not timed."""
    networks = [CompiledGraph(graph, "THROUGHPUT") for graph in graphs]
    started = perf_counter()
    for start in range(0, len(photos), 128):
        batch = [Image.open(photo).convert("RGB") for photo in photos[start : start + 128]]
        pixels = np.stack([np.asarray(image.resize((224, 224))) for image in batch])
        for network in networks:
            network(pixels)
    return perf_counter() - started


def retrain(home: Path, catalog: Path, change: str) -> None:
    seconds = lookalike(home, "train", catalog).seconds
    embedded = champion_metrics(home)["photos_embedded"]
    print(f"train, {change}: {seconds:.1f} s, {embedded:.0f} photos embedded")


if __name__ == "__main__":
    main()
