"""Each shard's photos, listed apart, so that a shard's memory doesn't grow with the catalog."""

import pyarrow as pa

from lookalike.catalog.arrow import Photos
from lookalike.storage.mapped import write_table
from lookalike.storage.store import Store


def write_shards(store: Store, name: str, photos: Photos, count: int) -> None:
    shards = photos.numbers("key") % count
    for number in range(count):
        with store.writing(f"shards/{name}/{number}.arrow") as file:
            write_table(file, Photos.SCHEMA, photos[shards == number].batches())


def read_shard(store: Store, name: str, number: int) -> Photos:
    return Photos.of_table(pa.ipc.open_file(store.read(f"shards/{name}/{number}.arrow")).read_all())
