"""Our corner of the artifact store, which every step can reach wherever it runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from shutil import copyfileobj
from typing import IO, Any, Protocol
from uuid import uuid4

from lookalike.storage.home import home

PARTIAL = ".partial"
REMOTE_BLOCK_BYTES = 2**22


class FileSystem(Protocol):
    """The part of a ZenML artifact store that we use."""

    def open(self, path: Any, mode: str = "r") -> Any: ...
    def exists(self, path: Any) -> bool: ...
    def listdir(self, path: Any) -> list[Any]: ...
    def makedirs(self, path: Any) -> None: ...
    def remove(self, path: Any) -> None: ...
    def rename(self, src: Any, dst: Any, overwrite: bool = False) -> None: ...


class Store:
    """Objects by name. One is there whole or not at all, whenever its writer is killed."""

    def __init__(self, files: FileSystem, root: str) -> None:
        self._files = files
        self._root = root.rstrip("/")

    def has(self, name: str) -> bool:
        return self._files.exists(f"{self._root}/{name}")

    def names(self, folder: str, partial: bool = False) -> list[str]:
        # fsspec (S3, GCS, Azure) would answer from this listing for ever, whoever else writes.
        listings = getattr(getattr(self._files, "filesystem", None), "dircache", None)
        if listings is not None:
            listings.use_listings_cache = False
            listings.clear()
        found = self._files.listdir(f"{self._root}/{folder}") if self.has(folder) else []
        return sorted(f"{folder}/{name}" for name in found if partial or not name.endswith(PARTIAL))

    def read(self, name: str) -> bytes:
        with self._files.open(f"{self._root}/{name}", "rb") as file:
            return file.read()

    def write(self, name: str, content: bytes | memoryview) -> None:
        with self._replacing(name) as file:
            file.write(content)

    def upload(self, name: str, source: Path) -> None:
        with source.open("rb") as content, self._replacing(name) as file:
            copyfileobj(content, file, REMOTE_BLOCK_BYTES)

    def download(self, name: str, target: Path) -> None:
        with self._files.open(f"{self._root}/{name}", "rb") as content, target.open("wb") as file:
            copyfileobj(content, file, REMOTE_BLOCK_BYTES)

    def remove(self, name: str) -> None:
        self._files.remove(f"{self._root}/{name}")

    def seeking(self, name: str) -> IO[bytes]:
        """For reading a few parts. Left alone, fsspec would fetch 50 MB for each."""
        if remote := getattr(self._files, "filesystem", None):
            return remote.open(f"{self._root}/{name}", "rb", block_size=REMOTE_BLOCK_BYTES)
        return self._files.open(f"{self._root}/{name}", "rb")

    # These go whole, since a file in S3 can't be sought in when written, nor cheaply when read.
    def reading(self, name: str) -> IO[bytes]:
        return BytesIO(self.read(name))

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        yield (buffer := BytesIO())
        self.write(name, buffer.getbuffer())

    @contextmanager
    def _replacing(self, name: str) -> Iterator[IO[bytes]]:
        path = f"{self._root}/{name}"
        partial = f"{path}.{uuid4().hex}{PARTIAL}"
        self._files.makedirs(path.rpartition("/")[0])
        try:
            with self._files.open(partial, "wb") as file:
                yield file
        except Exception:
            with suppress(Exception):  # On a full disk, it holds the room that the next run needs.
                self._files.remove(partial)
            raise
        self._files.rename(partial, path, overwrite=True)


class LocalFiles:
    """For commands that don't start ZenML."""

    def open(self, path: str, mode: str = "r") -> Any:
        return Path(path).open(mode)

    def exists(self, path: str) -> bool:
        return Path(path).exists()

    def listdir(self, path: str) -> list[str]:
        return [file.name for file in Path(path).iterdir()]

    def makedirs(self, path: str) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)

    def remove(self, path: str) -> None:
        Path(path).unlink()

    def rename(self, src: str, dst: str, overwrite: bool = False) -> None:
        Path(src).replace(dst)


def home_store() -> Store:
    return Store(LocalFiles(), str(home()))
