"""Where state lives, and the switches that dependencies read from the environment."""

import os
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from time import time
from typing import Any

import click

from lookalike.errors import in_plain_words
from lookalike.relocation.moves import DEFAULT_HOME
from lookalike.relocation.rewriting import relocate

USAGE_REPORTING_OFF = {
    "DO_NOT_TRACK": "true",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "ZENML_ANALYTICS_OPT_IN": "false",
}

FRAMEWORK_DEFAULTS = {
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    # NumPy and SciPy each bring a pool of threads. Left to spin, the idle one slows the other.
    "OPENBLAS_THREAD_TIMEOUT": "12",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "ZENML_ENABLE_RICH_TRACEBACK": "false",
}


def home() -> Path:
    return Path(os.environ.get("LOOKALIKE_HOME") or DEFAULT_HOME).expanduser().resolve()


def prune_home(log_seconds: float, download_seconds: float) -> None:
    """Only files named as ours are: the home may be a folder that holds the user's too."""
    logs = "logs/*-" + "[0-9]" * 8 + "-" + "[0-9]" * 6 + ".log"
    for pattern, seconds in {
        logs: log_seconds,
        "downloads/" + "[0-9a-f]" * 32: download_seconds,
    }.items():
        for file in home().glob(pattern):
            if time() - file.stat().st_mtime > seconds:
                file.unlink(missing_ok=True)


def stop_usage_reporting() -> None:
    os.environ.update(USAGE_REPORTING_OFF)


def configure_frameworks() -> None:
    for name, value in FRAMEWORK_DEFAULTS.items():
        os.environ.setdefault(name, value)
    os.environ["KERAS_BACKEND"] = "tensorflow"


def prepare_zenml() -> None:
    """Keep ZenML's state in our home, unless the user has set ZenML up themselves."""
    configure_frameworks()
    sys.excepthook = partial(_tell_plainly, sys.excepthook)
    if "ZENML_CONFIG_PATH" not in os.environ and not _user_has_zenml_setup():
        os.environ["ZENML_CONFIG_PATH"] = str(home() / "zenml")
    if Path(os.environ.get("ZENML_CONFIG_PATH", "")).resolve() == home() / "zenml":
        relocate(home())


def _tell_plainly(otherwise: Callable[..., object], *raised: Any) -> None:
    """On a cluster a step is a process of ZenML's, and its last line is what the user reads."""
    if words := in_plain_words(raised[1]):
        click.echo(f"Error: {words}", err=True)
    else:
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
