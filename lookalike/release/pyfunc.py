"""A release as an MLflow model. MLflow calls `_load_pyfunc`, so nothing is pickled."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from pydantic import BaseModel

from lookalike.photos.box import Box
from lookalike.release.answers import DEFAULT_RESULTS, Options
from lookalike.release.fetching import fetch_files
from lookalike.release.query import Query
from lookalike.release.shop import Shop

COLUMNS = [
    "label",
    "confidence",
    "unsure",
    "attributes",
    "confidences",
    "results",
    "error",
    "garments",
]
INPUTS = {"photo": "binary", "id": "string", "text": "string", "box": "string"}
PARAMS = [
    ParamSpec("k", "long", DEFAULT_RESULTS),
    ParamSpec("text", "string", ""),  # For every row that has none of its own.
    ParamSpec("filter", "string", [], (-1,)),
    ParamSpec("one_per_style", "boolean", False),
    ParamSpec("diversity", "double", 0.0),
    ParamSpec("include_sold_out", "boolean", False),
    ParamSpec("all_colours", "boolean", False),
    ParamSpec("any_audience", "boolean", False),
    ParamSpec("outfit", "boolean", False),
]
SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec(kind, name, required=False) for name, kind in INPUTS.items()]),
    params=ParamSchema(PARAMS),
)


class LookalikeModel:
    """Takes bytes and never paths, so a served model can't be made to read its host's files."""

    def __init__(self, folder: Path) -> None:
        fetch_files(folder)
        self._shop = Shop(folder)

    def predict(self, rows: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        given = {spec.name: spec.default for spec in PARAMS} | (params or {})
        words, outfit = given.pop("text"), given.pop("outfit")
        queries = [_query(row, words) for row in rows.to_dict("records")]
        answers: Iterable[BaseModel]
        if given["k"] or outfit:
            ask = self._shop.iter_outfits if outfit else self._shop.iter_search
            answers = ask(queries, Options(filters=given.pop("filter"), **given))
        else:
            answers = self._shop.iter_tags(queries)
        cells = [dict.fromkeys(COLUMNS) | answer.model_dump() for answer in answers]
        return pd.DataFrame(cells, index=rows.index, columns=COLUMNS, dtype=object)


def _query(row: dict[str, Any], words: str) -> Query:
    photo, id, text, box = (None if pd.isna(row.get(name)) else row[name] for name in INPUTS)
    return Query(
        content=None if photo is None else bytes(photo),
        box=Box.of(box),
        id=id or None,
        text=text or words,
    )


def _load_pyfunc(folder: str) -> LookalikeModel:
    return LookalikeModel(Path(folder))
