"""A frozen forward pass, compiled for this processor."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Literal

import numpy as np
import openvino

from lookalike.errors import LookalikeError
from lookalike.stored import Array

# Features are rounded alike for the cache and for queries, so both give the same answer.
FEATURE_TYPE = np.float16
SUFFIXES = (".xml", ".bin", ".trained")

Pace = Literal["LATENCY", "THROUGHPUT"]
Forward = Callable[[Array], Array]


@dataclass(frozen=True)
class Graph:
    """A network in OpenVINO's portable format and, if we trained it, its weights for Keras."""

    topology: bytes
    weights: bytes
    trained: bytes = b""

    def files(self) -> dict[str, bytes]:
        return dict(zip(SUFFIXES, (self.topology, self.weights, self.trained), strict=True))


def precision() -> str:
    """bf16 where the processor has instructions for it: elsewhere it is slow, or absent."""
    asked = os.environ.get("LOOKALIKE_PRECISION", "auto")
    if asked not in ("auto", "f32"):
        raise LookalikeError(f"LOOKALIKE_PRECISION is auto or f32, not {asked!r}.")
    able = "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bf16" if able and asked == "auto" else "f32"


class CompiledGraph:
    """LATENCY puts every core on one photo; THROUGHPUT gives each core a photo of its own."""

    def __init__(self, graph: Graph, pace: Pace, threads: int = 0) -> None:
        core = openvino.Core()
        hints: dict[str, object] = {
            "PERFORMANCE_HINT": pace,
            "INFERENCE_PRECISION_HINT": precision(),
        }
        if threads:  # One process of several, which would all pin themselves to the first cores.
            hints |= {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        compiled = core.compile_model(core.read_model(graph.topology, graph.weights), "CPU", hints)
        self._shape = tuple(compiled.output(0).shape)[1:]
        self._queue = openvino.AsyncInferQueue(compiled)
        self._queue.set_callback(_collect)
        self._in_use = Lock()

    def __call__(self, pixels: Array) -> Array:
        features = np.empty((len(pixels), *self._shape), FEATURE_TYPE)
        with self._in_use:
            for photo, row in zip(pixels, features, strict=True):
                self._queue.start_async(photo[None], row)
            self._queue.wait_all()
        return features


def _collect(request: openvino.InferRequest, row: Array) -> None:
    row[:] = request.get_output_tensor(0).data[0]
