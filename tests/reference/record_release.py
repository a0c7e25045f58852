"""Saves a tiny release for a new format: python -m tests.reference.record_release

Every later version must open those already here, so none is ever recorded again.
"""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from lookalike.release.manifest import FORMAT
from lookalike.tracking.registry import Registry
from tests.commands import run, write_config
from tests.servers import site
from tests.shops import encoded, photo

COLOURS = {"hat": "Red", "shoe": "Blue"}
MEMBER = {
    "backbone": "cnn",
    "size": 28,
    "cnn": {"filters": [4]},
    "dense": {"widths": [8]},
    "training": {"epochs": 20, "batch": 8, "patience": None},
}

if __name__ == "__main__":
    name = Path(__file__).with_name(f"release-{FORMAT}")
    assert not name.with_suffix(".zip").exists()
    pages = {f"/{label}-{n}": encoded(photo(label, n)) for label in COLOURS for n in range(16)}
    rows = [
        f"{p[1:]},{p},{(label := p[1:].split('-')[0])},{COLOURS[label]},{len(p)}" for p in pages
    ]
    pages["/catalog.csv"] = "\n".join(["id,image,label,colour,price", *rows]).encode()
    with TemporaryDirectory() as scratch, site(pages) as server:
        os.environ["LOOKALIKE_HOME"] = scratch
        config = write_config(Path(scratch), members=[MEMBER])
        run("lookalike", "train", f"{server.address}/catalog.csv", "--config", config)
        registry = Registry("lookalike")
        shutil.make_archive(name, "zip", registry.folder(registry.champion()))
        print(json.loads(run("lookalike", "status", "--json").stdout)["metrics"]["accuracy"])
