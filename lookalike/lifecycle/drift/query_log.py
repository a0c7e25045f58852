"""The log of searches: the latest vectors, and no photo. It lies with the champion's MLflow run."""

from collections import deque
from pathlib import Path
from secrets import randbelow
from tempfile import TemporaryDirectory

import numpy as np

from lookalike.catalog.products import LABEL
from lookalike.models.model_set import ModelOutputs
from lookalike.tracking.connection import connect
from lookalike.tracking.registry import Version

# Each worker writes over one of a few files, so that restarts and replicas can't grow the log.
MAX_QUERIES, FILES = 1000, 16
FOLDER = "queries"


class QueryLog:
    def __init__(self) -> None:
        self._latest: deque[tuple[str, ModelOutputs]] = deque(maxlen=MAX_QUERIES)
        self._name = f"{randbelow(FILES)}.npz"
        self._count, self._written = 0, (0, 0)

    def add(self, models: str, outputs: ModelOutputs) -> None:
        if outputs.embeddings.size:
            self._latest.append((models, outputs))
            self._count += 1

    def write(self, version: Version) -> None:
        state = self._count, version.version
        own = [outputs for models, outputs in self._latest.copy() if models == version.models]
        if own and state != self._written:
            arrays = {
                "looks": np.vstack([outputs.embeddings for outputs in own]).astype(np.float16),
                "familiar": np.concatenate([outputs.in_distribution for outputs in own]),
            }
            if LABEL in own[0].probabilities:
                arrays["label"] = np.vstack([outputs.probabilities[LABEL] for outputs in own])
            with TemporaryDirectory() as folder:
                np.savez(Path(folder, self._name), allow_pickle=False, **arrays)
                connect().log_artifacts(version.run_id, folder, FOLDER)
            self._written = state


def logged_queries(version: Version) -> ModelOutputs | None:
    client = connect()
    if not client.list_artifacts(version.run_id, FOLDER):
        return None
    with TemporaryDirectory() as scratch:
        folder = Path(client.download_artifacts(version.run_id, FOLDER, scratch))
        parts = [dict(np.load(file)) for file in folder.glob("*.npz")]
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    probabilities = {LABEL: arrays["label"]} if "label" in arrays else {}
    return ModelOutputs(probabilities, arrays["familiar"], arrays["looks"])
