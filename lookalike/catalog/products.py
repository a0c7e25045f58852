"""What a catalog is made of."""

from dataclasses import dataclass, field
from typing import Self

from lookalike.catalog.cells import normalized_values
from lookalike.catalog.names import Split
from lookalike.storage.fingerprints import hash64

# Where the label is one column among the attributes, it goes by a name that none of them has.
LABEL = ""
# What a reviewer may settle beside the columns: a style, and that two products are no copies.
STYLE, DIFFERS_FROM = "(style)", "(differs from)"
PRIVATE_COLUMN, KEPT_PHOTO = "private column", "unreachable photo"


@dataclass(frozen=True, slots=True)
class Row:
    """One photo as a source lists it, before any check."""

    where: str
    id: str
    photo: str
    label: str | None = None
    split: Split | None = None
    style: str | None = None
    title: str | None = None
    link: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    in_stock: bool = True
    skus: tuple[str, ...] = ()
    reviewed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str
    problem: str
    where: str
    left_out: bool = False
    id: str | None = None

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}"


@dataclass(frozen=True, slots=True)
class Photo:
    source: str
    digest: str
    copy_of: str | None = None  # The digest of another photo that this is nearly the same as.
    width: int = 0
    height: int = 0

    @property
    def key(self) -> int:
        return hash64(self.digest)

    @property
    def duplicate_group(self) -> str:
        """The same for all copies of one photo."""
        return self.copy_of or self.digest

    @property
    def group_key(self) -> int:
        return hash64(self.duplicate_group)


@dataclass(frozen=True, slots=True)
class Product:
    id: str
    photos: tuple[Photo, ...]
    label: str | None = None
    split: Split | None = None
    style: str | None = None
    title: str | None = None
    link: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    where: str = field(default="", compare=False)
    fold: int = 0
    in_stock: bool = True
    skus: tuple[str, ...] = ()  # What the shop calls its variants. Answers don't show them.
    reviewed: tuple[str, ...] = ()  # The columns that a person has corrected or confirmed.
    image: str | None = None  # The first photo's address, if it is a public link.

    @classmethod
    def of(cls, row: Row, photo: Photo) -> Self:
        described = (row.label, row.split, row.style, row.title, row.link, row.attributes)
        return cls(
            row.id,
            (photo,),
            *described,
            row.where,
            in_stock=row.in_stock,
            skus=row.skus,
            reviewed=row.reviewed,
        )

    @property
    def digests(self) -> list[str]:
        return [photo.digest for photo in self.photos]

    @property
    def cells(self) -> dict[str, str]:
        named = {"label": self.label, "title": self.title, "link": self.link}
        return {name: cell for name, cell in named.items() if cell} | self.attributes

    def value_of(self, column: str) -> str | None:
        return self.label if column == LABEL else self.attributes.get(column)

    def values_of(self, column: str) -> frozenset[str]:
        """Normalized. A cell may have several, or none."""
        return normalized_values(self.value_of(column) or "")
