"""This machine's copies of releases that are kept elsewhere."""

from contextlib import suppress
from pathlib import Path
from shutil import rmtree
from urllib.parse import unquote, urlparse

from filelock import FileLock
from mlflow.artifacts import download_artifacts

from lookalike.errors import LookalikeError
from lookalike.release.fetching import fetch_files
from lookalike.release.folder import check_release
from lookalike.storage.home import home
from lookalike.tracking.connection import tracking_uri

DOWNLOADS_KEPT = 4


def local_folder(address: str, name: str, run_id: str) -> Path:
    """A release in local files is read where it lies; any other is downloaded, once."""
    if (place := urlparse(address)).scheme in ("", "file"):
        return Path(unquote(place.path) if place.scheme else address)
    copies = home() / "releases" / name
    kept, arriving = copies / run_id, copies / ".arriving"
    try:
        copies.mkdir(parents=True, exist_ok=True)
        with FileLock(copies / ".lock"):  # A service's workers all want it at once.
            if not kept.is_dir():
                rmtree(arriving, ignore_errors=True)
                uri = tracking_uri()
                fetched = download_artifacts(address, dst_path=str(arriving), tracking_uri=uri)
                fetch_files(Path(fetched), uri, list(copies.glob("[!.]*")))
                check_release(Path(fetched))
                Path(fetched).rename(kept)
            with suppress(OSError):
                kept.touch()
            by_use = sorted(copies.glob("[!.]*"), key=lambda folder: folder.stat().st_mtime)
            for folder in by_use[:-DOWNLOADS_KEPT]:
                rmtree(folder, ignore_errors=True)
    except LookalikeError:
        raise
    except Exception as error:  # Each kind of artifact store raises errors of its own.
        raise LookalikeError(f"Can't fetch the release: {error}") from error
    return kept
