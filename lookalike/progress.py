"""What the user sees while work goes on."""

import os
from functools import cache
from threading import Event
from typing import TextIO

from tqdm import tqdm

ADVANCED = Event()  # Set whenever a bar moves, for the watchdog.


class _Bar(tqdm):
    def update(self, n: float | None = 1) -> bool | None:
        ADVANCED.set()
        return super().update(n)


@cache
def terminal() -> TextIO:
    """Our own copy of standard error, which still shows when the frameworks' output is diverted."""
    return os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")


def printable(text: str) -> str:
    """A catalog's text must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def say(message: str) -> None:
    tqdm.write(printable(message), file=terminal())


def progress(task: str, total: int, unit: str, done: int = 0) -> tqdm:
    """A bar with the time left. Work that is over in a moment shows none."""
    return _Bar(
        desc=task,
        total=total,
        initial=done,
        unit=f" {unit}",
        file=terminal(),
        delay=1,
        mininterval=0.2 if terminal().isatty() else 15,
        bar_format="{desc}: {percentage:3.0f}% |{bar:20}| {n}/{total}{unit}, {remaining} left"
        "{postfix}",
    )
