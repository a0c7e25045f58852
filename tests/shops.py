"""Small catalogs, made up for the tests."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw

from lookalike.catalog.reader import read_catalog, require_usable
from lookalike.config import CatalogConfig

LOOKS = {"hat": (210, 40, 40), "shirt": (40, 170, 60), "shoe": (40, 60, 210)}


def photo(label="hat", seed=0):
    """A shape whose form and colour give its label, placed by the seed on a noisy ground."""
    random = np.random.default_rng([seed, *label.encode()])
    image = Image.fromarray(random.integers(215, 255, (64, 48, 3), np.uint8))
    left, top = random.integers(2, 16, 2).tolist()
    box, pen = (left, top, left + 30, top + 40), ImageDraw.Draw(image)
    draw = pen.ellipse if label == "hat" else pen.rectangle
    draw(box, LOOKS.get(label, (30, 30, 30)))
    # A mark of its own, or two shapes in one place would be copies of one photo.
    pen.point(random.integers(0, 48, (12, 2)).ravel().tolist(), "black")
    return image


def encoded(image, kind="PNG", **options):
    content = BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def write_folders(root, sizes):
    for folder, count in sizes.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            seed = number + 1000 * len(folder)
            photo(folder.rpartition("/")[2], seed).save(root / folder / f"{number}.png")
    return root


def write_table(root, sizes):
    """Ids are LABEL-NUMBER, and every fourth product is on the test split."""
    write_folders(root, sizes)
    lines = ["id,image,label,title,split"] + [
        f"{label}-{n},{label}/{n}.png,{label},A {label},{'test' if n % 4 == 3 else 'train'}"
        for label, count in sizes.items()
        for n in range(count)
    ]
    (root / "catalog.csv").write_text("\n".join(lines) + "\n")
    return root / "catalog.csv"


def read(source, **settings):
    config = CatalogConfig(source=str(source), **settings)
    require_usable(catalog := read_catalog(config), config)
    return catalog
