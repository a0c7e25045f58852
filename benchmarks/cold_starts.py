"""Whether cold searches finish on a busy machine: python -m benchmarks.cold_starts --help"""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter

import click

from benchmarks.commands import PROGRAM
from lookalike.catalog.sources.disk import find_photos

PHOTOS = 10
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.option("--home", type=FOLDER, required=True, help="A home that has a champion.")
@click.option("--photos", type=FOLDER, required=True, help="Its first ten photos are the queries.")
@click.option("--name", default="lookalike", help="The model.")
@click.option("--runs", default=200)
@click.option("--at-once", default=3)
@click.option("--timeout", default=120, help="Seconds after which a search counts as hung.")
def main(home: Path, photos: Path, name: str, runs: int, at_once: int, timeout: int) -> None:
    """Run `lookalike search` in new processes. Ends with status 1 unless all of them answer."""
    if len(queries := find_photos(photos)[:PHOTOS]) < PHOTOS:
        raise click.UsageError(f"{photos} has fewer than {PHOTOS} photos.")
    command = [PROGRAM, "search", *map(str, queries), "--name", name, "--json"]
    environment = os.environ | {"LOOKALIKE_HOME": str(home)}

    def search(_: int) -> tuple[str, float]:
        started = perf_counter()
        try:
            done = subprocess.run(command, env=environment, capture_output=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            return "hung", timeout
        if done.returncode:
            click.echo(done.stderr, err=True)
        return "failed" if done.returncode else "finished", perf_counter() - started

    with ThreadPoolExecutor(at_once) as pool:
        endings, seconds = zip(*pool.map(search, range(runs)), strict=True)
    counts = Counter(endings)
    click.echo(
        f"{counts['finished']} of {runs} finished, {counts['hung']} hung, {counts['failed']} "
        f"failed. Median {median(seconds):.1f} s, slowest {max(seconds):.1f} s."
    )
    sys.exit(counts["finished"] < runs)


if __name__ == "__main__":
    main()
