"""A release on disk: files named by checksum, and a manifest. A part is checked as it is read."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from mmap import ACCESS_COPY, mmap
from pathlib import Path

from lookalike.embedding.encoder import Encoder
from lookalike.embedding.graph import SUFFIXES, Graph
from lookalike.errors import DamagedReleaseError, LookalikeError
from lookalike.release import migration
from lookalike.release.contents import Release
from lookalike.release.manifest import CONTENTS, FORMAT, MANIFEST, PROVENANCE, Manifest
from lookalike.release.provenance import Provenance
from lookalike.storage.checksums import checksum
from lookalike.storage.stored import Content, Write


def write_release(
    write: Write, release: Release, provenance: Provenance, graph_of: Callable[[Encoder], Graph]
) -> Manifest:
    """`write` names each file by its checksum."""
    parts: dict[str, dict[str, str]] = {}

    def into(part: str) -> Write:
        def listing(content: Content | Path, suffix: str) -> str:
            name = write(content, suffix)
            parts.setdefault(part, {})[name] = name.removesuffix(suffix)
            return name

        return listing

    for part, stored in {CONTENTS: release, PROVENANCE: provenance}.items():
        into(part)(stored.dump(into(part)), ".json")
    for encoder in release.models.networks():
        for suffix, content in graph_of(encoder).files().items():
            if len(content):
                into(encoder.key)(content, suffix)
    return Manifest(format=FORMAT, parts=parts)


def read_manifest(folder: Path) -> Manifest:
    try:
        given = json.loads((folder / MANIFEST).read_bytes())
        if given["format"] > FORMAT:
            raise LookalikeError(
                f"The release in {folder} has format {given['format']}, and this lookalike reads "
                f"up to {FORMAT}. Upgrade lookalike."
            )
        return migration.manifest(given) if given["format"] == 1 else Manifest(**given)
    except OSError, ValueError, KeyError, TypeError:
        raise DamagedReleaseError(f"The release in {folder} has no readable {MANIFEST}.") from None


def check_release(folder: Path) -> None:
    _checked(folder, read_manifest(folder).files)


def read_release(folder: Path) -> Release:
    return _load(Release, folder, CONTENTS)


def read_provenance(folder: Path) -> Provenance:
    return _load(Provenance, folder, PROVENANCE)


def read_graph(folder: Path, encoder: Encoder) -> Graph:
    return map_graph(folder, encoder)()


def map_graph(folder: Path, encoder: Encoder) -> Callable[[], Graph]:
    """Takes hold of its files now, since they may be pruned, and checks them when it is called."""
    checksums = read_manifest(folder).parts.get(encoder.key, {})
    contents: dict[str, Content] = dict.fromkeys(checksums, b"")
    for name in checksums:
        with suppress(OSError, ValueError), (folder / name).open("rb") as file:  # Lost, or empty.
            contents[name] = memoryview(mmap(file.fileno(), 0, access=ACCESS_COPY))

    def checked() -> Graph:
        for name, content in contents.items():
            if sha256(content).hexdigest() != checksums[name]:
                raise _damaged(folder, name)
        by_suffix = {Path(name).suffix: content for name, content in contents.items()}
        return Graph(*(by_suffix.get(suffix, b"") for suffix in SUFFIXES))

    return checked


def _load[Part: (Release, Provenance)](kind: type[Part], folder: Path, part: str) -> Part:
    manifest = read_manifest(folder)
    try:
        file = _checked(folder, manifest.parts[part])[-1]
        if manifest.format == 1:
            return kind.model_validate(migration.migrate(part, file))
        return kind.model_validate_json(file.read_bytes(), context=file.parent)
    except OSError, ValueError, LookupError:
        raise DamagedReleaseError(f"The release in {folder} can't be read. Train again.") from None


def _checked(folder: Path, checksums: Mapping[str, str]) -> list[Path]:
    for name, expected in checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise _damaged(folder, name)
    return [folder / name for name in checksums]


def _damaged(folder: Path, name: str) -> DamagedReleaseError:
    return DamagedReleaseError(f"The release in {folder} is damaged: {name} is lost or altered.")
