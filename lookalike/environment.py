"""The switches that dependencies read from the environment."""

import os
import sqlite3
import sys
import warnings
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from lookalike.errors import in_plain_words
from lookalike.storage.home import home
from lookalike.storage.relocation import relocate

USAGE_REPORTING_OFF = {
    "DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "ZENML_ANALYTICS_OPT_IN": "false",
}

FRAMEWORK_DEFAULTS = {
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    # Or a model would carry the working directory's pyproject.toml and uv.lock, with any login.
    "MLFLOW_UV_AUTO_DETECT": "false",
    # NumPy and SciPy each bring a pool of threads. Left to spin, the idle one slows the other.
    "OPENBLAS_THREAD_TIMEOUT": "12",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # Off by default with only AVX2, where it trains CNNs half again as fast.
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "ZENML_ENABLE_RICH_TRACEBACK": "false",
}


def stop_usage_reporting() -> None:
    os.environ.update(USAGE_REPORTING_OFF)


def configure_frameworks() -> None:
    for name, value in FRAMEWORK_DEFAULTS.items():
        os.environ.setdefault(name, value)
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # Photos up to our own limit, which is below the size that Pillow refuses, are no surprise.
    warnings.filterwarnings("ignore", "Image size .* exceeds limit")


def prepare_zenml() -> None:
    """Keep ZenML's state in our home, unless the user has set ZenML up themselves."""
    configure_frameworks()
    if "lookalike.api.catalogs" not in sys.modules:  # A program that calls us wants tracebacks.
        sys.excepthook = partial(_tell_plainly, sys.excepthook)
    if "ZENML_CONFIG_PATH" not in os.environ and not _user_has_zenml_setup():
        os.environ["ZENML_CONFIG_PATH"] = str(home() / "zenml")
    if Path(os.environ.get("ZENML_CONFIG_PATH", "")).resolve() == home() / "zenml":
        relocate(home())


def _tell_plainly(otherwise: Callable[..., object], *raised: Any) -> None:
    """Under `zenml pipeline run`, and in a cluster's step, the last line is what the user reads."""
    if words := in_plain_words(raised[1]):
        click.echo(f"Error: {words}", err=True)
        sys.exit(getattr(raised[1], "exit_code", 1))
    otherwise(*raised)


def _user_has_zenml_setup() -> bool:
    """Whether ZenML's own settings name a server, or hold a stack besides the default one."""
    import yaml

    settings = Path(click.get_app_dir("zenml")) / "config.yaml"
    if not settings.is_file():
        return False
    url = ((yaml.safe_load(settings.read_text()) or {}).get("store") or {}).get("url", "")
    if not url.startswith("sqlite:///"):
        return bool(url)
    # Read-only, and not through ZenML: its client would migrate the database to its own version.
    database = Path(url.removeprefix("sqlite:///"))
    if not database.is_file():
        return False
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return bool(connection.execute("SELECT 1 FROM stack WHERE name != 'default'").fetchone())
