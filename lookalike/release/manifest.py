"""What a release is made of."""

from pydantic import BaseModel

FORMAT = 2
MANIFEST = "manifest.json"
CONTENTS, PROVENANCE = "contents", "provenance"


class Manifest(BaseModel):
    """A part is the contents, the provenance, or an encoder's graph under its key.

    Each has its files' names and checksums; of the first two, the last file is the JSON.
    `store` is where to fetch files that aren't beside the manifest.
    """

    format: int
    parts: dict[str, dict[str, str]] = {}
    store: str | None = None

    @property
    def files(self) -> dict[str, str]:
        return {name: digest for part in self.parts.values() for name, digest in part.items()}
