"""Checking a catalog, and training on it."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

from lookalike.api.run_config import AnyConfig, read_run_config
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.reader import read_catalog
from lookalike.config import parse_config
from lookalike.environment import configure_frameworks
from lookalike.errors import LookalikeError
from lookalike.progress import say
from lookalike.storage.store import home_store

if TYPE_CHECKING:
    from lookalike.release.shop import Shop

Source = str | PathLike[str] | None


def check(
    catalog: Source = None, *, label: str | None = None, config: AnyConfig = "default"
) -> Catalog:
    """The catalog as `train` would read it, with its `products`, `classes` and `problems`."""
    settings = parse_config(read_run_config(config, catalog, label).settings)
    corrected = settings.catalog.model_copy(update={"corrections": settings.corrections_file})
    return read_catalog(corrected, [home_store()], settings.name, [*(settings.attributes or ())])


def train(
    catalog: Source = None,
    *,
    label: str | None = None,
    config: AnyConfig = "default",
    attributes: str | Sequence[str] | None = None,
    allow_shrink: bool = False,
    accept_export: bool = False,
) -> Shop:
    """Runs the training pipeline, and opens the version that it made.

    `config` is a shipped config's name, a YAML file, or the settings themselves. Raises
    `RefusedError` if the export looks broken or the gate refuses.
    """
    configure_frameworks()
    from lookalike.api.launch import launch
    from lookalike.api.loading import load

    run_config = read_run_config(config, catalog, label, attributes)
    outcome = launch("training", run_config, allow_shrink=allow_shrink, accept_export=accept_export)
    if not (outcome and outcome.version):
        raise LookalikeError("The run has started on your stack. When it ends, call `load`.")
    say(outcome.summary)
    return load(version=outcome.version.version, name=outcome.version.name)
