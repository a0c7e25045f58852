"""The backbones. A new pretrained one is an entry here."""

from dataclasses import dataclass
from typing import Literal

Channels = tuple[float, float, float]


@dataclass(frozen=True)
class Scaling:
    """What a network expects of pixels in 0..255: (pixels - mean) / spread, in RGB or BGR."""

    mean: Channels
    spread: Channels
    bgr: bool = False


IMAGENET = Scaling((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))
CAFFE = Scaling((103.939, 116.779, 123.68), (1, 1, 1), bgr=True)
AROUND_ZERO = Scaling((127.5, 127.5, 127.5), (127.5, 127.5, 127.5))
UP_TO_ONE = Scaling((0, 0, 0), (255, 255, 255))


@dataclass(frozen=True)
class Hub:
    """From Hugging Face. The first `aligned_width` features can be compared with a text's."""

    repository: str
    revision: str  # Pinned, so that a name means the same weights next year, and offline.
    offers: Literal["int8", "layout"] | None = None  # A member's key that only some suit.
    scaling: Scaling = IMAGENET
    aligned_width: int = 0


@dataclass(frozen=True)
class Application:
    """From `keras.applications`."""

    constructor: str
    scaling: Scaling


@dataclass(frozen=True)
class Scratch:
    """Defined in scratch.py, and trained from random weights."""

    scaling: Scaling = UP_TO_ONE


DETECTOR = Hub("google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72")

BACKBONES: dict[str, Hub | Application | Scratch] = {
    "siglip2-base": Hub(
        "google/siglip2-base-patch16-224",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "int8",
        AROUND_ZERO,
        aligned_width=768,
    ),
    "dinov2-small": Hub(
        "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "int8"
    ),
    "dinov2-base": Hub("facebook/dinov2-base", "f9e44c814b77203eaa57a6bdbbd535f21ede1415", "int8"),
    "dinov2-large": Hub("facebook/dinov2-large", "main", "int8"),
    "mobilenet-v3": Hub(
        "timm/mobilenetv3_large_100.ra_in1k", "96f46a1c52932f27492dff66c72378eb99b443a7", "layout"
    ),
    "densenet121": Hub("timm/densenet121.ra_in1k", "92007b6200e0b4a4fe68cb4e3947022a928aaaae"),
    "densenet201": Hub("timm/densenet201.tv_in1k", "8d2e0f14ef7363343a1a15d6535db01e161ab3a9"),
    "resnet50": Hub("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef"),
    "vgg16": Hub("timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"),
    "vgg19": Application("VGG19", CAFFE),
    "xception": Application("Xception", AROUND_ZERO),
    "mobilenet-v1": Application("MobileNet", AROUND_ZERO),
    "inception-v3": Application("InceptionV3", AROUND_ZERO),
    "cnn": Scratch(),
    "vit": Scratch(),
}
