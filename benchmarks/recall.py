"""The champion's index against exact search, for myntra's own photos as queries.

python -m benchmarks.recall --data FOLDER --home HOME, where `benchmarks.scale` made HOME.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import Any

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.large_catalogs import read_products
from lookalike import load
from lookalike.environment import prepare_zenml
from lookalike.index.neighbours import exact_nearest
from lookalike.release.answers import Options
from lookalike.release.building import BATCH, predict_products
from lookalike.release.query import Query
from lookalike.storage.stored import Array

QUERIES = 500
FILTERS = {"no filter": [], "a filter that keeps 1%": ["price=7"]}


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--home", required=True, type=click.Path(exists=True, path_type=Path))
def main(data: Path, home: Path) -> None:
    os.environ["LOOKALIKE_HOME"] = str(home)
    prepare_zenml()
    from lookalike.lifecycle.champion import Champion
    from lookalike.tracking.registry import Registry
    from steps.context import feature_cache

    shop, rows = load(), read_products(data / "myntra/catalog.csv")
    products = Champion(Registry("lookalike").champion()).provenance.catalog.products
    release, models, cache = shop.release, shop.release.models, feature_cache()
    photos = [Query.of(rows[n]["image"]) for n in np.random.default_rng(0).permutation(len(rows))]
    batches = (outputs for _, outputs in shop.engine.predict(photos[:QUERIES], True) if outputs)
    asked = [b.rows(slice(n, n + 1)) for b in batches for n in range(len(b.embeddings))]
    encode = models.space.encode_query
    queries = np.vstack(
        [encode(a.embeddings, models.applicable(a.probabilities))[0] for a in asked]
    )

    def unrounded(positions: Array) -> Iterator[Array]:
        for start in range(0, len(positions), BATCH):
            own = predict_products(products[positions[start : start + BATCH]], models, cache)
            yield models.space.stored(own.embeddings, own.values)

    for name, filters in FILTERS.items():
        options = Options(filters=filters)
        mask = release.search_params(options).mask
        allowed = np.arange(len(products)) if mask is None else np.flatnonzero(mask)
        exact = allowed[exact_nearest(unrounded(allowed), queries)]
        neighbours, effort = release.index.by_look.neighbours, len(products) / len(allowed)
        lookup = partial(neighbours.search, depth=10, allowed=mask, effort=effort)
        recall = np.mean(list(map(np.isin, exact, lookup(queries)[1], strict=True)))
        print(f"With {name}: recall@10 {recall:.3f}")
        report("the index", lookup, queries[:, None])
        report("a photo's whole search", partial(release.search, [""], options=options), asked)


def report(name: str, search: Callable[[Any], object], queries: Iterable[object]) -> None:
    with threadpool_limits(1):  # As in the service.
        seconds = [timeit(partial(search, query), number=1) for query in queries]
    median, p95 = 1000 * np.percentile(seconds, [50, 95])
    print(f"  {name}: median {median:.1f} ms, p95 {p95:.1f} ms")


if __name__ == "__main__":
    main()
