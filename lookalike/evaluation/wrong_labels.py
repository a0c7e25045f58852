"""Products whose label is probably wrong, going by models that never saw them."""

from pathlib import Path

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.embedding.cache import FeatureCache
from lookalike.evaluation.sheets import Tile, draw_sheet, in_rows, pictures
from lookalike.models.member import HeldOut
from lookalike.storage.spreadsheet import write_csv

COLUMNS = ["id", "title", "where", "label", "suggested", "confidence"]
MIN_CONFIDENCE = 0.8
SHOWN = 48


def report_wrong_labels(
    held_out: HeldOut, catalog: Catalog, cache: FeatureCache, folder: Path
) -> int:
    """A product is judged by all its photos together: a close-up of a button says little."""
    examples = catalog.training()
    ids = [examples.products[row].id for row in held_out.rows]
    _, firsts, owners = np.unique(ids, return_index=True, return_inverse=True)
    probabilities = np.zeros((len(firsts), len(catalog.classes)))
    np.add.at(probabilities, owners, held_out.probabilities)
    probabilities /= np.bincount(owners)[:, None]

    rows, predicted, confidence = (
        held_out.rows[firsts],
        probabilities.argmax(1),
        probabilities.max(1),
    )
    doubted = np.flatnonzero((predicted != examples.labels[rows]) & (confidence >= MIN_CONFIDENCE))
    doubted = doubted[np.argsort(-confidence[doubted])]
    products = [examples.products[row] for row in rows[doubted]]
    table = [
        dict(
            zip(
                COLUMNS,
                (p.id, p.title, p.where, p.label, catalog.classes[prediction], round(sure, 3)),
                strict=True,
            )
        )
        for p, prediction, sure in zip(
            products, predicted[doubted], confidence[doubted], strict=True
        )
    ]
    write_csv(folder / "wrong_labels.csv", COLUMNS, table)
    images = pictures([product.photos[0] for product in products[:SHOWN]], cache)
    tiles = [
        Tile(image, (f"{row['label']}: {row['id']}", f"{row['confidence']:.0%} {row['suggested']}"))
        for image, row in zip(images, table, strict=False)
    ]
    heading = f"The {len(tiles)} likeliest of {len(table)} labels that look wrong"
    draw_sheet(heading, in_rows(tiles), folder / "wrong_labels.jpg")
    return len(table)
