"""One member's settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from lookalike.config.backbones import BACKBONES, Hub, Scratch
from lookalike.config.networks import (
    AugmentationConfig,
    CnnConfig,
    DenseConfig,
    TrainingConfig,
    VitConfig,
)
from lookalike.config.settings import Name, Settings
from lookalike.errors import suggest


def _known_backbone(name: str) -> str:
    if name not in BACKBONES:
        raise ValueError(f"no backbone is called {name!r}. {suggest(name, BACKBONES)}")
    return name


class WarmStartConfig(Settings):
    """A member of a registered release: the champion, unless a version is given."""

    model: Name
    member: Name
    version: int | None = None


class MemberConfig(Settings):
    name: Name
    backbone: Annotated[str, AfterValidator(_known_backbone)]
    weights: str | None = None
    start_from: WarmStartConfig | None = None
    size: int = Field(224, ge=28, le=518)
    cnn: CnnConfig = CnnConfig()
    vit: VitConfig = VitConfig()
    unfreeze: NonNegativeInt | Literal["all"] = 0
    augmentation: AugmentationConfig | None = None
    mirror: bool = False
    layout: bool = False
    int8: bool = False
    head: Literal["kernel", "logistic", "dense", "none"] = "kernel"
    dense: DenseConfig = DenseConfig()
    training: TrainingConfig = TrainingConfig()
    trials: NonNegativeInt = 8
    cross_validate: bool = True

    @property
    def trains_on_pixels(self) -> bool:
        """Otherwise only a head is trained, on cached features."""
        return bool(self.unfreeze or self.augmentation or self.start_from)

    @property
    def is_aligned(self) -> bool:
        """Whether its features can be compared with words."""
        preset = BACKBONES[self.backbone]
        return isinstance(preset, Hub) and bool(preset.aligned_width) and not self.trains_on_pixels

    @model_validator(mode="before")
    @classmethod
    def _defaults_that_suit(cls, given: Any) -> Any:
        """What is costly to train is by default neither tuned nor cross-validated."""
        if not isinstance(given, dict):
            return given
        backbone = given.get("backbone")
        known = isinstance(backbone, str) and backbone in BACKBONES
        suited: dict[str, Any] = {"name": backbone if known else "member"}
        if known and isinstance(BACKBONES[given["backbone"]], Scratch):
            suited |= {"unfreeze": "all", "size": 72}
            layout = given.get(given["backbone"])
            pooled = isinstance(layout, dict) and any(map(layout.get, ("residual", "class_token")))
            if not pooled:  # A flattened map is too wide to cache and index.
                suited["dense"] = {"widths": [256]}
        on_pixels = any(map((suited | given).get, ("unfreeze", "augmentation", "start_from")))
        if on_pixels or "dense" in given or given.get("head") == "dense":
            suited |= {"head": "dense", "trials": 0, "cross_validate": not on_pixels}
        return suited | given

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        scratch = isinstance(BACKBONES[self.backbone], Scratch)
        if self.trains_on_pixels and self.head != "dense":
            raise ValueError("a member that trains on pixels has a `dense` head")
        if scratch and self.weights:
            raise ValueError(f"a {self.backbone} has no pretrained `weights`: see `start_from`")
        if scratch and self.unfreeze != "all" and not self.start_from:
            raise ValueError("random weights can't be frozen: `unfreeze` needs `start_from` here")
        if self.backbone == "vit" and self.size % self.vit.patch:
            raise ValueError(f"size {self.size} isn't a multiple of the patch, {self.vit.patch}")
        for key, user in (("cnn", self.backbone), ("vit", self.backbone), ("dense", self.head)):
            if key != user and getattr(self, key) != MemberConfig.model_fields[key].default:
                raise ValueError(f"`{key}` would have no effect on {user}")
        for key in ("layout", "int8"):
            suited = [n for n, b in BACKBONES.items() if isinstance(b, Hub) and b.offers == key]
            if getattr(self, key) and self.backbone not in suited:
                raise ValueError(f"`{key}` is for {', '.join(suited)}")
        if self.int8 and self.mirror:
            raise ValueError("`int8` and `mirror` can't be used together")
        if self.head != "dense" and self.training != TrainingConfig():
            raise ValueError(f"`training` would have no effect on the head {self.head}")
        return self
