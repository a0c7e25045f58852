"""Where the catalog is, and how to read and split it."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from lookalike.config.settings import PublicAddress, Settings

SAMPLE, DEMO_SAMPLE, PHOTO_SAMPLE = "sample:fashion-mnist", "sample:clothing-250", "sample:clothing"
SAMPLES = SAMPLE, DEMO_SAMPLE, PHOTO_SAMPLE

Values = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class Columns(Settings):
    """A table's names for the columns that mean something to us, where they aren't these."""

    id: str | None = None
    image: Values = []
    label: str | None = None
    split: str | None = None
    style: str | None = None
    title: str | None = None
    link: str | None = None
    stock: str | None = None


class FetchConfig(Settings):
    connections: int = Field(16, ge=1, le=128)
    timeout: PositiveFloat = 20
    retries: int = Field(3, ge=0, le=10)
    requests_per_second: PositiveInt = 100
    headers: dict[str, dict[str, str]] = {}  # By host, since a table may link to anyone's.
    s3_endpoint: str | None = None
    s3_anonymous: bool = False


class CatalogConfig(Settings):
    source: str = SAMPLE
    columns: Columns = Columns()
    levels: Values = []
    image_root: str | None = None
    corrections: PublicAddress | None = None
    shop_url: str | None = Field(None, pattern=r"(?i)^https?://[^/@?#\s]+(/[^?#\s]*)?$")
    fetch: FetchConfig = FetchConfig()
    keep: dict[str, Values] = {}
    drop: dict[str, Values] = {}
    show: Values = []
    hide: Values = []
    merge_labels: dict[str, Values] = {}
    ignore_labels: Values = []
    min_class_size: int = Field(2, ge=2)
    max_left_out: float = Field(0.2, ge=0, le=1)
    test_share: float = Field(0.2, gt=0, lt=1)
    validation_share: float = Field(0.1, gt=0, le=0.5)
    folds: int = Field(5, ge=2, le=10)
    _learned: tuple[str, ...] = ()

    @property
    def learned(self) -> tuple[str, ...]:
        """Columns that are shown, where a table has them, because models learn them."""
        return self._learned

    def learning(self, columns: Iterable[str]) -> Self:
        copy = self.model_copy()
        copy._learned = tuple(columns)
        return copy
