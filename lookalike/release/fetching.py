"""Completing a downloaded release, whose files are kept apart and shared between versions."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.artifacts import download_artifacts

from lookalike.release.folder import read_manifest
from lookalike.storage.checksums import checksum
from lookalike.storage.mapped import link_or_copy


def fetch_files(folder: Path, tracking_uri: str | None = None, others: Sequence[Path] = ()) -> None:
    """What the releases in `others` have already isn't downloaded again."""
    manifest = read_manifest(folder)
    for name, expected in manifest.files.items() if manifest.store else ():
        if (file := folder / Path(name).name).is_file():
            continue
        copies = (other / file.name for other in others if (other / file.name).is_file())
        if copy := next((copy for copy in copies if checksum(copy) == expected), None):
            link_or_copy(copy, file)
            continue
        with TemporaryDirectory(dir=folder) as scratch:
            address = f"{manifest.store}/{file.name}"
            fetched = download_artifacts(address, dst_path=scratch, tracking_uri=tracking_uri)
            Path(fetched).rename(file)
