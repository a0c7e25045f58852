"""A large catalog, made from myntra's photos, through the real pipeline and the service.

python -m benchmarks.scale --data FOLDER --work FOLDER --products 1000000 [PART ...]

The parts are train, index, serve and refresh. `--work` keeps the photos and the home between them.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from threading import Event, Thread
from time import perf_counter, sleep, time

import click
import psutil
import requests

from benchmarks.clients import median_milliseconds, search
from benchmarks.commands import PROGRAM, folder_bytes, lookalike, serving
from benchmarks.large_catalogs import Row, grow, read_products, write_rows
from benchmarks.systems import MYNTRA_OPTIONS

PARTS = ("train", "index", "serve", "refresh")
SEARCHES, ROUNDS = 1000, 3


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--work", required=True, type=click.Path(path_type=Path))
@click.option("--products", default=1_000_000)
@click.option("--config", default="fast")
def main(parts: tuple[str, ...], data: Path, work: Path, products: int, config: str) -> None:
    originals, work = read_products(data.absolute() / "myntra/catalog.csv"), work.absolute()
    home, table = work / f"{Path(config).stem}-{products}", work / f"{products}.csv"
    parts = parts or PARTS
    work.mkdir(exist_ok=True)
    if not table.exists():
        write_rows(table, grow(originals, work, range(products)))
    if "train" in parts:
        by_step(home, "train", table, "--config", config, *MYNTRA_OPTIONS)
    if "index" in parts:  # In a process of its own, whose memory goes with it.
        command = [sys.executable, "-m", "benchmarks.recall", "--data", data, "--home", home]
        subprocess.run(list(map(str, command)), check=True)
    if "serve" in parts:
        serve(home, originals, work, products)
    if "refresh" in parts:
        by_step(home, "refresh")


def by_step(home: Path, *arguments: object) -> None:
    """Private memory leaves out mapped files, which the system can drop."""
    samples, over, before = list[tuple[float, int, int]](), Event(), folder_bytes(home)

    def watch() -> None:
        while not over.wait(0.1):
            for child in psutil.Process().children():
                used = child.memory_info()
                samples.append((time(), used.rss, used.rss - used.shared))

    Thread(target=watch, daemon=True).start()
    run = lookalike(home, *arguments)
    over.set()
    stored = (folder_bytes(home) - before) / 1e9
    print(f"{arguments[0]}: {run.seconds:.0f} s, {run.gigabytes:.2f} GB; {stored:.2f} GB stored")
    print(run.output)
    for step, start, end in step_times(home):
        own = [sample for sample in samples if start <= sample[0] <= end + 0.1]
        resident, private = (max((s[n] for s in own), default=0) / 1e9 for n in (1, 2))
        print(f"  {step}: {end - start:.1f} s, {resident:.2f} GB, {private:.2f} GB private")


def step_times(home: Path) -> list[tuple[str, float, float]]:
    """Of the last run."""
    os.environ["LOOKALIKE_HOME"] = str(home)
    from lookalike.tracking.connection import connect

    experiment = (client := connect()).get_experiment_by_name("lookalike")
    assert experiment
    runs = client.search_runs([experiment.experiment_id], "metrics.`seconds/ingest` > 0")
    names = [name for name in runs[0].data.metrics if name.startswith("seconds/")]
    logged = [client.get_metric_history(runs[0].info.run_id, name)[-1] for name in names]
    ends = [(m.key.removeprefix("seconds/"), m.timestamp / 1000, m.value) for m in logged]
    return sorted(((step, end - took, end) for step, end, took in ends), key=lambda own: own[2])


def serve(home: Path, originals: list[Row], work: Path, products: int) -> None:
    photos = [Path(row["image"]).read_bytes() for row in originals[::11][:SEARCHES]]
    with serving(home) as (address, process):

        def report(when: str) -> None:
            used = process.memory_info()
            resident, private = used.rss / 1e9, (used.rss - used.shared) / 1e9
            print(f"The service {when}: {resident:.2f} GB, {private:.2f} GB private")

        milliseconds = median_milliseconds(address, list(map(search, photos)))
        for row in originals[::100]:
            words = {"text": row["productDisplayName"]}
            requests.get(f"{address}/v1/search", words).raise_for_status()
        report(f"after {len(photos):,} searches of {milliseconds:.1f} ms")
        numbers = (range(products + 10 * n, products + 10 * n + 10) for n in range(ROUNDS))
        seconds = [publish(home, address, list(grow(originals, work, n)), work) for n in numbers]
        print(f"Ten new products served in {median(seconds):.1f} s ({max(seconds):.1f} at most)")
        median_milliseconds(address, list(map(search, photos)))
        report("after those changes")
    for _ in range(ROUNDS):
        lookalike(home, "rollback")


def publish(home: Path, address: str, rows: list[Row], work: Path) -> float:
    """Seconds from the command's start until the service has the last of these products."""
    command = [PROGRAM, "refresh", "--changes", str(write_rows(work / "changes.csv", rows))]
    environment, started = os.environ | {"LOOKALIKE_HOME": str(home)}, perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as refresh:
        while not requests.get(f"{address}/v1/products/{rows[-1]['id']}/similar").ok:
            if refresh.poll():
                sys.exit("The refresh failed.")
            sleep(0.2)
        return perf_counter() - started


if __name__ == "__main__":
    main()
