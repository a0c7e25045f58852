"""The one typed configuration, read from `parameters.config` of a ZenML run configuration."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from lookalike.backbones.presets import BACKBONES
from lookalike.errors import LookalikeError, suggest

SAMPLE = "sample:fashion-mnist"


def _known_backbone(name: str) -> str:
    if name not in BACKBONES:
        raise ValueError(f"no backbone is called {name!r}. {suggest(name, BACKBONES)}")
    return name


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=64)]
Share = Annotated[float, Field(gt=0, lt=1)]
Values = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Columns(Settings):
    """A table's names for the columns that mean something to us, where they aren't these."""

    id: str | None = None
    image: str | None = None
    label: str | None = None
    split: str | None = None
    style: str | None = None


class CatalogConfig(Settings):
    source: str = SAMPLE
    columns: Columns = Columns()
    keep: dict[str, Values] = {}
    drop: dict[str, Values] = {}
    merge_labels: dict[str, Values] = {}
    ignore_labels: Values = []
    min_class_size: int = Field(2, ge=2)
    max_left_out: float = Field(0.2, ge=0, le=1)
    test_share: Share = 0.2
    validation_share: float = Field(0.1, gt=0, le=0.5)
    folds: int = Field(5, ge=2, le=20)


class MemberConfig(Settings):
    name: Name
    backbone: Annotated[str, AfterValidator(_known_backbone)]
    weights: str | None = None
    size: int = Field(224, ge=28, le=518)
    head: Literal["kernel", "logistic"] = "kernel"
    trials: int = Field(8, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _named_after_backbone(cls, given: Any) -> Any:
        return {"name": given.get("backbone", "member"), **given} if type(given) is dict else given


class EnsembleConfig(Settings):
    candidates: list[Literal["members", "average", "stacker"]] = Field(
        ["members", "average", "stacker"], min_length=1
    )
    unsure_below: float = Field(0.6, ge=0, le=1)


class Config(Settings):
    name: Name = "lookalike"
    seed: int = Field(0, ge=0, lt=2**31)
    catalog: CatalogConfig = CatalogConfig()
    members: list[MemberConfig] = Field(min_length=1)
    ensemble: EnsembleConfig = EnsembleConfig()

    @model_validator(mode="after")
    def _members_differ(self) -> Self:
        names = [member.name for member in self.members]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two members are called {repeated!r}: give each its own `name`")
        return self


def parse_config(given: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise config_error(error) from None


def config_error(error: ValidationError) -> LookalikeError:
    """One line for each mistake, by its dotted key."""
    lines = ["The configuration has mistakes:"]
    for mistake in error.errors():
        key = ".".join(map(str, mistake["loc"])) or "config"
        unknown = mistake["type"] == "extra_forbidden"
        reason = "unknown key" if unknown else mistake["msg"].removeprefix("Value error, ")
        lines.append(f"  {key}: {reason}")
    return LookalikeError("\n".join(lines))
