"""How good tags, search and `unsure` are, with default settings, beside the rival.

python -m benchmarks.search --data FOLDER, where FOLDER holds myntra, views and clothing.
"""

import csv
import os
import shutil
from io import BytesIO
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click
import numpy as np
import skimage.data
from PIL import Image

import lookalike
from benchmarks.commands import measure
from benchmarks.systems import System, with_systems
from lookalike.storage.checksums import checksum

ALTERED, SHOTS, DRAWS, K = 1000, 5, 3, 10
SCORED_COLUMNS = ("articleType", "baseColour", "gender")
NO_PRODUCTS = ("png", "jpg")


def views(system: System, scratch: Path) -> None:
    queries = read_rows(system.data / "views/queries.csv")
    firsts = first_results(system, "views", [system.data / "views" / q["image"] for q in queries])
    right = mean(first == query["id"] for first, query in zip(firsts, queries, strict=True))
    print(f"  right product first: {right:.3f} of {len(queries)}")


def myntra(system: System, scratch: Path) -> None:
    report(system, "myntra")
    rows = read_rows(system.data / "myntra/catalog.csv")
    if system.name == "lookalike":
        report_unsure(system)
        report_pixel_search(system, rows)
    files = {row["id"]: system.data / "myntra" / row["image"] for row in rows}
    tested = [row["id"] for row in rows if row["split"] == "test"]
    originals = [files[id] for id in np.random.default_rng(0).permutation(tested)[:ALTERED]]
    copies = [scratch / f"{number}.webp" for number in range(ALTERED)]
    for seed, (original, copy) in enumerate(zip(originals, copies, strict=True)):
        copy.write_bytes(altered_otherwise(Image.open(original).convert("RGB"), seed))
    kinds = {"an altered copy": copies}
    if system.name == "lookalike":  # By the cosine alone, the photo itself can't miss.
        kinds["the photo itself"] = originals
    for kind, queries in kinds.items():
        pairs = zip(first_results(system, "myntra", queries), originals, strict=True)
        own = mean(checksum(files[first]) == checksum(original) for first, original in pairs)
        print(f"  {kind} finds its product first: {own:.3f}")


def clothing(system: System, scratch: Path) -> None:
    """And from a few photos a class. Each draw is scored on the whole test split."""
    report(system, "clothing")
    folder, accuracies = system.data / "clothing", []
    home = shutil.copytree(system.home("clothing"), scratch / "home")  # For its features.
    for draw in range(DRAWS):
        random, rows = np.random.default_rng(draw), ["image,label,split"]
        for kind in sorted((folder / "train").iterdir()):
            chosen = random.choice(sorted(map(str, kind.iterdir())), SHOTS, False)
            rows += [f"{file},{kind.name},train" for file in chosen]
        rows += [f"{file},{file.parent.name},test" for file in folder.glob("test/*/*.jpg")]
        (table := scratch / f"few-{draw}.csv").write_text("\n".join(rows))
        (config := table.with_suffix(".yaml")).write_text(f"name: {table.stem}")
        measure(home, *system.program, "train", table, "--config", config)
        [status] = measure(home, *system.program, "status", "--json", "--name", table.stem).lines()
        accuracies.append(status["metrics"]["accuracy"])
    print(f"  from {SHOTS} photos a class: {mean(accuracies):.3f} {np.round(accuracies, 3)}")


def report(system: System, catalog: str) -> None:
    shown = ("search", "pixel", "attr", "unsure", "calib", "accuracy", "shortcut", "kfold_acc")
    for name, value in sorted(system.trained(catalog).items()):
        if name.startswith(shown):
            print(f"  {name}: {value:.3f}")


def report_pixel_search(system: System, rows: list[dict[str, str]]) -> None:
    """By the cosine of the embeddings alone, which no label went into."""
    os.environ["LOOKALIKE_HOME"] = str(system.home("myntra"))
    by_id = dict(lookalike.load().release.embed_products())
    rows = [row for row in rows if row["id"] in by_id]
    vectors = np.array([by_id[row["id"]] for row in rows])
    values = np.array([[row[column] for column in SCORED_COLUMNS] for row in rows])
    is_test = np.array([row["split"] == "test" for row in rows])
    found = np.argpartition(-vectors[is_test] @ vectors[~is_test].T, K)[:, :K]
    same = values[~is_test][found] == values[is_test][:, None]
    print(f"  pixel_search_all_match_at_10: {same.all(axis=2).mean():.3f}")
    print(f"  pixel_search_precision_at_10: {same[..., 0].mean():.3f}")


def report_unsure(system: System) -> None:
    samples = Path(skimage.data.__file__).parent
    photos = sorted(file for suffix in NO_PRODUCTS for file in samples.glob(f"*.{suffix}"))
    unsure = [line["unsure"] for line in system.run("myntra", "tag", *photos, "--json").lines()]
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


def first_results(system: System, catalog: str, photos: list[Path]) -> list[str]:
    answers = system.run(catalog, "search", *photos, "--json").lines()
    return [answer["results"][0]["id"] for answer in answers]


def read_rows(file: Path) -> list[dict[str, str]]:
    with file.open(newline="") as table:
        return list(csv.DictReader(table))


PARTS = {"views": views, "myntra": myntra, "clothing": clothing}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@with_systems
def main(systems: list[System], parts: list[str]) -> None:
    for part in parts or PARTS:
        for system in systems:
            print(f"{part}, {system.name}", flush=True)
            with TemporaryDirectory() as scratch:
                PARTS[part](system, Path(scratch))


if __name__ == "__main__":
    main()
