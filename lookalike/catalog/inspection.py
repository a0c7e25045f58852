"""Looking at every photo: once, and again only when it has changed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched
from typing import NamedTuple

import pyarrow as pa

from lookalike.catalog.sources.disk import as_text
from lookalike.catalog.sources.downloads import keep_download
from lookalike.catalog.sources.fetched import GoneError
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.stale import StalePhotos
from lookalike.errors import OversizedError, PhotoError
from lookalike.photos import perceptual_hash as phash
from lookalike.photos.batches import in_batches
from lookalike.photos.decode import DECODER_VERSION, decode
from lookalike.progress import progress
from lookalike.storage.addresses import IN_ZIP, is_remote, redact_url
from lookalike.storage.fingerprints import content_digest, fingerprint
from lookalike.storage.mapped import write_table
from lookalike.storage.records import BATCH
from lookalike.storage.store import Store


class PhotoMetadata(NamedTuple):
    """A whole photo, as it was when its source had this etag."""

    etag: str
    digest: str
    width: int
    height: int
    perceptual_hash: bytes


class Fault(NamedTuple):
    """`transient` is for any failure of a link or of S3 but its word that the photo is gone."""

    kind: str
    reason: str
    transient: bool = False


SCHEMA = pa.schema(
    dict.fromkeys(["address", "etag", "digest"], pa.string())
    | {"width": pa.int32(), "height": pa.int32(), "perceptual_hash": pa.binary()}
)
Inspections = dict[str, PhotoMetadata | Fault]


def inspect_photos(
    model: str, addresses: Sequence[str], fetcher: Fetcher, stores: Sequence[Store]
) -> Inspections:
    """This model's metadata is read from all of `stores`, and kept in the last."""
    name = f"photos/{fingerprint(model, DECODER_VERSION)}.arrow"
    known = {a: cached for store in stores for a, cached in _read(store, name)}
    stale = StalePhotos(stores)
    found: Inspections = {}

    def inspect(address: str) -> tuple[str, PhotoMetadata | Fault]:
        if (cached := known.get(_key(address))) and stale.has(address, cached.digest):
            cached = cached._replace(etag="")
        return address, _inspect(address, cached, fetcher)

    try:
        with progress("Reading the catalog", len(addresses), "photos") as bar:
            for batch in in_batches(inspect, addresses, fetcher.threads_for(addresses)):
                found.update(batch)
                bar.update(len(batch))
    finally:
        # A photo that failed today keeps its earlier metadata, for when its host is back.
        latest = (
            (key, now if isinstance(now := found.get(address), PhotoMetadata) else known.get(key))
            for address, key in zip(addresses, map(_key, addresses), strict=True)
        )
        if stores and addresses:
            with suppress(OSError):  # Only time is lost, and `check` must work from any folder.
                _write(stores[-1], name, ((key, cached) for key, cached in latest if cached))
    return found


def _inspect(address: str, known: PhotoMetadata | None, fetcher: Fetcher) -> PhotoMetadata | Fault:
    if not address.isascii() and as_text(address) != address:
        return Fault("bad row", "its path isn't UTF-8: rename it")
    kind = "missing photo"
    is_download = is_remote(address) and IN_ZIP not in address  # A zip is kept whole.
    try:
        content, etag = fetcher.fetch(address, known.etag if known else "")
        if content is None:
            assert known
            return known
        digest, kind = content_digest(content), "broken photo"
        if known and known.digest == digest:
            return known._replace(etag=etag)
        image = decode(content, phash.MIN_SIDE)
    except PhotoError as error:
        kind = "oversized photo" if isinstance(error, OversizedError) else kind
        return Fault(kind, error.message, is_download and not isinstance(error, GoneError))
    if is_download:
        keep_download(digest, content)
    width, height = image.info["full_size"]
    return PhotoMetadata(etag, digest, width, height, phash.perceptual_hash(image))


def _key(address: str) -> str:
    """A link's password or token isn't stored."""
    return address if redact_url(address) == address else fingerprint(address)


def _read(store: Store, name: str) -> Iterator[tuple[str, PhotoMetadata]]:
    if store.has(name):
        with store.seeking(name) as file:
            reader = pa.ipc.open_file(file)
            for batch in map(reader.get_batch, range(reader.num_record_batches)):
                addresses, *fields = (batch[column].to_pylist() for column in SCHEMA.names)
                yield from zip(
                    map(_key, addresses), map(PhotoMetadata, *fields, strict=True), strict=True
                )


def _write(store: Store, name: str, metadata: Iterable[tuple[str, PhotoMetadata]]) -> None:
    batches = batched(((key, *fields) for key, fields in metadata), BATCH, strict=False)
    with store.writing(name) as file:
        columns = (list(zip(*batch, strict=True)) for batch in batches)
        write_table(file, SCHEMA, (pa.table(own, schema=SCHEMA) for own in columns))
