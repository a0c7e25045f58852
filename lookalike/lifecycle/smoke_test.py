"""A release must load and answer: new models, in a process that knows nothing of their training."""

import subprocess
import sys
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike.release.shop import Shop

TIMEOUT_SECONDS = 1800
FAILURE = "it doesn't load and answer ({})"


def fails_in_new_process(folder: Path) -> str | None:
    command = [sys.executable, "-m", __name__, str(folder)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {TIMEOUT_SECONDS} seconds"
    last_words = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
    return FAILURE.format(last_words) if done.returncode else None


def fails_in_this_process(folder: Path) -> str | None:
    """For models that have passed the other test, in an earlier version."""
    try:
        Shop(folder).warm_up()
    except Exception as error:
        return FAILURE.format(error)
    return None


if __name__ == "__main__":
    try:
        Shop(Path(sys.argv[1])).warm_up()
    except LookalikeError as error:
        sys.exit(error.message)
