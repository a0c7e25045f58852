"""Saves a tiny home of an earlier commit, with its answers.

python -m tests.reference.record_home CHECKOUT, where CHECKOUT is a clone at that commit.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tests.commands import run, write_config
from tests.shops import photo

COLOURS = {"hat": "Red", "shirt": "Green", "shoe": "Blue"}
TRAINING = {"epochs": 12, "batch": 8, "patience": None}
CNN = {"backbone": "cnn", "size": 28, "dense": {"widths": [8]}, "training": TRAINING}
SETTINGS = {
    "catalog": {"validation_share": 0.4},
    "members": [
        CNN | {"name": "small", "cnn": {"filters": [2]}},
        CNN | {"name": "large", "cnn": {"filters": [4, 4]}},
    ],
    "ensemble": {"candidates": ["blend"], "ask_first": "small", "most_changed": 0.2},
}
QUESTIONS = [
    "tag queries",
    "tag --all",
    "search queries -k 3",
    "search queries -k 3 --filter price>20",
    "search --id hat-1 --id shoe-2 -k 3",
]


def write_shop(project):
    """Some queries are blends of two products, so that both stages of the cascade answer."""
    for folder in ("photos", "queries"):
        (project / folder).mkdir()
    rows = ["id,image,label,colour,price"]
    for label, colour in COLOURS.items():
        for n in range(24):
            photo(label, n).save(project / f"photos/{label}-{n}.jpg", quality=50)
            rows.append(f"{label}-{n},photos/{label}-{n}.jpg,{label},{colour},{10 + n}")
    for n in range(6):
        blend = Image.blend(photo("hat", 99), photo("shoe", 99), n / 5)
        blend.save(project / f"queries/{n}.jpg")
    return rows


def record(project, checkout):
    env = {
        "PYTHONPATH": str(checkout),
        "LOOKALIKE_HOME": str(project / ".lookalike"),
        "LOOKALIKE_PRECISION": "f32",
    }

    def command(line):
        return run("lookalike", *line.split(), env=env, cwd=project, timeout=600).stdout

    def answers():
        return {q: list(map(json.loads, command(f"{q} --json").splitlines())) for q in QUESTIONS}

    rows = write_shop(project)
    (project / "catalog.csv").write_text("\n".join(rows[:-1]) + "\n")
    print(command(f"train catalog.csv --config {write_config(project, **SETTINGS).name}"))
    first = answers()
    (project / "catalog.csv").write_text("\n".join(rows) + "\n")
    print(command("refresh"))
    (project / "answers.json").write_text(json.dumps({1: first, 2: answers()}))


def trim(home):
    """Leaves the registry and the releases. The rest is large, or describes the machine."""
    runs = "artifacts/*/*/artifacts"
    unwanted = [path for path in home.iterdir() if path.name not in ("artifacts", "mlflow.db")]
    unwanted += [path for path in home.glob(f"{runs}/*") if path.name != "model"]
    for path in [*unwanted, *home.glob(f"{runs}/model/code")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    with closing(sqlite3.connect(home / "mlflow.db", isolation_level=None)) as database:
        database.execute("DELETE FROM tags WHERE key LIKE 'mlflow.source.%'")
        database.execute("VACUUM")


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=checkout, text=True)[:7]
    with TemporaryDirectory() as scratch:
        record(project := Path(scratch), checkout)
        trim(project / ".lookalike")
        with tarfile.open(Path(__file__).with_name(f"home-{commit}.tar.xz"), "x:xz") as archive:
            archive.add(project, ".")
