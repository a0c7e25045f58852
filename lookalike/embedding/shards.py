"""Each shard's photos, listed apart, so that a shard's memory doesn't grow with the catalog."""

from collections.abc import Iterable

from pydantic import TypeAdapter

from lookalike.catalog.products import Photo
from lookalike.storage.store import Store

PHOTOS = TypeAdapter(list[Photo])


def write_shards(store: Store, name: str, photos: Iterable[Photo], count: int) -> None:
    shards: list[list[Photo]] = [[] for _ in range(count)]
    for photo in photos:
        shards[int(photo.digest, 16) % count].append(photo)
    for number, shard in enumerate(shards):
        store.write(f"shards/{name}/{number}.json", PHOTOS.dump_json(shard))


def read_shard(store: Store, name: str, number: int) -> list[Photo]:
    return PHOTOS.validate_json(store.read(f"shards/{name}/{number}.json"))
