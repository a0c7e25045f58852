"""What turns a photo into features, by name."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Literal

import numpy as np
from PIL.Image import Image

from lookalike.config.backbones import BACKBONES, Hub
from lookalike.embedding.spec import NetworkSpec
from lookalike.photos.colours import colour_histogram
from lookalike.photos.decode import DECODER_VERSION, square
from lookalike.storage.stored import Array, Stored

TEXT_VERSION = 2  # Raise it when the same weights and words would give another vector.

# Arrays with one row a photo, by their encoder's key. Models add what several of them derive.
Features = dict[str, Array]
# One photo in each form and size that some encoder starts from.
Views = dict[tuple[str, int], Array]


class Encoder(Stored):
    """`key` stands for the weights and all preprocessing: the same key, the same features."""

    key: str
    size: int
    view: Literal["square", "colours", "thumbnail", "text"] = "square"
    spec: NetworkSpec | None = None  # Without one, the features are the view itself.
    f32: bool = False  # Whether the key stands for f32, and not for bf16.

    @property
    def aligned_width(self) -> int:
        """How many of its features can be compared with a text's. Fine-tuning leaves none."""
        preset = BACKBONES[self.spec.backbone] if self.spec and not self.spec.hidden else None
        return preset.aligned_width if isinstance(preset, Hub) else 0

    def text_tower(self) -> Encoder:
        assert self.spec
        return Encoder(key=f"text-{TEXT_VERSION}-{self.spec.weights_digest}", size=0, view="text")

    def inputs(self, photos: Sequence[Views]) -> Array:
        return np.stack([photo[self.view, self.size] for photo in photos])

    def f32_fallback(self) -> Encoder:
        """What a machine that lacks bf16 runs in place of a bf16 encoder."""
        return self.model_copy(update={"key": f"{self.key}.f32"})


class Encoders(Stored):
    by_member: dict[str, Encoder]
    champions: list[Encoder] = []
    detector: Encoder | None = None  # The catalog's photos don't go through it.

    def all(self) -> list[Encoder]:
        return distinct([*self.by_member.values(), *self.champions, COLOURS, THUMBNAILS])


COLOURS = Encoder(key=f"colours-{DECODER_VERSION}", size=64, view="colours")
# Sheets and the page show these, so that nothing after `preprocess` goes back to the source.
THUMBNAILS = Encoder(key=f"thumbnails-{DECODER_VERSION}", size=192, view="thumbnail")


def distinct(encoders: Iterable[Encoder]) -> list[Encoder]:
    return list({encoder.key: encoder for encoder in encoders}.values())


def without(encoders: Iterable[Encoder], others: Iterable[Encoder]) -> list[Encoder]:
    keys = {other.key for other in others}
    return [encoder for encoder in encoders if encoder.key not in keys]


def some_rows(features: Features, rows: Array | slice) -> Features:
    return {key: part[rows] for key, part in features.items()}


def views(image: Image, encoders: Iterable[Encoder]) -> Views:
    wanted = {(encoder.view, encoder.size) for encoder in encoders}
    return {(view, size): VIEWS[view](image, size) for view, size in wanted}


def _thumbnail(image: Image, size: int) -> Array:
    small, jpeg = image.copy(), BytesIO()
    small.thumbnail((size, size))
    small.save(jpeg, "JPEG", quality=80)
    return np.array(jpeg.getvalue())


VIEWS = {"square": square, "colours": colour_histogram, "thumbnail": _thumbnail}
