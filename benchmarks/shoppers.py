"""How well a release of myntra answers shoppers: street garments, phone photos and words.

python -m benchmarks.shoppers --data FOLDER --home HOME, where FOLDER holds myntra, street, clothing
and words, and myntra was trained in HOME. Tune with `--split validation`.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from typing import Any

import click
import numpy as np
from PIL import Image

import lookalike
from benchmarks.search import read_rows
from lookalike.evaluation.sheets import COLUMNS, RIGHT, WRONG, Tile, draw_sheet
from lookalike.photos.decode import decode

MARGIN, RECOLOURED, SHEET_ROWS, K = 0.08, 300, 10, 10
PATTERNS = {"solid": "solid", "checked": "check", "striped": "stripe", "printed": "print"}
PARTS = ("street", "phone", "words", "colours", "pattern")


@dataclass
class Bench:
    shop: lookalike.Shop
    data: Path
    split: str
    sheets: Path | None

    @cached_property
    def products(self) -> dict[str, dict[str, str]]:
        return {row["id"]: row for row in read_rows(self.data / "myntra/catalog.csv")}

    @cached_property
    def held(self) -> list[dict[str, str]]:
        is_test = self.split == "test"
        return [row for row in self.products.values() if (row["split"] == "test") == is_test]

    def street(self) -> None:
        rows = read_rows(self.data / "street/garments.csv")
        rows = [r for r in rows if r["split"] == self.split and r["family"] and r["clear"] == "yes"]
        crops = [_cut_out(self.data / "street" / row["photo"], row) for row in rows]
        self._by_family("street", crops, [row["family"] for row in rows])

    def phone(self) -> None:
        files = sorted((self.data / "clothing" / self.split).glob("*/*.jpg"))
        self._by_family("clothing", files, [file.parent.name for file in files])

    def words(self) -> None:
        scores, times, lines = defaultdict(list), [], []
        self.shop.search(text="warm up")
        for query in read_rows(self.data / "words/queries.csv"):
            relevant = {id for id, row in self.products.items() if _is_relevant(row, query)}
            started = perf_counter()
            results = self.shop.search(text=query["text"]).results
            times.append(perf_counter() - started)
            hits = sum(result.id in relevant for result in results)
            scores[query["kind"]].append(hits / min(K, len(relevant)))
            lines.append((Image.new("RGB", (9, 9), "white"), query["text"], results, relevant))
        print(f"words: {mean(s for own in scores.values() for s in own):.3f} {_means(scores)}")
        print(f"  median time: {1000 * median(times):.0f} ms")
        self._draw("words", lines)

    def colours(self) -> None:
        sizes = Counter((p["articleType"], p["baseColour"]) for p in self.products.values())
        random, scores, lines = np.random.default_rng(0), [], []
        for row in (self.held[n] for n in random.permutation(len(self.held))[:RECOLOURED]):
            kind, own = row["articleType"], row["baseColour"]
            if others := [
                c for t, c in sizes if t == kind and sizes[t, c] >= K and c not in (own, "")
            ]:
                colour, photo = random.choice(others), self.data / "myntra" / row["image"]
                results = self.shop.search(photo, text=f"in {colour.lower()}").results
                wanted = {"articleType": kind, "baseColour": colour}.items()
                right = {r.id for r in results if wanted <= self.products[r.id].items()}
                scores.append(len(right) / K)
                lines.append((photo, f"in {colour}", results, right))
        print(f"a photo and another colour: {mean(scores):.3f} of {len(scores)}")
        self._draw("colours", lines)

    def pattern(self) -> None:
        """Needs `attributes: {pattern: [solid, checked, striped, printed]}` in the config."""
        tags = {tag.id: tag.attributes for tag in self.shop.release.tag_products()}
        right = defaultdict(list)
        for row in self.held:
            named = [p for p, stem in PATTERNS.items() if stem in row["productDisplayName"].lower()]
            if row["subCategory"] == "Topwear" and len(named) == 1 and row["id"] in tags:
                right[named[0]].append(tags[row["id"]].get("pattern") == named[0])
        print(f"pattern, balanced: {mean(map(mean, right.values())):.3f} {_means(right)}")

    def _by_family(self, name: str, photos: list[Any], families: Sequence[str]) -> None:
        types = defaultdict(set)
        for row in read_rows(self.data / "street/families.csv"):
            types[row["set"], row["family"]].add(row["articleType"])
        scores, sure, lines = defaultdict(list), [], []
        for photo, family, answer in zip(photos, families, self.shop.search(photos), strict=True):
            right = {result.id for result in answer.results if result.label in types[name, family]}
            scores[family].append(len(right) / K)
            sure += [] if answer.unsure else [answer.label in types[name, family]]
            lines.append((photo, family, answer.results, right))
        print(f"{name}: {mean(map(mean, scores.values())):.3f} {_means(scores)}")
        print(f"  not unsure: {len(sure) / len(photos):.3f}; of these, right: {mean(sure):.3f}")
        self._draw(name, lines)

    def _draw(self, name: str, lines: Sequence[tuple[Any, str, Any, set[str]]]) -> None:
        if not self.sheets:
            return
        release, rows = self.shop.release, []
        for photo, caption, results, right in lines[:: max(1, len(lines) // SHEET_ROWS)]:
            query = photo if isinstance(photo, Image.Image) else Image.open(photo)
            found = [
                Tile(
                    decode(release.products.thumbnails[release.position(result.id)]),
                    (result.label, f"{result.score:.2f}"),
                    RIGHT if result.id in right else WRONG,
                )
                for result in results[: COLUMNS - 1]
            ]
            rows.append([Tile(query, (caption, "")), *found])
        draw_sheet(name, rows, self.sheets / f"{name}.jpg")


def _cut_out(photo: Path, row: dict[str, str]) -> Image.Image:
    image, box = (
        Image.open(photo),
        np.array([int(row[s]) for s in ("left", "top", "right", "bottom")]),
    )
    margin = MARGIN * max(box[2:] - box[:2]) * np.array([-1, -1, 1, 1])
    return image.crop(tuple((box + margin).clip(0, image.size * 2)))


def _is_relevant(product: dict[str, str], query: dict[str, str]) -> bool:
    columns = [column for column in ("articleType", "baseColour", "gender") if query[column]]
    has_values = all(product[column] in query[column].split("|") for column in columns)
    return has_values and bool(re.search(query["title"], product["productDisplayName"].lower()))


def _means(scores: dict[str, Any]) -> str:
    return f"({', '.join(f'{name} {mean(own):.2f}' for name, own in sorted(scores.items()))})"


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--home", required=True, type=click.Path(exists=True))
@click.option("--split", default="test", type=click.Choice(["validation", "test"]))
@click.option(
    "--sheets", type=click.Path(exists=True, path_type=Path), help="Where to draw results."
)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(data: Path, home: str, split: str, sheets: Path | None, parts: Iterable[str]) -> None:
    os.environ["LOOKALIKE_HOME"] = home
    bench = Bench(lookalike.load(), data, split, sheets)
    for part in parts or PARTS:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
