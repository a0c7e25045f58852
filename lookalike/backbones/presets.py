"""The pretrained backbones. A new one is an entry here."""

from dataclasses import dataclass
from typing import Literal

Channels = tuple[float, float, float]


@dataclass(frozen=True)
class Scaling:
    """What a network expects of pixels in 0..255: (pixels - mean) / spread."""

    mean: Channels
    spread: Channels


IMAGENET = Scaling((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))


@dataclass(frozen=True)
class Preset:
    repository: str
    revision: str  # Pinned, so that a name means the same weights next year, and offline.
    scaling: Scaling = IMAGENET
    output: Literal["map", "tokens"] = "map"


BACKBONES = {
    "dinov2-small": Preset(
        "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", output="tokens"
    ),
    "mobilenet-v3": Preset(
        "timm/mobilenetv3_large_100.ra_in1k", "96f46a1c52932f27492dff66c72378eb99b443a7"
    ),
}
