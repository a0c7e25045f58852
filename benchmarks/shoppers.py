"""How well myntra's service answers shoppers: street garments, phone photos and words.

python -m benchmarks.shoppers --data FOLDER, where FOLDER holds myntra, street, clothing and words.
Tune with `--split validation`.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from statistics import mean
from typing import Any

import click
import numpy as np
from PIL import Image

import lookalike
from benchmarks.clients import answers, search
from benchmarks.search import read_rows
from benchmarks.systems import System, with_systems
from lookalike.evaluation.sheets import COLUMNS, RIGHT, WRONG, Tile, draw_sheet
from lookalike.photos.decode import decode

MARGIN, RECOLOURED, SHEET_ROWS, K = 0.08, 300, 10, 10
PATTERNS = {"solid": "solid", "checked": "check", "striped": "stripe", "printed": "print"}
PARTS = ("street", "phone", "words", "colours")


@dataclass
class Bench:
    system: System
    address: str
    split: str
    sheets: Path | None

    def __post_init__(self) -> None:
        self.data = self.system.data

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
        self._by_family(
            "clothing", [file.read_bytes() for file in files], [file.parent.name for file in files]
        )

    def words(self) -> None:
        queries, scores, lines = read_rows(self.data / "words/queries.csv"), defaultdict(list), []
        found = answers(self.address, [search(text=query["text"]) for query in queries])
        for query, answer in zip(queries, found, strict=True):
            relevant = {id for id, row in self.products.items() if _is_relevant(row, query)}
            hits = sum(result.id in relevant for result in answer.results)
            scores[query["kind"]].append(hits / min(K, len(relevant)))
            lines.append((None, query["text"], answer.results, relevant))
        print(f"words: {mean(s for own in scores.values() for s in own):.3f} {_means(scores)}")
        self._draw("words", lines)

    def colours(self) -> None:
        sizes = Counter((p["articleType"], p["baseColour"]) for p in self.products.values())
        random, asked, scores, lines = np.random.default_rng(0), [], [], []
        for row in (self.held[n] for n in random.permutation(len(self.held))[:RECOLOURED]):
            kind, own = row["articleType"], row["baseColour"]
            if others := [
                c for t, c in sizes if t == kind and sizes[t, c] >= K and c not in (own, "")
            ]:
                asked.append((self._photo(row["id"]).read_bytes(), kind, random.choice(others)))
        requests = [search(photo, f"in {colour.lower()}") for photo, _, colour in asked]
        for (photo, kind, colour), answer in zip(
            asked, answers(self.address, requests), strict=True
        ):
            wanted = {"articleType": kind, "baseColour": colour}.items()
            right = {r.id for r in answer.results if wanted <= self.products[r.id].items()}
            scores.append(len(right) / K)
            lines.append((photo, f"in {colour}", answer.results, right))
        print(f"a photo and another colour: {mean(scores):.3f} of {len(scores)}")
        self._draw("colours", lines)

    def pattern(self) -> None:
        """Needs `attributes: {pattern: [solid, checked, striped, printed]}` in the config."""
        os.environ["LOOKALIKE_HOME"] = str(self.system.home("myntra"))
        tags = {tag.id: tag.attributes for tag in lookalike.load().release.tag_products()}
        right = defaultdict(list)
        for row in self.held:
            named = [p for p, stem in PATTERNS.items() if stem in row["productDisplayName"].lower()]
            if row["subCategory"] == "Topwear" and len(named) == 1 and row["id"] in tags:
                right[named[0]].append(tags[row["id"]].get("pattern") == named[0])
        print(f"pattern, balanced: {mean(map(mean, right.values())):.3f} {_means(right)}")

    def _by_family(self, name: str, photos: list[bytes], families: Sequence[str]) -> None:
        types = defaultdict(set)
        for row in read_rows(self.data / "street/families.csv"):
            types[row["set"], row["family"]].add(row["articleType"])
        scores, sure, lines = defaultdict(list), [], []
        found = answers(self.address, list(map(search, photos)))
        for photo, family, answer in zip(photos, families, found, strict=True):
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
        rows = []
        for photo, caption, results, right in lines[:: max(1, len(lines) // SHEET_ROWS)]:
            query = decode(photo) if photo else Image.new("RGB", (9, 9), "white")
            found = [
                Tile(
                    decode(self._photo(result.id).read_bytes()),
                    (self.products[result.id]["articleType"], ""),
                    RIGHT if result.id in right else WRONG,
                )
                for result in results[: COLUMNS - 1]
            ]
            rows.append([Tile(query, (caption, "")), *found])
        draw_sheet(name, rows, self.sheets / f"{name}-{self.system.name}.jpg")

    def _photo(self, id: str) -> Path:
        return self.data / "myntra" / self.products[id]["image"]


def _cut_out(photo: Path, row: dict[str, str]) -> bytes:
    image, box = (
        Image.open(photo),
        np.array([int(row[s]) for s in ("left", "top", "right", "bottom")]),
    )
    margin = MARGIN * max(box[2:] - box[:2]) * np.array([-1, -1, 1, 1])
    image.crop(tuple((box + margin).clip(0, image.size * 2))).save(png := BytesIO(), "PNG")
    return png.getvalue()


def _is_relevant(product: dict[str, str], query: dict[str, str]) -> bool:
    columns = [column for column in ("articleType", "baseColour", "gender") if query[column]]
    has_values = all(product[column] in query[column].split("|") for column in columns)
    return has_values and bool(re.search(query["title"], product["productDisplayName"].lower()))


def _means(scores: dict[str, Any]) -> str:
    return f"({', '.join(f'{name} {mean(own):.2f}' for name, own in sorted(scores.items()))})"


@click.command(help=__doc__)
@click.option("--split", default="test", type=click.Choice(["validation", "test"]))
@click.option(
    "--sheets", type=click.Path(exists=True, path_type=Path), help="Where to draw results."
)
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS, "pattern"]))
@with_systems
def main(systems: list[System], split: str, sheets: Path | None, parts: Iterable[str]) -> None:
    for system in systems:
        print(system.name, flush=True)
        with system.serving("myntra") as address:
            bench = Bench(system, address, split, sheets)
            for part in parts or PARTS:
                getattr(bench, part)()


if __name__ == "__main__":
    main()
