"""A refresh has the champion's settings, under the few that it may give itself."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lookalike.config import Config, parse_config
from lookalike.config.defaults import overlaid
from lookalike.config.run import OPERATING_KEYS
from lookalike.config.secrets import export_secrets, masked
from lookalike.errors import LookalikeError
from lookalike.storage.addresses import is_remote, locate, redact_url
from lookalike.storage.fingerprints import fingerprint
from lookalike.tracking.registry import Registry

OWN_KEYS = ("name", "catalog", *OPERATING_KEYS)


def refresh_settings(given: Mapping[str, Any]) -> tuple[Config, str]:
    """The settings, and the fingerprint of the champion's own."""
    if others := [key for key in given if key not in OWN_KEYS]:
        raise LookalikeError(
            f"A refresh takes {', '.join(OWN_KEYS)}, and the rest from the champion. "
            f"To change {others[0]!r}, run `lookalike train`."
        )
    registry = Registry(str(given.get("name", Config.model_fields["name"].default)))
    champions = champion_settings(registry)
    # An older champion's settings may hold secrets.
    settings = parse_config(export_secrets(overlaid(champions.model_dump(), given)))
    return settings.anchored(), settings_fingerprint(champions)


def changes_address(given: str) -> str:
    if redact_url(given) != given:
        raise LookalikeError(
            "A run stores the link to its changes, so it can't have a login or a query."
        )
    if not (is_remote(given) or Path(given).expanduser().is_file()):
        raise LookalikeError(f"There is no file of changes at {given}.")
    return locate(given)


def champion_settings(registry: Registry) -> Config:
    """If they are damaged, those of the latest champion before it."""
    *later, earliest = registry.lineage()
    for version in later:
        with suppress(LookalikeError, ValueError):
            return registry.config(version)
    return registry.config(earliest)


def settings_fingerprint(config: Config) -> str:
    """What a schedule freezes of the champion's settings."""
    return fingerprint(config.fingerprint(), masked(config.catalog.source))


def require_same_settings(now: Config, config: Config, scheduled: str) -> None:
    if settings_fingerprint(now) not in (scheduled, settings_fingerprint(config)):
        raise LookalikeError(
            "The champion has other settings than when this refresh was scheduled. "
            "Remove this schedule, and run `lookalike schedule` again."
        )
