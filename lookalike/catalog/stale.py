"""Photos whose etag held while their bytes changed, noted so that the next run asks afresh."""

from collections.abc import Iterable

from lookalike.storage.addresses import redact_url
from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.store import Store

FOLDER = "stale"


def mark_stale(store: Store, address: str, digest: str) -> None:
    store.write(_name(address, digest), b"")


class StalePhotos:
    """A mark names the old digest, so it lapses by itself once the photo has been read again."""

    def __init__(self, stores: Iterable[Store]) -> None:
        self._names = {name for store in stores for name in store.names(FOLDER)}

    def has(self, address: str, digest: str) -> bool:
        return bool(self._names) and _name(address, digest) in self._names


def _name(address: str, digest: str) -> str:
    return f"{FOLDER}/{fingerprint(redact_url(address), digest)}"
