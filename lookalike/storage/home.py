"""The folder where state lives."""

import os
from pathlib import Path
from time import time

DEFAULT_HOME = ".lookalike"


def home() -> Path:
    return Path(os.environ.get("LOOKALIKE_HOME") or DEFAULT_HOME).expanduser().resolve()


def prune_home(log_seconds: float, download_seconds: float) -> None:
    """Only files named as ours are: the home may be a folder that holds the user's too."""
    logs = "logs/*-" + "[0-9]" * 8 + "-" + "[0-9]" * 6 + ".log"
    downloads = "downloads/" + "[0-9a-f]" * 32
    for pattern, seconds in ((logs, log_seconds), (downloads, download_seconds)):
        for file in home().glob(pattern):
            if time() - file.stat().st_mtime > seconds:
                file.unlink(missing_ok=True)
