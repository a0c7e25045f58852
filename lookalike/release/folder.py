"""A release on disk: its contents, its graphs, its origin, and a manifest that vouches for all."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lookalike.backbones.graph import SUFFIXES, Graph
from lookalike.errors import DamagedReleaseError, LookalikeError
from lookalike.features.encoder import Encoder
from lookalike.fingerprints import checksum
from lookalike.release.contents import Release
from lookalike.release.origin import Origin

FORMAT = 1
MANIFEST = "manifest.json"
ORIGIN = "origin"

Part = TypeVar("Part", Release, Origin)


class Manifest(BaseModel):
    format: int
    checksums: dict[str, str] = {}


def write_release(
    folder: Path, release: Release, origin: Origin, graph_of: Callable[[Encoder], Graph]
) -> None:
    release.save(folder)
    origin.without_tokens().save(folder / ORIGIN)
    for encoder in release.models.ensemble.encoders_of("all"):
        for suffix, content in graph_of(encoder).files().items():
            (folder / f"{encoder.key}{suffix}").write_bytes(content)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    checksums = {file.relative_to(folder).as_posix(): checksum(file) for file in files}
    manifest = Manifest(format=FORMAT, checksums=checksums)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))


def check_release(folder: Path, prefix: str = "") -> None:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValidationError):
        raise DamagedReleaseError(f"The release in {folder} has no readable {MANIFEST}.") from None
    if manifest.format > FORMAT:
        raise LookalikeError(
            f"The release in {folder} has format {manifest.format}, and this lookalike reads up "
            f"to {FORMAT}. Upgrade lookalike."
        )
    for name in [name for name in manifest.checksums if name.startswith(prefix)]:
        if not (folder / name).is_file() or checksum(folder / name) != manifest.checksums[name]:
            raise DamagedReleaseError(
                f"The release in {folder} is damaged: {name} is lost or altered."
            )


def read_release(folder: Path) -> Release:
    check_release(folder)
    return _load(Release, folder)


def read_origin(folder: Path) -> Origin:
    check_release(folder, ORIGIN)
    return _load(Origin, folder / ORIGIN)


def _load(kind: type[Part], folder: Path) -> Part:
    try:
        return kind.load(folder)
    except (OSError, ValueError):
        raise DamagedReleaseError(f"The release in {folder} can't be read. Train again.") from None


def read_graph(folder: Path, encoder: Encoder) -> Graph:
    return Graph(*((folder / f"{encoder.key}{suffix}").read_bytes() for suffix in SUFFIXES))
