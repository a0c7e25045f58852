"""Where training stood after its last whole epoch."""

import json
from dataclasses import dataclass, field

import numpy as np

from lookalike.evaluation.metrics import History
from lookalike.storage.store import Store
from lookalike.storage.stored import Array

GROUPS = ("model", "optimiser", "best")


@dataclass
class State:
    history: History = field(default_factory=list)
    model: list[Array] = field(default_factory=list)
    optimiser: list[Array] = field(default_factory=list)
    best: list[Array] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    """`key` must change with whatever would change the training: settings, data and seed."""

    store: Store
    key: str

    @property
    def _name(self) -> str:
        return f"checkpoints/{self.key}.npz"

    def save(self, state: State) -> None:
        arrays = {f"{g}-{n}": array for g in GROUPS for n, array in enumerate(getattr(state, g))}
        with self.store.writing(self._name) as file:
            np.savez(file, history=json.dumps(state.history), **arrays)

    def load(self) -> State:
        if not self.store.has(self._name):
            return State()
        with self.store.reading(self._name) as file, np.load(file) as saved:
            groups = [[saved[name] for name in saved if name.startswith(g)] for g in GROUPS]
            return State(json.loads(saved["history"].item()), *groups)
