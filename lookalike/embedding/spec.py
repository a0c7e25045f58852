"""All that it takes to build a network in Keras again, as a release keeps it."""

from lookalike.storage.stored import Stored


class DenseSpec(Stored):
    widths: list[int] = []
    dropout: list[float] = []
    batch_norm: bool = False
    l2: float = 0


class CnnSpec(Stored):
    filters: list[int]
    dropout: list[float]
    batch_norm: bool
    residual: bool
    first_stride: int
    grey: bool


class VitSpec(Stored):
    patch: int
    width: int
    blocks: int
    heads: int
    head_width: int
    mlp_width: int
    dropout: float
    class_token: bool


class NetworkSpec(Stored):
    """The network takes (pixels - mean) / spread. `weights` is a path, if the user gave one."""

    name: str
    backbone: str
    size: int
    weights: str | None
    weights_digest: str
    mean: list[float]
    spread: list[float]
    bgr: bool
    mirror: bool
    layout: bool
    int8: bool
    cnn: CnnSpec | None = None
    vit: VitSpec | None = None
    hidden: DenseSpec | None = None  # None where the head was fitted on cached features.
