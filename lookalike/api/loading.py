"""Opening a release."""

from os import PathLike, fspath
from pathlib import Path

from lookalike.environment import configure_frameworks
from lookalike.errors import LookalikeError
from lookalike.index.merchandising import Merchandising
from lookalike.progress import say
from lookalike.release.manifest import MANIFEST
from lookalike.release.shop import Shop
from lookalike.tracking.lookup import find_version


def load(
    folder: str | PathLike[str] | None = None,
    *,
    version: int | str = "champion",
    name: str = "lookalike",
    hide: str | PathLike[str] | None = None,
    rules: str | PathLike[str] | None = None,
    threads: int = 0,
) -> Shop:
    """A version of the model `name`, by number or alias; or the release in `folder`.

    `hide` and `rules` are files or links, which are read once. `threads` limits
    the cores that its backbones use.
    """
    configure_frameworks()
    shop = _open(folder, version, name, threads)
    if not (hide or rules):
        return shop
    table = shop.release.products
    hide, rules = (fspath(file) if file else None for file in (hide, rules))
    in_force = Merchandising(hide, rules, table.matching).resolve(table)
    for report in in_force.reports():
        say(report)
    return shop.under(in_force)


def _open(folder: str | PathLike[str] | None, version: int | str, name: str, threads: int) -> Shop:
    if folder is None:
        found = find_version(name, version)
        return Shop(found.folder, found.version, threads)
    # An MLflow model's folder will do as well.
    for release in (given := Path(folder).expanduser(), given / "data" / "release"):
        if (release / MANIFEST).is_file():
            return Shop(release, threads=threads)
    raise LookalikeError(f"There is no release in {given}. Give a model's name as `name=`.")
