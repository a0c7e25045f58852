"""When to retrain, what may be promoted, what is kept, and how work is spread."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lookalike.config.settings import PublicAddress, Settings

Fraction = Annotated[float, Field(ge=0, le=1)]


class RefreshConfig(Settings):
    new_labels: PositiveFloat = 0.1
    new_photos: PositiveFloat = 0.5
    new_class_size: PositiveInt = 5
    accuracy_drop: Fraction = 0.02
    false_alarms: float = Field(0.01, gt=0, lt=1)
    reports: Literal["alarms", "always"] = "alarms"
    unreachable_runs: PositiveInt = 3


class GateConfig(Settings):
    margin: Fraction = 0.01
    attribute_margin: Fraction = 0.03
    class_margin: Fraction = 0.15
    confidence_margin: Fraction = 0.1
    search_margin: Fraction = 0.03
    max_shrink: Fraction = 0.3
    max_contradicted: Fraction = 0.1
    judgments: PublicAddress | None = None
    judgments_margin: Fraction = 0.01


class KeepConfig(Settings):
    champions: int = Field(5, ge=2)
    others: PositiveInt = 2
    report_days: NonNegativeFloat = 90
    cache_days: NonNegativeFloat = 7


class Resources(Settings):
    cpu: PositiveFloat | None = None
    memory: str | None = Field(None, pattern=r"^\d+(MB|GB|MiB|GiB)$")
    gpu: NonNegativeInt = 0


class ScaleConfig(Settings):
    sample: int = Field(100_000, ge=100)
    shards: int = Field(1, ge=1, le=500)
    retries: int = Field(2, ge=0, le=10)
    stall_minutes: Annotated[float, Field(gt=0, le=525_600)] | None = 30
    embedding: Resources = Resources()
    members: Resources = Resources()
    others: Resources = Resources()
