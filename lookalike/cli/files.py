"""Files that a command writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lookalike.errors import LookalikeError


def require_writable(out: Path, suffixes: Sequence[str], source: str) -> None:
    if out.suffix.lower() not in suffixes or not out.parent.is_dir():
        kinds = " or ".join(suffixes)
        raise LookalikeError(f"--out takes a {kinds} file in a folder that exists, not {out}.")
    if out.resolve() == Path(source).resolve():
        raise LookalikeError(f"--out would overwrite your own {out}.")


@contextmanager
def writing(out: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `out` once it is whole."""
    partial = out.with_name(f".partial-{out.name}")
    try:
        yield partial
        partial.replace(out)
    except OSError as error:
        raise LookalikeError(f"Can't write {out}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
