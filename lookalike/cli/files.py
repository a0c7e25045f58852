"""Files that a command writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lookalike.errors import LookalikeError


def require_writable(out: Path, suffix: str, *inputs: str) -> None:
    if out.suffix.lower() != suffix or not out.parent.is_dir():
        raise LookalikeError(f"--out takes a {suffix} file in a folder that exists, not {out}.")
    if any(out.resolve() == Path(given).resolve() for given in inputs):
        raise LookalikeError(f"--out would overwrite {out}, which is read from.")


@contextmanager
def writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LookalikeError(f"Can't write {out}: {error.strerror}.") from None
