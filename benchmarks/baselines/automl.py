"""AutoGluon MultiModal, run by the Python of its own environment.

python -m benchmarks.baselines.automl FOLDER SECONDS, where FOLDER holds train, validation and test,
and SECONDS is its limit. Imports and warming up aren't timed.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd
from autogluon.multimodal import MultiModalPredictor


def main(folder: Path, limit: int) -> None:
    train, validation, test = (_table(folder / side) for side in ("train", "validation", "test"))
    with TemporaryDirectory() as scratch:
        started = perf_counter()
        predictor = MultiModalPredictor("label", presets="medium_quality", path=f"{scratch}/model")
        predictor.fit(train, tuning_data=validation, time_limit=limit)
        seconds = perf_counter() - started
        accuracy = (predictor.predict(test[["image"]]) == test.label).mean()
    print("\n" + json.dumps({"seconds": seconds, "accuracy": accuracy}))


def _table(folder: Path) -> pd.DataFrame:
    files = sorted(folder.absolute().glob("*/*.jpg"))
    return pd.DataFrame({"image": map(str, files), "label": [file.parent.name for file in files]})


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
