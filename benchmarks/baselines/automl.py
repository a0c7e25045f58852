"""AutoGluon MultiModal, run by the Python of its own environment.

python -m benchmarks.baselines.automl FOLDER PHOTOS, where FOLDER holds train, validation and test,
and tagging is timed on the folder PHOTOS. Imports and warming up aren't timed.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd
from autogluon.multimodal import MultiModalPredictor

LIMIT_SECONDS = 900


def main(folder: Path, photos: Path) -> None:
    train, validation, test = (_table(folder / side) for side in ("train", "validation", "test"))
    many = _table(photos)[["image"]]
    with TemporaryDirectory() as scratch:
        started = perf_counter()
        predictor = MultiModalPredictor("label", presets="medium_quality", path=f"{scratch}/model")
        predictor.fit(train, tuning_data=validation, time_limit=LIMIT_SECONDS)
        seconds = perf_counter() - started
        accuracy = (predictor.predict(test[["image"]]) == test.label).mean()
        started = perf_counter()
        predictor.predict(many)
        rate = len(many) / (perf_counter() - started)
    print("\n" + json.dumps({"seconds": seconds, "accuracy": accuracy, "photos_a_second": rate}))


def _table(folder: Path) -> pd.DataFrame:
    files = sorted(folder.absolute().glob("*/*.jpg"))
    return pd.DataFrame({"image": map(str, files), "label": [file.parent.name for file in files]})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
