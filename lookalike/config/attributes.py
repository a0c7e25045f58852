"""Which attributes to tag: columns to learn, and others to tell from their values' names."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from lookalike.config.catalog import Values
from lookalike.config.settings import Settings


def _distinct(values: list[str]) -> list[str]:
    names = {value.strip().casefold() for value in values} - {""}
    if len(names) < max(len(values), 2):
        raise ValueError("give two values or more, each with a name of its own")
    return [value.strip() for value in values]


class ZeroShotConfig(Settings):
    """Without `classes`, it is for every product."""

    values: Annotated[list[str], Field(max_length=500), AfterValidator(_distinct)]
    classes: Values = []

    @model_validator(mode="before")
    @classmethod
    def _values_alone(cls, given: Any) -> Any:
        return {"values": given} if isinstance(given, list) else given


def _as_mapping(given: Any) -> Any:
    """A list of names stays one. In a mapping, a column to learn has no value."""
    if not isinstance(given, list | dict):
        return [given]
    if isinstance(given, dict) or not any(isinstance(item, dict) for item in given):
        return given
    items = (item if isinstance(item, dict) else {item: None} for item in given)
    return {name: own for item in items for name, own in item.items()}


Attributes = Annotated[
    Annotated[list[str], Tag("columns")]
    | Annotated[dict[str, ZeroShotConfig | None], Tag("named")],
    Discriminator(lambda given: "named" if isinstance(given, dict) else "columns"),
    BeforeValidator(_as_mapping),
]
