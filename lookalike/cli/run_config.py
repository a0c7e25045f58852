"""Finding a run configuration, and laying the command's options over it."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import yaml

from lookalike.config import Config, parse_config
from lookalike.config.catalog import SAMPLES
from lookalike.errors import LookalikeError, suggest
from lookalike.sources.addresses import locate

SHIPPED = Path(str(files("configs")))


@dataclass(frozen=True)
class RunConfig:
    """ZenML reads its own settings from `file`."""

    file: Path
    config: Config


def read_run_config(
    name: str, catalog: str | None, label: str | None, attributes: str | None = None
) -> RunConfig:
    file = _find(name)
    try:
        given = yaml.safe_load(file.read_bytes())["parameters"]["config"]
    except yaml.YAMLError as error:
        raise LookalikeError(f"{file} isn't valid YAML: {' '.join(str(error).split())}") from None
    except (KeyError, TypeError):
        raise LookalikeError(f"{file} has no `config:` under `parameters:`.") from None

    settings = parse_config(given).model_dump(exclude_unset=True)
    chosen = settings.setdefault("catalog", {})
    if catalog is not None:
        chosen["source"] = catalog
    if label is not None:
        chosen.setdefault("columns", {})["label"] = label
    if attributes is not None:
        settings["attributes"] = [name.strip() for name in attributes.split(",") if name.strip()]
    config = parse_config(settings)
    if config.catalog.source not in SAMPLES:
        locate(config.catalog.source)
    return RunConfig(file, config)


def _find(name: str) -> Path:
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if name in shipped:
        return shipped[name]
    if not Path(name).is_file():
        raise LookalikeError(f"{name} is no file and no shipped config. {suggest(name, shipped)}")
    return Path(name)
