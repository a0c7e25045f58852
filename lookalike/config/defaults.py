"""A config holds only what it changes."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import yaml


def with_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The default's `ensemble` and `outfits` suit its own members, so others don't inherit them."""
    default = yaml.safe_load((files("configs") / "default.yaml").read_bytes())
    settings = default["parameters"]["config"]
    if "members" in given:
        del settings["ensemble"], settings["outfits"]
    return overlaid(settings, given)


def overlaid(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = overlaid(under[key], value) if both else value
    return merged
