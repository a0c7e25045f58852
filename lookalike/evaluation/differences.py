"""Sheets of the queries on which one system gained and lost most against another."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.evaluation.judgments import JudgedQuery, Judgments
from lookalike.evaluation.retrieval import Scored, as_query, first_id
from lookalike.evaluation.sheets import COLUMNS, NEUTRAL, RIGHT, Tile, draw_sheet
from lookalike.index.product_table import ProductTable
from lookalike.photos.decode import decode

SHOWN, MEASURE = 6, "ndcg@10"


def draw_differences(
    ours: Scored,
    theirs: Scored,
    judgments: Judgments,
    address: str,
    tables: Sequence[ProductTable],
    stem: Path,
) -> None:
    """Into STEM-gained.jpg and STEM-lost.jpg. Relevant products have green captions."""

    def picture(id: str) -> Image.Image:
        for table in tables:
            if (product := table.position(first_id(id, table))) is not None:
                return decode(table.thumbnails[product])
        return Image.new("RGB", (1, 1), "white")

    def row(query: JudgedQuery, number: int, system: Scored) -> list[Tile]:
        asked = as_query(query, address).image() if query.photo else picture(query.id)
        score = f"{system.values[MEASURE][number]:.2f} {system.system}"
        grades = {
            id: judgments[query].get(id, 0) for id in system.rankings.get(query, ())[: COLUMNS - 1]
        }
        return [
            Tile(asked, (query.text or str(query), score)),
            *(
                Tile(picture(id), (id, f"relevance {grade:g}"), RIGHT if grade else NEUTRAL)
                for id, grade in grades.items()
            ),
        ]

    queries = list(judgments)
    for verb, sign in (("gained", 1), ("lost", -1)):
        gains = sign * (ours.values[MEASURE] - theirs.values[MEASURE])
        most = [n for n in np.argsort(-gains, kind="stable")[:SHOWN] if gains[n] > 0]
        rows = [row(queries[n], n, system) for n in most for system in (ours, theirs)]
        heading = f"Where {ours.system} {verb} most against {theirs.system}, by nDCG@10"
        draw_sheet(heading, rows, stem.with_name(f"{stem.name}-{verb}.jpg"))
