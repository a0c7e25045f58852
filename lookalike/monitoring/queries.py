"""The log of searches: the latest vectors, and no photo. It lies with the champion's MLflow run."""

from collections import deque
from pathlib import Path
from secrets import randbelow
from tempfile import TemporaryDirectory

import numpy as np

from lookalike.catalog.products import LABEL
from lookalike.release.models import Seen
from lookalike.tracking.connection import connect
from lookalike.tracking.registry import Version

# Each worker writes over one of a few files, so that restarts and replicas can't grow the log.
MOST_QUERIES, FILES = 1000, 16
FOLDER = "queries"


class QueryLog:
    def __init__(self) -> None:
        self._latest: deque[tuple[str, Seen]] = deque(maxlen=MOST_QUERIES)
        self._name = f"{randbelow(FILES)}.npz"
        self._count, self._written = 0, (0, 0)

    def add(self, models: str, seen: Seen) -> None:
        if seen.looks.size:
            self._latest.append((models, seen))
            self._count += 1

    def write(self, version: Version) -> None:
        state = self._count, version.version
        own = [seen for models, seen in self._latest.copy() if models == version.models]
        if own and state != self._written:
            arrays = {
                "looks": np.vstack([seen.looks for seen in own]).astype(np.float16),
                "familiar": np.concatenate([seen.familiar for seen in own]),
            }
            if LABEL in own[0].probabilities:
                arrays["label"] = np.vstack([seen.probabilities[LABEL] for seen in own])
            with TemporaryDirectory() as folder:
                np.savez(Path(folder, self._name), allow_pickle=False, **arrays)
                connect().log_artifacts(version.run_id, folder, FOLDER)
            self._written = state


def logged_queries(version: Version) -> Seen | None:
    client = connect()
    if not client.list_artifacts(version.run_id, FOLDER):
        return None
    with TemporaryDirectory() as scratch:
        folder = Path(client.download_artifacts(version.run_id, FOLDER, scratch))
        parts = [dict(np.load(file)) for file in folder.glob("*.npz")]
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    probabilities = {LABEL: arrays["label"]} if "label" in arrays else {}
    return Seen(probabilities, arrays["familiar"], arrays["looks"])
