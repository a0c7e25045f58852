"""lookalike beside the alternatives, one after the other on this machine.

python -m benchmarks.alternatives --data FOLDER [PARTS], where FOLDER holds clothing and myntra.
"""

import json
import shutil
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import click

from benchmarks.clients import median_milliseconds, requests_a_second
from benchmarks.commands import champion_metrics, lookalike, measure, serving
from benchmarks.search import MYNTRA_OPTIONS, read_rows
from lookalike.catalog.sources.disk import find_photos
from lookalike.embedding.backbones.weights import find_weights

PARTS = ["clothing", "fast", "myntra", "http", "accurate", "myntra_accurate"]
COPIES_TAGGED, SEARCHES, ROUNDS = 10, 240, 3
Metrics = dict[str, float]


@dataclass
class Bench:
    data: Path
    scratch: Path
    baselines: bool
    autogluon: Path | None

    def clothing(self) -> None:
        automl = self.automl
        paper = self.baselines and self.baseline(sys.executable, "paper_a", self.data / "clothing")
        ours = self.trained("clothing", "default")
        report("train on clothing", ours, "seconds", "gigabytes", "accuracy", "calibration_error")
        rate = self.tag("default")
        report("  its cascade", ours, "shortcut_share", "accuracy_without_shortcut")
        if automl:
            report("AutoGluon", automl, *automl)
            ratio("train, against AutoGluon", automl["seconds"] / ours["seconds"], 7)
            ratio("tag, against AutoGluon", rate / automl["photos_a_second"], 3)
        if paper:
            report("Paper A", paper, *paper)
            ratio("train, against paper A", paper["seconds"] / ours["seconds"], 5)

    def fast(self) -> None:
        report("train on clothing, fast", self.trained("clothing", "fast"), "seconds", "accuracy")
        self.tag("fast")

    def myntra(self) -> None:
        shown = ("seconds", "gigabytes", "accuracy", "search_precision_at_10")
        ours = self.trained("myntra", "default")
        report("train on myntra", ours, *shown, "search_all_match_at_10", "calibration_error")

    def http(self) -> None:
        """The two services take turns, so that a slow minute of the machine slows both."""
        products = int(self.trained("myntra", "default")["products"])
        rows = [r for r in read_rows(self.data / "myntra/catalog.csv") if r["split"] == "test"]
        photos = [(self.data / "myntra" / row["image"]).read_bytes() for row in rows[:SEARCHES]]
        home, paper_b = self.home("myntra", "default"), "benchmarks.baselines.paper_b"
        with ExitStack() as running:
            services = {"lookalike": running.enter_context(serving(home))[0]}
            if self.baselines:
                theirs = serving(home, products, program=(sys.executable, "-m", paper_b))
                services["paper B"] = running.enter_context(theirs)[0]
            times: dict[str, list[float]] = {name: [] for name in services}
            rates: dict[str, list[float]] = {name: [] for name in services}
            for name, address in ROUNDS * list(services.items()):
                times[name].append(median_milliseconds(address, photos[: SEARCHES // 4]))
                rates[name].append(requests_a_second(address, photos))
        for name in services:
            print(
                f"search, {name}: {median(times[name]):.1f} ms, {median(rates[name]):.1f} a second"
            )
        if self.baselines:
            ratio(
                "latency, against paper B", median(times["paper B"]) / median(times["lookalike"]), 2
            )
            ratio(
                "requests, against paper B",
                median(rates["lookalike"]) / median(rates["paper B"]),
                3,
            )

    def accurate(self) -> None:
        ours = self.trained("clothing", "accurate")
        report("train on clothing, accurate", ours, "seconds", "gigabytes", "accuracy")
        if theirs := self.automl:
            ratio("errors, against AutoGluon", (1 - theirs["accuracy"]) / (1 - ours["accuracy"]), 2)

    def myntra_accurate(self) -> None:
        report("train on myntra, accurate", self.trained("myntra", "accurate"), "accuracy")

    def home(self, catalog: str, config: str) -> Path:
        return self.scratch / f"{catalog}-{config}"

    def trained(self, catalog: str, config: str) -> Metrics:
        source: list[object] = [self.data / catalog]
        if catalog == "myntra":
            source = [self.data / catalog / "catalog.csv", *MYNTRA_OPTIONS]
        return self.train(self.home(catalog, config), *source, "--config", config)

    def train(self, home: Path, *arguments: object) -> Metrics:
        """Each run starts from an empty home, and is kept there for the parts that follow."""
        if not (kept := home / "metrics.json").exists():
            shutil.rmtree(home, ignore_errors=True)
            run = lookalike(home, "train", *arguments)
            cost = {"seconds": run.seconds, "gigabytes": run.gigabytes}
            kept.write_text(json.dumps(champion_metrics(home) | cost))
        return json.loads(kept.read_text())

    def tag(self, config: str) -> float:
        home = self.home("clothing", config)
        runs = [lookalike(home, "tag", self.unseen_photos, "--json") for _ in range(ROUNDS)]
        right = [line["label"] == Path(line["photo"]).parent.name for line in runs[0].lines()]
        rate = len(right) / median(run.seconds for run in runs)
        print(f"tag, {config}: {rate:.0f} photos a second, accuracy {mean(right):.4f}")
        return rate

    @cached_property
    def unseen_photos(self) -> Path:
        """Copies of the test photos: a member is sure of those it learned, so faster on them."""
        for photo in find_photos(self.data / "clothing/test"):
            (folder := self.scratch / "unseen" / photo.parent.name).mkdir(
                parents=True, exist_ok=True
            )
            for copy in range(COPIES_TAGGED):
                shutil.copyfile(photo, folder / f"{copy}-{photo.name}")
        return self.scratch / "unseen"

    @cached_property
    def automl(self) -> Metrics | None:
        folders = (self.data / "clothing", self.unseen_photos)
        return self.baseline(self.autogluon, "automl", *folders) if self.autogluon else None

    def baseline(self, python: object, name: str, *arguments: object) -> Metrics:
        if not (kept := self.scratch / f"{name}.json").exists():
            run = measure(self.scratch, python, "-m", f"benchmarks.baselines.{name}", *arguments)
            kept.write_text(run.output.splitlines()[-1])
        return json.loads(kept.read_text())


def report(title: str, metrics: Metrics, *names: str) -> None:
    print(
        f"{title}: {', '.join(f'{name} {metrics[name]:.4g}' for name in names if name in metrics)}"
    )


def ratio(title: str, times: float, aim: float) -> None:
    print(f"  => {title}: {times:.2f} times better (aim: {aim})")


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--autogluon", type=click.Path(exists=True, path_type=Path), help="Its Python.")
@click.option("--baselines/--no-baselines", default=True, help="Run the two papers.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder whose runs are reused.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(
    data: Path, autogluon: Path | None, baselines: bool, keep: Path | None, parts: list[str]
) -> None:
    for member in ("siglip2-base", "dinov2-small", "mobilenet-v3"):  # Downloads aren't timed.
        find_weights(member, member, None)
    with TemporaryDirectory() as scratch:
        bench = Bench(data.absolute(), (keep or Path(scratch)).absolute(), baselines, autogluon)
        bench.scratch.mkdir(parents=True, exist_ok=True)
        for part in parts or PARTS:
            getattr(bench, part)()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
