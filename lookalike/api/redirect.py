"""Keeping the frameworks' output off the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike.progress import terminal
from lookalike.storage.home import home


@contextmanager
def redirect_output(name: str) -> Iterator[Path]:
    """Diverts the descriptors themselves, because TensorFlow also writes from C++."""
    terminal()
    log = home() / "logs" / f"{name}-{datetime.now():%Y%m%d-%H%M%S}.log"
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        file = log.open("ab")
    except OSError as error:
        raise LookalikeError(f"Can't write to {home()}: {error.strerror}.") from None
    originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        for descriptor in originals:
            os.dup2(file.fileno(), descriptor)
        yield log
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):  # A full disk must still be told of.
                stream.flush()
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)
        file.close()
