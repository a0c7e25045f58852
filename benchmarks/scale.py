"""Search among a million products, made by perturbing the champion's own vectors.

python -m benchmarks.scale --home HOME, where HOME holds a release with learned attributes.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import click
import numpy as np
import psutil

from lookalike.index.neighbours import NearestNeighbours, exact_nearest
from lookalike.index.product_table import Column, Predictions, StringArray
from lookalike.index.search import SearchIndex, SearchParams
from lookalike.models.heads import l2_normalize, softmax
from lookalike.models.model_set import ModelOutputs
from lookalike.release.answers import Options
from lookalike.release.contents import Release
from lookalike.release.folder import read_release
from lookalike.storage.stored import Array, Stored
from lookalike.tracking.registry import Registry

QUERIES, TUNING_QUERIES = 500, 300
NOISE = 0.5  # An embedding's length is 1, and this is about as far as its nearest neighbour.
FILTERS = {"no filter": [], "a filter that keeps 1%": ["price=7"]}


class Asked(Stored):
    embeddings: Array
    probabilities: dict[str, Array]
    exact: dict[str, Array]


@click.command(help=__doc__)
@click.option("--home", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--products", default=1_000_000)
@click.option("--measure", is_flag=True, hidden=True)
def main(home: Path, products: int, measure: bool) -> None:
    if measure:
        return measure_in(home)
    os.environ["LOOKALIKE_HOME"] = str(home)
    registry = Registry("lookalike")
    with TemporaryDirectory() as scratch:
        enlarge(read_release(registry.folder(registry.champion())), products, Path(scratch))
        # In a new process, on one thread as in the service.
        command = [sys.executable, "-m", "benchmarks.scale", "--measure", "--home", scratch]
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return None


def enlarge(real: Release, count: int, folder: Path) -> None:
    """Some real products are kept out of the index, to be the queries."""
    random, space, table = np.random.default_rng(0), real.models.space, real.products
    order = random.permutation(len(table))
    outside, inside = np.split(order, [QUERIES + TUNING_QUERIES])
    sources = random.choice(inside, count)
    vectors = real.index.neighbours.vectors(real.index.first_rows(np.arange(len(table))))[sources]
    for block in np.array_split(space.embeddings_in(vectors), 100):
        block[:] = l2_normalize(
            block + NOISE * l2_normalize(random.standard_normal(block.shape, "f4"))
        )

    embeddings = real.ranking.embeddings(outside)
    probabilities = {}
    for column, values in real.models.values.items():
        scores = random.normal(size=(len(outside), len(values))).astype("f4")
        scores[np.arange(len(outside)), table.predictions[column].numbers[outside]] += 6
        probabilities[column] = softmax(scores)
    queries = space.encode_query(embeddings, probabilities)[0]

    started = perf_counter()
    neighbours = NearestNeighbours.build(vectors, "cosine", queries[QUERIES:])
    print(
        f"Built in {perf_counter() - started:.0f} s: {neighbours.nprobe} of {neighbours.nlist} "
        f"lists read, for a recall of {neighbours.recall:.3f}"
    )
    prices = random.integers(0, 100, count)
    cheap = np.flatnonzero(prices == 7)
    exact = (
        exact_nearest(vectors, queries[:QUERIES]),
        cheap[exact_nearest(vectors[cheap], queries[:QUERIES])],
    )
    Asked(
        embeddings=embeddings,
        probabilities=probabilities,
        exact=dict(zip(FILTERS, exact, strict=True)),
    ).save(folder / "asked")

    columns = {
        n: c.model_copy(update={"codes": c.codes[sources]}) for n, c in table.columns.items()
    }
    grown = {
        "ids": StringArray.of(f"{number:010}" for number in range(count)),
        "id_order": np.arange(count, dtype="i4"),
        "titles": StringArray.of(table.titles[source] for source in sources),
        "links": StringArray.of([None] * count),
        "thumbnails": StringArray.of([None] * count),
        "styles": np.arange(count, dtype="i4"),
        "columns": columns | {"price": Column.of(map(str, prices))},
        "predictions": {
            name: Predictions(numbers=own.numbers[sources], confidence=own.confidence[sources])
            for name, own in table.predictions.items()
        },
        "in_distribution": table.in_distribution[sources],
    }
    index = SearchIndex(neighbours=neighbours, owners=np.arange(count, dtype="i4"))
    Release(models=real.models, index=index, products=table.model_copy(update=grown)).save(folder)


def measure_in(folder: Path) -> None:
    asked, before = Asked.load(folder / "asked"), psutil.Process().memory_info().rss
    release = Release.load(folder)
    outputs = ModelOutputs(
        asked.probabilities, np.ones(len(asked.embeddings), bool), asked.embeddings
    )
    for name, filters in FILTERS.items():
        options, milliseconds = Options(filters=filters), []
        params: SearchParams = release.search_params(options)
        found = release.ranking.by_photo(outputs.rows(slice(QUERIES)), params)
        pairs = zip(found, asked.exact[name], strict=True)
        recall = np.mean([np.isin(exact, [m.product for m in ours]) for ours, exact in pairs])
        for row in range(QUERIES):
            started = perf_counter()
            release.search([""], outputs.rows(slice(row, row + 1)), options)
            milliseconds.append(1000 * (perf_counter() - started))
        median, p95 = np.percentile(milliseconds, [50, 95])
        print(f"With {name}: recall@10 {recall:.3f}, median {median:.1f} ms, p95 {p95:.1f} ms")
    grown = psutil.Process().memory_info().rss - before
    print(f"Memory: {grown / len(release.products):.0f} bytes a product")


if __name__ == "__main__":
    main()
