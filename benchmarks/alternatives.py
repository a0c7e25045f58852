"""How fast lookalike is beside the alternatives. They take turns, so that a slow minute slows all.

python -m benchmarks.alternatives --data FOLDER [PARTS], where FOLDER holds clothing and myntra.
"""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import mean, median

import click
import numpy as np

from benchmarks.clients import Request, median_milliseconds, requests_a_second, search, similar
from benchmarks.commands import measure
from benchmarks.search import read_rows
from benchmarks.systems import System, with_systems
from lookalike.catalog.sources.disk import find_photos
from lookalike.embedding.backbones.weights import find_weights

PARTS = ["clothing", "myntra", "tag", "fast", "http", "similar", "accurate", "autogluon", "paper_a"]
ROUNDS, COPIES_TAGGED, RIVAL_TAGGED = 3, 4, 64
LONE_REQUESTS, BUSY_REQUESTS, SIMILAR_REQUESTS = 10, 32, 2000


@dataclass
class Bench:
    systems: Sequence[System]
    train_rounds: int
    autogluon_python: Path | None

    def __post_init__(self) -> None:
        self.ours, self.data = self.systems[0], self.systems[0].data

    def clothing(self) -> None:
        self._train("clothing")

    def myntra(self) -> None:
        self._train("myntra")

    def tag(self) -> None:
        """lookalike is timed as a whole command, and the rival once it is warm."""
        few = find_photos(self.unseen_photos)[:RIVAL_TAGGED]

        def rate(system: System, _: int) -> float:
            if system is self.ours:
                return self._tag_rate(system, self.unseen_photos)
            return float(system.run("clothing", "tag-rate", *few).output)

        compare("tag, photos a second", self.systems, rate)

    def fast(self) -> None:
        fast = replace(self.ours, config="fast")
        print(f"train on clothing, fast: {fast.trained('clothing')['seconds']:.0f} s")
        folder = self._copies_of_test(3 * COPIES_TAGGED)
        compare("tag, fast, photos a second", [fast], lambda *_: self._tag_rate(fast, folder))

    def http(self) -> None:
        """No photo or text is sent twice, so no cache helps."""
        rows = [row for row in self.myntra_rows if row["split"] == "test"]
        files = (self.data / "myntra" / row["image"] for row in rows)
        titles = dict.fromkeys(row["productDisplayName"] for row in rows)
        kinds = {
            "photo search": (search(file.read_bytes()) for file in files),
            "words": (search(text=title) for title in titles),
        }
        with ExitStack() as running:
            addresses = {s: running.enter_context(s.serving("myntra")) for s in self.systems}
            for kind, requests in kinds.items():
                self._time_requests(kind, requests, addresses)

    def similar(self) -> None:
        requests = (similar(row["id"]) for row in self.myntra_rows)
        rounds = [list(islice(requests, SIMILAR_REQUESTS)) for _ in range(ROUNDS)]
        with self.ours.serving("myntra") as address:
            for title in ("/similar, a product's first request", "/similar, a later one"):
                compare(title, [self.ours], lambda _, n: requests_a_second(address, rounds[n]))

    def accurate(self) -> None:
        metrics = replace(self.ours, config="accurate").trained("myntra")
        print(f"accurate on myntra: {metrics['accuracy']:.4f}, in {metrics['seconds']:.0f} s")

    def autogluon(self) -> None:
        """Its limit is the time that lookalike took."""
        if self.autogluon_python:
            limit = round(self.ours.trained("clothing")["seconds"])
            outcome = self._baseline(self.autogluon_python, "automl", limit)
            print(f"AutoGluon, given {limit} s: {outcome}")

    def paper_a(self) -> None:
        print(f"Paper A: {self._baseline(sys.executable, 'paper_a')}")

    def _train(self, catalog: str) -> None:
        def seconds(system: System, round: int) -> float:
            return system.trained(catalog, round)["seconds"]

        compare(f"train on {catalog}, seconds", self.systems, seconds, self.train_rounds)
        for system in self.systems:
            accuracy, held = map(system.trained(catalog).get, ("accuracy", "gigabytes"))
            print(f"  {system.name}: accuracy {accuracy:.4f}, {held:.1f} GB")

    def _time_requests(
        self, kind: str, requests: Iterator[Request], addresses: dict[System, str]
    ) -> None:
        lone, busy = (
            [list(islice(requests, count)) for _ in range(ROUNDS + 1)]
            for count in (LONE_REQUESTS, BUSY_REQUESTS)
        )
        for address in addresses.values():
            requests_a_second(address, lone[-1])  # Warms it up.
        compare(
            f"{kind}, ms", self.systems, lambda s, n: median_milliseconds(addresses[s], lone[n])
        )
        compare(
            f"{kind}, a second", self.systems, lambda s, n: requests_a_second(addresses[s], busy[n])
        )

    def _tag_rate(self, system: System, folder: Path) -> float:
        run = system.run("clothing", "tag", folder, "--json")
        right = [line["label"] == Path(line["photo"]).parent.name for line in run.lines()]
        print(f"  accuracy {mean(right):.4f} on {len(right)} photos")
        return len(right) / run.seconds

    def _baseline(self, python: object, name: str, *arguments: object) -> str:
        command = (python, "-m", f"benchmarks.baselines.{name}", self.data / "clothing", *arguments)
        return measure(self.ours.work, *command).output.splitlines()[-1]

    @cached_property
    def myntra_rows(self) -> list[dict[str, str]]:
        rows = read_rows(self.data / "myntra/catalog.csv")
        return [rows[n] for n in np.random.default_rng(0).permutation(len(rows))]

    @cached_property
    def unseen_photos(self) -> Path:
        return self._copies_of_test(COPIES_TAGGED)

    def _copies_of_test(self, copies: int) -> Path:
        """A cascade is sure of the photos that it learned from, and so faster on those."""
        root = self.ours.work / f"unseen-{copies}"
        for photo in find_photos(self.data / "clothing/test"):
            (folder := root / photo.parent.name).mkdir(parents=True, exist_ok=True)
            for copy in range(copies):
                shutil.copyfile(photo, folder / f"{copy}-{photo.name}")
        return root


def compare(
    title: str,
    systems: Sequence[System],
    measured: Callable[[System, int], float],
    rounds: int = ROUNDS,
) -> None:
    """Prints each system's median and range, and the larger median over the smaller."""
    results = np.array([[measured(system, n) for system in systems] for n in range(rounds)]).T
    each = [
        f"{system.name} {median(own):.1f} ({own.min():.1f} to {own.max():.1f})"
        for system, own in zip(systems, results, strict=True)
    ]
    medians = np.median(results, axis=1)
    ratio = [f"a factor of {medians.max() / medians.min():.2f}"] * (len(systems) > 1)
    print(f"{title}: {'; '.join(each + ratio)}", flush=True)


@click.command(help=__doc__)
@click.option("--autogluon", type=click.Path(exists=True, path_type=Path), help="Its Python.")
@click.option("--train-rounds", default=ROUNDS, help="The rival takes long to train.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@with_systems
def main(
    systems: list[System], autogluon: Path | None, train_rounds: int, parts: list[str]
) -> None:
    for member in ("siglip2-base", "mobilenet-v3"):  # Downloads aren't timed.
        find_weights(member, member, None)
    bench = Bench(systems, train_rounds, autogluon)
    for part in parts or PARTS:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
