"""The shapes of the networks that we train, and how they are trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from lookalike.config.settings import Settings

Rate = Annotated[float, Field(ge=0, lt=1)]


def _require_layers_for(dropout: list[float], layers: list[int]) -> None:
    if len(dropout) > len(layers):
        raise ValueError(f"{len(dropout)} dropout rates for {len(layers)} layers")


class DenseConfig(Settings):
    """The hidden layers under the softmax. `dropout` has a rate for each of the first ones."""

    widths: list[PositiveInt] = []
    dropout: list[Rate] = []
    batch_norm: bool = False
    l2: float = Field(0, ge=0)

    @model_validator(mode="after")
    def _dropout_fits(self) -> Self:
        _require_layers_for(self.dropout, self.widths)
        return self


class CnnConfig(Settings):
    filters: list[PositiveInt] = Field([64, 128, 256], min_length=1)
    dropout: list[Rate] = []
    batch_norm: bool = False
    residual: bool = False
    first_stride: PositiveInt = 1
    grey: bool = False

    @model_validator(mode="after")
    def _dropout_fits(self) -> Self:
        _require_layers_for(self.dropout, self.filters)
        return self


class VitConfig(Settings):
    patch: PositiveInt = 6
    width: PositiveInt = 64
    blocks: PositiveInt = 8
    heads: PositiveInt = 4
    head_width: PositiveInt = 16
    mlp_width: PositiveInt = 128
    dropout: Rate = 0.1
    class_token: bool = False


class AugmentationConfig(Settings):
    """The most that a photo is changed: degrees, and fractions of its side."""

    rotation: float = Field(0, ge=0, le=180)
    shift: Rate = 0
    zoom: Rate = 0
    cutout: Rate = 0
    flip: bool = False


class TrainingConfig(Settings):
    epochs: PositiveInt = 30
    patience: PositiveInt | None = 5
    batch: int = Field(64, ge=2)
    learning_rate: float = Field(1e-3, gt=0)
    pretrained_rate: float = Field(0.05, gt=0)
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: float = Field(0, ge=0)
    label_smoothing: Rate = 0
