"""A refresh killed in each of its steps, and one on a full disk, while the champion is served.

python -m benchmarks.crashes --photos FOLDER --disk FOLDER, where the first holds class folders and
the second is a file system of a few GB, which this fills up for a moment.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from time import sleep

import click
import requests

from benchmarks.commands import PROGRAM, champion_metrics, lookalike, serving
from lookalike.catalog.sources.disk import find_photos

STARTED = re.compile(r"Step (\S+) has started")
COLOUR = re.compile(r"\x1b\[[\d;]*m")


@click.command(help=__doc__)
@click.option("--photos", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--disk", required=True, type=click.Path(exists=True, path_type=Path))
def main(photos: Path, disk: Path) -> None:
    if shutil.disk_usage(disk).total > 20e9:
        raise click.UsageError("--disk is too large to be meant for filling up.")
    home, shop, files = disk / "home", disk / "shop", find_photos(photos)

    def stock(part: int) -> None:
        for file in files[part::3]:
            (shop / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, shop / file.parent.name / file.name)

    stock(0)
    lookalike(home, "train", shop, "--config", "fast")
    with serving(home) as (address, _):

        def served() -> str:
            answer = requests.post(f"{address}/v1/search", files={"photo": files[0].read_bytes()})
            return f"{answer.status_code} from version {answer.headers.get('Lookalike-Version')}"

        stock(1)
        killed: list[str] = []
        while step := kill_in_next_step(home, killed):
            killed.append(step)
            print(f"Killed in {step}: the service answers {served()}")
        sleep(5)
        embedded = champion_metrics(home)["photos_embedded"]
        print(f"Then it finishes, with {embedded:.0f} photos embedded: {served()}")

        stock(2)
        for megabytes in (0, 10):
            fill(disk / "filler", megabytes)
            lookalike(home, "refresh", status=1)
            print(f"With {megabytes} MB free it fails: {served()}")
            (disk / "filler").unlink()
        lookalike(home, "refresh")
        sleep(5)
        embedded = champion_metrics(home)["photos_embedded"]
        print(f"With room it finishes, with {embedded:.0f} photos embedded: {served()}")


def kill_in_next_step(home: Path, killed: list[str]) -> str | None:
    """Returns the step, or None if the run came to its end with no new one."""
    shutil.rmtree(home / "logs")
    environment = os.environ | {"LOOKALIKE_HOME": str(home)}
    with subprocess.Popen([PROGRAM, "refresh"], env=environment, stdout=sys.stderr) as run:
        while run.poll() is None:
            steps = STARTED.findall(
                COLOUR.sub("", "".join(map(Path.read_text, home.glob("logs/*"))))
            )
            if steps and steps[-1] not in killed:
                sleep(0.15)  # Into the step's own work.
                run.kill()
                return steps[-1]
            sleep(0.02)
    assert run.returncode == 0
    return None


def fill(file: Path, megabytes_left: int) -> None:
    with suppress(OSError), file.open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(2**20))
    os.truncate(file, file.stat().st_size - megabytes_left * 2**20)


if __name__ == "__main__":
    main()
