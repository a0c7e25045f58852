"""Looking at every photo: once, and again only when it has changed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow
from pyarrow import feather

from lookalike.catalog.stale import StalePhotos
from lookalike.errors import OversizedError, PhotoError
from lookalike.features.store import Store
from lookalike.fingerprints import content_digest, fingerprint
from lookalike.photos import likeness
from lookalike.photos.batches import in_batches
from lookalike.photos.decode import DECODER_VERSION, decode
from lookalike.progress import progress
from lookalike.sources.addresses import IN_ZIP, is_remote, shown
from lookalike.sources.disk import as_text
from lookalike.sources.downloads import keep_download
from lookalike.sources.fetched import GoneError
from lookalike.sources.fetcher import Fetcher


class Sighting(NamedTuple):
    """A whole photo, as it was when its source had this stamp."""

    stamp: str
    digest: str
    width: int
    height: int
    sketch: bytes


class Fault(NamedTuple):
    """`transient` is for any failure of a link or of S3 but its word that the photo is gone."""

    kind: str
    reason: str
    transient: bool = False


def inspect_photos(
    model: str, addresses: Sequence[str], fetcher: Fetcher, stores: Sequence[Store]
) -> dict[str, Sighting | Fault]:
    """What was seen for this model is read from all of `stores`, and kept in the last."""
    name = f"sightings/{fingerprint(model, DECODER_VERSION)}.arrow"
    known = {a: seen for store in stores for a, seen in _recall(store, name).items()}
    stale = StalePhotos(stores)
    found: dict[str, Sighting | Fault] = {}

    def look(address: str) -> tuple[str, Sighting | Fault]:
        if (seen := known.get(_key(address))) and stale.has(address, seen.digest):
            seen = seen._replace(stamp="")
        return address, _inspect(address, seen, fetcher)

    try:
        with progress("Reading the catalog", len(addresses), "photos") as bar:
            for batch in in_batches(look, addresses, fetcher.threads_for(addresses)):
                found.update(batch)
                bar.update(len(batch))
    finally:
        # A photo that failed today keeps its earlier sighting, for when its host is back.
        latest = {
            key: now if isinstance(now := found.get(address), Sighting) else known.get(key)
            for address, key in zip(addresses, map(_key, addresses), strict=True)
        }
        if stores:
            with suppress(OSError):  # Only time is lost, and `check` must work from any folder.
                _remember(stores[-1], name, {a: seen for a, seen in latest.items() if seen})
    return found


def _inspect(address: str, known: Sighting | None, fetcher: Fetcher) -> Sighting | Fault:
    if not address.isascii() and as_text(address) != address:
        return Fault("bad row", "its path isn't UTF-8: rename it")
    kind = "missing photo"
    try:
        content, stamp = fetcher.fetch(address, known.stamp if known else "")
        if content is None:
            assert known
            return known
        digest, kind = content_digest(content), "broken photo"
        if known and known.digest == digest:
            return known._replace(stamp=stamp)
        image = decode(content, likeness.LEAST_SIDE)
    except PhotoError as error:
        kind = "oversized photo" if isinstance(error, OversizedError) else kind
        may_pass = is_remote(address) and IN_ZIP not in address and not isinstance(error, GoneError)
        return Fault(kind, error.message, may_pass)
    if is_remote(address) and IN_ZIP not in address:  # A zip is kept whole.
        keep_download(digest, content)
    width, height = image.info["full_size"]
    return Sighting(stamp, digest, width, height, likeness.sketch(image))


def _key(address: str) -> str:
    """A link's password or token isn't stored."""
    return address if shown(address) == address else fingerprint(address)


def _recall(store: Store, name: str) -> dict[str, Sighting]:
    if not store.has(name):
        return {}
    table = feather.read_table(pyarrow.BufferReader(store.read(name)))
    addresses, *fields = (table[column].to_pylist() for column in ("address", *Sighting._fields))
    return dict(zip(map(_key, addresses), map(Sighting, *fields), strict=True))


def _remember(store: Store, name: str, sightings: dict[str, Sighting]) -> None:
    if sightings:
        fields = dict(zip(Sighting._fields, zip(*sightings.values(), strict=True), strict=True))
        with store.writing(name) as file:
            feather.write_feather(pyarrow.table({"address": list(sightings)} | fields), file)
