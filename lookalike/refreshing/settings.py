"""A refresh has the champion's settings, under the few that it may give itself."""

from collections.abc import Mapping
from typing import Any

from lookalike.config import Config, parse_config
from lookalike.config.defaults import overlaid
from lookalike.config.run import OPERATING_KEYS
from lookalike.config.secrets import export_secrets
from lookalike.errors import LookalikeError
from lookalike.refreshing.planning import basis
from lookalike.tracking.registry import Registry

OWN_KEYS = ("name", "catalog", *OPERATING_KEYS)


def refresh_settings(given: Mapping[str, Any]) -> tuple[Config, str]:
    """The settings, and the `basis` of the champion's own."""
    if others := [key for key in given if key not in OWN_KEYS]:
        raise LookalikeError(
            f"A refresh takes {', '.join(OWN_KEYS)}, and the rest from the champion. "
            f"To change {others[0]!r}, run `lookalike train`."
        )
    registry = Registry(str(given.get("name", Config.model_fields["name"].default)))
    champions = registry.config(registry.champion())
    # An older champion's settings may hold secrets.
    settings = parse_config(export_secrets(overlaid(champions.model_dump(), given)))
    return settings.anchored(), basis(champions)
