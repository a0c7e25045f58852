"""lookalike and its rival, behind the same commands, and the homes that each has trained."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from benchmarks.commands import PROGRAM, Measured, measure, serving

MYNTRA_OPTIONS = ("--label", "articleType", "--attributes", "baseColour,gender")
CATALOGS = {
    "clothing": ("clothing",),
    "myntra": ("myntra/catalog.csv", *MYNTRA_OPTIONS),
    "views": ("views/catalog.csv", "--label", "type", "--attributes", "colour"),
}
Metrics = dict[str, float]


@dataclass(frozen=True)
class System:
    name: str
    program: tuple[str, ...]
    data: Path
    work: Path
    config: str = "default"

    def home(self, catalog: str, round: int = 0) -> Path:
        return self.work / f"{self.name}-{self.config}-{catalog}-{round}"

    def run(self, catalog: str, *arguments: object) -> Measured:
        self.trained(catalog)
        return measure(self.home(catalog), *self.program, *arguments)

    def trained(self, catalog: str, round: int = 0) -> Metrics:
        """A round starts from an empty home, which is kept for the benchmarks that follow."""
        home, (source, *options) = self.home(catalog, round), CATALOGS[catalog]
        if not (kept := home / "metrics.json").exists():
            shutil.rmtree(home, ignore_errors=True)
            command = ("train", self.data / source, *options, "--config", self.config)
            run = measure(home, *self.program, *command)
            [status] = measure(home, *self.program, "status", "--json").lines()
            cost = {"seconds": run.seconds, "gigabytes": run.gigabytes}
            kept.write_text(json.dumps(status["metrics"] | cost))
        return json.loads(kept.read_text())

    @contextmanager
    def serving(self, catalog: str) -> Iterator[str]:
        self.trained(catalog)
        with serving(self.home(catalog), program=(*self.program, "serve")) as (address, _):
            yield address


def with_systems(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say where things are. The command gets lookalike, then any rival."""

    @click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
    @click.option("--work", default=".bench", type=Path, help="Trained homes are reused from here.")
    @click.option("--rival", type=click.Path(exists=True), help="The Python of its environment.")
    @wraps(command)
    def run(data: Path, work: Path, rival: str | None, **options: Any) -> None:
        programs: dict[str, tuple[str, ...]] = {"lookalike": (PROGRAM,)}
        if rival:
            programs["rival"] = (rival, "-m", "benchmarks.baselines.siglip")
        work.mkdir(parents=True, exist_ok=True)
        places = data.absolute(), work.absolute()
        command([System(name, program, *places) for name, program in programs.items()], **options)

    return run
