"""How long photos that were kept from the champion have been out of reach."""

import json

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import KEPT_PHOTO
from lookalike.storage.store import Store


def count_unreachable_runs(store: Store, name: str, catalog: Catalog) -> dict[str, int]:
    """For each product with such a photo, the runs in a row that found it so, this one too."""
    file = f"unreachable/{name}.json"
    before = json.loads(store.read(file)) if store.has(file) else {}
    ids = [problem.id for problem in catalog.problems.of_kind(KEPT_PHOTO) if problem.id]
    runs = {id: before.get(id, 0) + 1 for id in ids}
    if runs or before:
        store.write(file, json.dumps(runs).encode())
    return runs
