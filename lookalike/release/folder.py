"""A release on disk: its contents, its graphs, its catalog, and a manifest that vouches for all."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from lookalike.backbones.graph import SUFFIXES, Graph
from lookalike.catalog.products import Catalog
from lookalike.errors import LookalikeError
from lookalike.features.encoder import Encoder, distinct
from lookalike.fingerprints import checksum
from lookalike.release.contents import Release

FORMAT = 1
MANIFEST = "manifest.json"
CATALOG = "catalog"


class Manifest(BaseModel):
    format: int
    checksums: dict[str, str] = {}


def write_release(
    folder: Path, release: Release, catalog: Catalog, graph_of: Callable[[Encoder], Graph]
) -> None:
    release.save(folder)
    catalog.save(folder / CATALOG)
    for encoder in distinct(member.encoder for member in release.models.ensemble.members):
        for suffix, content in graph_of(encoder).files().items():
            (folder / f"{encoder.key}{suffix}").write_bytes(content)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    checksums = {file.relative_to(folder).as_posix(): checksum(file) for file in files}
    manifest = Manifest(format=FORMAT, checksums=checksums)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))


def read_release(folder: Path) -> Release:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValidationError):
        raise LookalikeError(f"The release in {folder} has no readable {MANIFEST}.") from None
    if manifest.format > FORMAT:
        raise LookalikeError(
            f"The release in {folder} has format {manifest.format}, and this lookalike reads up "
            f"to {FORMAT}. Upgrade lookalike."
        )
    for name, expected in manifest.checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise LookalikeError(f"The release in {folder} is damaged: {name} is lost or altered.")
    try:
        return Release.load(folder)
    except (OSError, ValueError):
        raise LookalikeError(f"The release in {folder} can't be read. Train again.") from None


def read_indexed_catalog(folder: Path) -> Catalog:
    """Queries have no need of it, so it isn't loaded with the rest."""
    return Catalog.load(folder / CATALOG)


def read_graph(folder: Path, encoder: Encoder) -> Graph:
    return Graph(*((folder / f"{encoder.key}{suffix}").read_bytes() for suffix in SUFFIXES))
