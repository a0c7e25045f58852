"""Opening a release."""

from os import PathLike
from pathlib import Path

from lookalike.environment import configure_frameworks
from lookalike.errors import LookalikeError
from lookalike.release.manifest import MANIFEST
from lookalike.release.shop import Shop
from lookalike.tracking.lookup import find_version


def load(
    folder: str | PathLike[str] | None = None,
    *,
    version: int | str = "champion",
    name: str = "lookalike",
    threads: int = 0,
) -> Shop:
    """A version of the model `name`, by number or alias; or the release in `folder`.

    `threads` limits the cores that its backbones use.
    """
    configure_frameworks()
    if folder is None:
        found = find_version(name, version)
        return Shop(found.folder, found.version, threads)
    # An MLflow model's folder will do as well.
    for release in (given := Path(folder).expanduser(), given / "data" / "release"):
        if (release / MANIFEST).is_file():
            return Shop(release, threads=threads)
    raise LookalikeError(f"There is no release in {given}. Give a model's name as `name=`.")
