"""Finding a run configuration, and laying the caller's options over it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import yaml

from lookalike.config import parse_config
from lookalike.config.catalog import SAMPLES
from lookalike.config.defaults import overlaid, with_defaults
from lookalike.errors import LookalikeError, suggest
from lookalike.storage.addresses import locate

SHIPPED = Path(str(files("configs")))
AnyConfig = str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class RunConfig:
    """ZenML reads its own settings from `file`, which is None unless it has ZenML's wrapper."""

    file: Path | None
    settings: dict[str, Any]


def read_run_config(
    name: AnyConfig,
    catalog: str | PathLike[str] | None,
    label: str | None,
    attributes: str | Sequence[str] | None = None,
) -> RunConfig:
    file, given = (None, name) if isinstance(name, Mapping) else _read(fspath(name))
    settings = parse_config(with_defaults(given)).model_dump(mode="json", exclude_unset=True)
    chosen = settings.setdefault("catalog", {})
    if catalog is not None:
        chosen["source"] = fspath(catalog)
    if label is not None:
        chosen.setdefault("columns", {})["label"] = label
    if attributes is not None:
        columns = attributes.split(",") if isinstance(attributes, str) else attributes
        named = {c: own.model_dump() for c, own in parse_config(settings).zero_shot.items()}
        settings["attributes"] = [
            *filter(None, map(str.strip, columns)),
            *([named] if named else []),
        ]
    if (source := parse_config(settings).catalog.source) not in SAMPLES:
        locate(source)
    return RunConfig(file, settings)


def read_refresh_config(name: str, catalog: str | None, model: str | None) -> RunConfig:
    """A catalog that is missing is left for the run to find, which sends an alert."""
    file, settings = _read(name)
    settings = overlaid(settings, {"catalog": {"source": catalog}} if catalog else {})
    settings = overlaid(settings, {"name": model} if model else {})
    return RunConfig(file, settings)


def _read(name: str) -> tuple[Path | None, dict[str, Any]]:
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if not (file := shipped.get(name, Path(name))).is_file():
        raise LookalikeError(f"{name} is no file and no shipped config. {suggest(name, shipped)}")
    try:
        with file.open("rb") as stream:  # From a stream, an error quotes no line, and so no token.
            document = yaml.safe_load(stream) or {}
    except yaml.YAMLError as error:
        raise LookalikeError(f"{file} isn't valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise LookalikeError(f"{file} has no settings: write them as `key: value`.")
    if "parameters" not in document:
        return None, document
    try:
        return file, {**(document["parameters"]["config"] or {})}
    except KeyError, TypeError:
        raise LookalikeError(f"{file} has no `config:` under `parameters:`.") from None
