"""What a query asks and returns: the same over the command line, HTTP and MLflow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pydantic import BaseModel

from lookalike.errors import LookalikeError
from lookalike.index.rules import ResolvedRule
from lookalike.storage.stored import Array

DEFAULT_RESULTS = 10
MAX_RESULTS = 1000
MAX_FILTERS = 50


@dataclass(frozen=True)
class Options:
    k: int = DEFAULT_RESULTS
    filters: Sequence[str] = ()
    one_per_style: bool = False
    diversity: float = 0
    include_sold_out: bool = False
    all_colours: bool = False  # This and the next are for searches by id.
    any_audience: bool = False
    rules: Sequence[ResolvedRule] = ()

    def __post_init__(self) -> None:
        if not 1 <= self.k <= MAX_RESULTS:
            raise LookalikeError(f"k must be between 1 and {MAX_RESULTS}, not {self.k}.")
        if not 0 <= self.diversity <= 1:
            raise LookalikeError(f"diversity must be between 0 and 1, not {self.diversity}.")
        if len(self.filters) > MAX_FILTERS:
            raise LookalikeError(f"A search takes at most {MAX_FILTERS} filters.")

    def unfiltered(self) -> Options:
        """For a search whose mask has the filters in it already."""
        return replace(self, filters=(), include_sold_out=True)


class Drawn(BaseModel):
    """An answer that a notebook shows as a picture, if the Python API gave it one."""

    # Not a private attribute of pydantic's, which would slow every answer of the service.
    __slots__ = ("_draw",)

    def _repr_html_(self) -> str | None:
        return getattr(self, "_draw", lambda: None)()


class Embedding(NamedTuple):
    photo: str
    embedding: Array


class Tag(Drawn):
    """`label` and `confidence` are null where the catalog had no labels to learn.

    `attributes` lacks a column that products with this label never have.
    """

    photo: str
    label: str | None
    confidence: float | None
    unsure: bool
    attributes: dict[str, str]
    confidences: dict[str, float]


class ProductTag(Tag):
    """`empty` names the learned columns that the catalog has no value in for this product."""

    id: str
    empty: list[str]


class Result(Drawn):
    """`shared` names the columns in which the product is as the query is.

    `image` is the shop's own address of the product's photo, where that is a public link.
    `rule` names the merchandiser's rule that placed it.
    """

    id: str
    score: float
    label: str | None
    attributes: dict[str, str]
    shared: list[str]
    title: str | None
    link: str | None
    thumbnail: str
    image: str | None = None
    rule: str | None = None


class Lookalikes(Tag):
    results: list[Result]


class Similar(Lookalikes):
    """The label and attributes are the catalog's own, where it has them."""

    id: str
    title: str | None


class TextResults(Drawn):
    text: str
    results: list[Result]


class Garment(Drawn):
    """`box` is left, top, right and bottom, in pixels of the upright photo."""

    box: list[int]
    label: str | None
    confidence: float
    results: list[Result]


class Outfit(Drawn):
    photo: str
    garments: list[Garment]


class Failure(BaseModel):
    photo: str
    error: str
