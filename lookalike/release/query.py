"""What is asked about."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from io import BytesIO
from os import PathLike, fspath

from PIL import Image, ImageOps

from lookalike.catalog.sources.disk import as_text, read_photo
from lookalike.errors import LookalikeError
from lookalike.photos.box import Box
from lookalike.photos.budget import UNLIMITED, PixelBudget

AnyPhoto = str | PathLike[str] | bytes | Image.Image
MAX_TEXT_CHARACTERS = 1000


@dataclass(frozen=True)
class Query:
    """A photo or a product's id, with or without words; or words alone.

    A photo is its bytes under any name or, without them, its file's path.
    """

    name: str = ""
    content: bytes | None = None
    box: Box | None = None
    budget: PixelBudget = UNLIMITED
    id: str | None = None
    text: str | None = None

    def __post_init__(self) -> None:
        if self.text and len(self.text) > MAX_TEXT_CHARACTERS:
            raise LookalikeError(f"The words may have {MAX_TEXT_CHARACTERS:,} characters at most.")
        object.__setattr__(self, "text", " ".join(as_text(self.text or "").split()) or None)

    @classmethod
    def of(cls, photo: AnyPhoto, box: str | Sequence[float] | None = None) -> Query:
        if isinstance(photo, Image.Image):
            photo = _as_file(photo)
        if isinstance(photo, bytes):
            return cls("photo", photo, Box.of(box))
        return cls(fspath(photo), box=Box.of(box))

    @property
    def has_photo(self) -> bool:
        return bool(self.name) or self.content is not None

    def read(self) -> bytes:
        return read_photo(self.name) if self.content is None else self.content

    def decoded(self) -> AbstractContextManager[Image.Image]:
        """Holds the photo's part of the budget."""
        content = self.read()
        return self.box.cut_from(content, self.budget) if self.box else self.budget.decoded(content)

    def image(self) -> Image.Image:
        with self.decoded() as image:
            return image


def _as_file(image: Image.Image) -> bytes:
    """So that it goes through the one decoder. TIFF takes every mode, and a colour profile."""
    upright = ImageOps.exif_transpose(image)
    upright = upright.convert("RGBA") if upright.has_transparency_data else upright
    upright.save(file := BytesIO(), "TIFF", compression="raw")
    return file.getvalue()
