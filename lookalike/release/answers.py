"""What a query returns: the same over the command line, HTTP and MLflow."""

from pydantic import BaseModel

DEFAULT_RESULTS = 10
MAX_RESULTS = 1000


class Tag(BaseModel):
    """`label` and `confidence` are null where the catalog had no labels to learn."""

    photo: str
    label: str | None
    confidence: float | None
    unsure: bool
    attributes: dict[str, str] = {}


class Result(BaseModel):
    id: str
    score: float
    label: str | None
    title: str | None
    attributes: dict[str, str]


class Lookalikes(Tag):
    results: list[Result]


class Failure(BaseModel):
    photo: str
    error: str
