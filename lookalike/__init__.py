"""Tags fashion photos and finds the products that look like them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lookalike.environment import stop_usage_reporting
from lookalike.errors import (
    BusyError,
    DamagedReleaseError,
    LookalikeError,
    PhotoError,
    RefusedError,
    UnknownProductError,
)

if TYPE_CHECKING:
    from lookalike.api.catalogs import check, train
    from lookalike.api.loading import load
    from lookalike.release.shop import Shop

__all__ = [
    "BusyError",
    "DamagedReleaseError",
    "LookalikeError",
    "PhotoError",
    "RefusedError",
    "Shop",
    "UnknownProductError",
    "check",
    "load",
    "train",
]
# Imported when first used, so that `lookalike --help` answers at once.
_MODULES = {
    "check": "api.catalogs",
    "train": "api.catalogs",
    "load": "api.loading",
    "Shop": "release.shop",
}

# Dependencies read these switches as they are imported, so this comes before everything else.
stop_usage_reporting()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lookalike' has no attribute {name!r}")
    return getattr(import_module(f"lookalike.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
