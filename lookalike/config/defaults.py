"""A config holds only what it changes."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import yaml


def with_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The default config's `ensemble` suits its own members, so other members don't inherit it."""
    default = yaml.safe_load((files("configs") / "default.yaml").read_bytes())
    settings = default["parameters"]["config"]
    if "members" in given:
        del settings["ensemble"]
    return overlaid(settings, given)


def overlaid(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = overlaid(under[key], value) if both else value
    return merged
