"""A release as an MLflow model. MLflow calls `_load_pyfunc`, so nothing is pickled."""

from pathlib import Path
from typing import Any

import pandas as pd

from lookalike.release.answers import DEFAULT_RESULTS, Options
from lookalike.release.engine import Engine, Query

COLUMNS = ["label", "confidence", "unsure", "attributes", "confidences", "results", "error"]


class LookalikeModel:
    """Takes bytes and never paths, so a served model can't be made to read its host's files."""

    def __init__(self, folder: Path) -> None:
        self._engine = Engine(folder)

    def predict(self, photos: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        queries = [Query("", bytes(content)) for content in photos["photo"]]
        params = params or {}
        if k := params.get("k", DEFAULT_RESULTS):
            sold_out = params.get("include_sold_out", False)
            options = Options(k, params.get("filter", []), include_sold_out=sold_out)
        answers = self._engine.search(queries, options) if k else self._engine.tag(queries)
        rows = [dict.fromkeys(COLUMNS) | answer.model_dump(exclude={"photo"}) for answer in answers]
        return pd.DataFrame(rows, index=photos.index, columns=COLUMNS, dtype=object)


def _load_pyfunc(folder: str) -> LookalikeModel:
    return LookalikeModel(Path(folder))
