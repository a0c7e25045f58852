"""Fashion-MNIST's four idx files, with their official split. The bundled sample is cut alike."""

from pathlib import Path

from lookalike.catalog.names import Split
from lookalike.catalog.products import Row
from lookalike.errors import LookalikeError
from lookalike.photos.idx import read_array

SAMPLE_FOLDER = Path(__file__).with_name("sample")
PREFIXES: dict[Split, str] = {"train": "train", "test": "t10k"}
CLASSES = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)


def holds_idx_files(folder: Path) -> bool:
    return any(folder.glob("train-images?idx3-ubyte*"))


def read_fashion_mnist(folder: Path) -> list[Row]:
    rows = []
    for split, prefix in PREFIXES.items():
        images = _find(folder, f"{prefix}-images?idx3-ubyte")
        labels = read_array(_find(folder, f"{prefix}-labels?idx1-ubyte"))
        if len(labels) != len(read_array(images)) or labels.max() >= len(CLASSES):
            raise LookalikeError(f"The labels beside {images} aren't Fashion-MNIST's for it.")
        rows += [
            Row(f"{images.name}#{n}", f"{split}-{n}", f"{images}#{n}", CLASSES[label], split)
            for n, label in enumerate(labels)
        ]
    return rows


def _find(folder: Path, pattern: str) -> Path:
    for file in [*folder.glob(pattern), *folder.glob(f"{pattern}.gz")]:
        return file
    raise LookalikeError(f"{folder} lacks Fashion-MNIST's {pattern.replace('?', '-')}.gz.")
