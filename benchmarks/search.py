"""How good search and `unsure` are, with default settings, through the commands.

python -m benchmarks.search --data FOLDER, where FOLDER holds myntra, views and clothing.
"""

import csv
from io import BytesIO
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click
import numpy as np
import skimage.data
from PIL import Image

from benchmarks.commands import champion_metrics, lookalike
from lookalike.storage.checksums import checksum

ALTERED, SHOTS, DRAWS = 1000, 5, 3
MYNTRA_OPTIONS = ("--label", "articleType", "--attributes", "baseColour,gender")
NO_PRODUCTS = ("png", "jpg")


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--home", type=click.Path(path_type=Path), help="One to reuse the features of.")
@click.argument("sets", nargs=-1, type=click.Choice(["views", "myntra", "clothing"]))
def main(data: Path, home: Path | None, sets: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        for name in sets or ["views", "myntra", "clothing"]:
            print(name)
            measure = {"views": views, "myntra": myntra, "clothing": clothing}[name]
            measure(home or Path(scratch, name), data / name, Path(scratch))


def views(home: Path, folder: Path, scratch: Path) -> None:
    train(home, folder / "catalog.csv")
    queries = read_rows(folder / "queries.csv")
    firsts = first_results(home, [folder / query["image"] for query in queries])
    right = mean(first == query["id"] for first, query in zip(firsts, queries, strict=True))
    print(f"  right product first: {right:.3f} of {len(queries)}")


def myntra(home: Path, folder: Path, scratch: Path) -> None:
    train(home, folder / "catalog.csv", *MYNTRA_OPTIONS)
    report_unsure(home)
    files = {row["id"]: folder / row["image"] for row in read_rows(folder / "catalog.csv")}
    tested = [row["id"] for row in read_rows(folder / "catalog.csv") if row["split"] == "test"]
    originals = [files[id] for id in np.random.default_rng(0).permutation(tested)[:ALTERED]]
    copies = [scratch / f"{number}.webp" for number in range(ALTERED)]
    for seed, (original, copy) in enumerate(zip(originals, copies, strict=True)):
        copy.write_bytes(altered_otherwise(Image.open(original).convert("RGB"), seed))
    for kind, queries in (("an altered copy", copies), ("the photo itself", originals)):
        pairs = zip(first_results(home, queries), originals, strict=True)
        own = mean(checksum(files[first]) == checksum(original) for first, original in pairs)
        print(f"  {kind} finds its product first: {own:.3f}")


def clothing(home: Path, folder: Path, scratch: Path) -> None:
    train(home, folder)
    report_unsure(home)
    few_shot(home, folder, scratch)


def few_shot(home: Path, folder: Path, scratch: Path) -> None:
    """Each draw is a model of its own, and is scored on the whole test split."""
    accuracies = []
    for draw in range(DRAWS):
        random, rows = np.random.default_rng(draw), ["image,label,split"]
        for kind in sorted((folder / "train").iterdir()):
            chosen = random.choice(sorted(map(str, kind.absolute().iterdir())), SHOTS, False)
            rows += [f"{file},{kind.name},train" for file in chosen]
        rows += [f"{f},{f.parent.name},test" for f in folder.absolute().glob("test/*/*.jpg")]
        (table := scratch / f"few-{draw}.csv").write_text("\n".join(rows))
        (config := table.with_suffix(".yaml")).write_text(f"name: {table.stem}")
        lookalike(home, "train", table, "--config", config)
        accuracies.append(champion_metrics(home, table.stem)["accuracy"])
    print(f"  from {SHOTS} photos a class: {mean(accuracies):.3f} {np.round(accuracies, 3)}")


def train(home: Path, catalog: Path, *options: str) -> None:
    seconds = lookalike(home, "train", catalog, *options).seconds
    print(f"  train: {seconds:.0f} s")
    for name, value in sorted(champion_metrics(home).items()):
        if name.startswith(("search", "published", "attr", "unsure", "calib", "accuracy")):
            print(f"  {name}: {value:.3f}")


def report_unsure(home: Path) -> None:
    samples = Path(skimage.data.__file__).parent
    photos = sorted(file for suffix in NO_PRODUCTS for file in samples.glob(f"*.{suffix}"))
    unsure = [line["unsure"] for line in lookalike(home, "tag", *photos, "--json").lines()]
    print(f"  unsure of photos with no product: {sum(unsure)} of {len(unsure)}")


def altered_otherwise(image: Image.Image, seed: int) -> bytes:
    """Perspective, gamma, white balance, noise, scale and WebP: search is taught none of these."""
    random, (width, height) = np.random.default_rng(seed), image.size
    corners = np.array([0, 0, 0, height, width, height, width, 0])
    corners = corners + random.uniform(-0.1, 0.1, 8) * np.tile(image.size, 4)
    image = image.transform(
        image.size, Image.Transform.QUAD, corners.tolist(), Image.Resampling.BILINEAR, 1, "grey"
    )
    light = (np.asarray(image) / 255) ** random.uniform(0.75, 1.3) * random.uniform(0.94, 1.06, 3)
    noisy = 255 * light + random.normal(0, 5, light.shape)
    scale = random.uniform(0.5, 0.9)
    image = Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
    image.resize((int(width * scale), int(height * scale))).save(
        webp := BytesIO(), "WEBP", quality=60
    )
    return webp.getvalue()


def first_results(home: Path, photos: list[Path]) -> list[str]:
    answers = lookalike(home, "search", *photos, "--json").lines()
    return [answer["results"][0]["id"] for answer in answers]


def read_rows(file: Path) -> list[dict[str, str]]:
    with file.open(newline="") as table:
        return list(csv.DictReader(table))


if __name__ == "__main__":
    main()
