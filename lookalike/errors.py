"""Errors that the user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class LookalikeError(Exception):
    """Commands show it as one plain message, and end with its `exit_code`."""

    exit_code = 1

    @property
    def message(self) -> str:
        return str(self)


class PhotoError(LookalikeError):
    """A photo that can't be read or decoded."""


class OversizedError(PhotoError):
    """A photo past a stated limit."""


class UnknownProductError(LookalikeError):
    """An id that the release doesn't have."""


class DamagedReleaseError(LookalikeError):
    """A release whose files aren't those that were written."""


class RefusedError(LookalikeError):
    """The export looks broken, or the gate kept the run's release from being served."""

    exit_code = 3


class BusyError(LookalikeError):
    """Another run of the same model is at work."""

    exit_code = 4


def unknown_product(id: str) -> UnknownProductError:
    return UnknownProductError(f"No product has the id {id!r}.")


def in_plain_words(error: BaseException) -> str | None:
    """For a failure that the user can fix, wherever in ZenML it was raised."""
    if isinstance(error, LookalikeError):
        return error.message
    cause: BaseException | None = error
    while cause:
        if type(cause).__module__.startswith(("botocore", "aiobotocore")):
            return f"Can't use the S3 store: {cause}. The champion is as it was."
        cause = cause.__cause__ or cause.__context__
    return None


def suggest(wanted: str, known: Iterable[str]) -> str:
    """The end of a message about a name that isn't known."""
    names = list(known)
    lowered = {name.lower(): name for name in names}
    if close := get_close_matches(wanted.lower(), lowered, n=1, cutoff=0.75):
        return f"Did you mean {lowered[close[0]]!r}?"
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
