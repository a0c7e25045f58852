"""The folder where state lives."""

import os
from pathlib import Path
from time import time

DEFAULT_HOME = ".lookalike"
SCRATCH, CHECKSUMS, OUTPUTS = "scratch", "checksums", "outputs"
HEX = "[0-9a-f]"


def home() -> Path:
    return Path(os.environ.get("LOOKALIKE_HOME") or DEFAULT_HOME).expanduser().resolve()


def prune_home(log_seconds: float, temporary_seconds: float) -> None:
    """Only files named as ours are: the home may be a folder that holds the user's too."""
    logs = "logs/*-" + "[0-9]" * 8 + "-" + "[0-9]" * 6 + ".log"
    temporary = [
        f"downloads/{HEX * 32}",
        f"{SCRATCH}/{HEX * 32}",
        f"{CHECKSUMS}/{HEX * 24}.sha256",
        f"{OUTPUTS}/{HEX * 64}.*",
    ]
    for pattern, seconds in (
        {logs: log_seconds} | dict.fromkeys(temporary, temporary_seconds)
    ).items():
        for file in home().glob(pattern):
            if time() - file.stat().st_mtime > seconds:
                file.unlink(missing_ok=True)
