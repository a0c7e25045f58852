"""A frozen forward pass, compiled for this processor."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Literal

import numpy as np
import openvino

from lookalike.cpus import cpu_limit
from lookalike.embedding.avx2 import has_only_avx2, use_convolutions
from lookalike.errors import LookalikeError
from lookalike.storage.stored import Array, Content

# Features are rounded alike for the cache and for queries, so both give the same answer.
FEATURE_TYPE = np.float16
SUFFIXES = (".xml", ".bin", ".trained", ".tokenizer")

PerformanceHint = Literal["LATENCY", "THROUGHPUT"]
Forward = Callable[[Array], Array]

# OpenVINO's first use of an array sets up pybind11's NumPy API, and gives up the GIL while it holds
# a C++ guard. A second thread then waits for the guard with the GIL, for ever. An import runs once,
# on one thread, before any graph exists, so an array goes in and out here.
_ = openvino.Tensor(np.zeros(1, np.float32)).data


@dataclass(frozen=True)
class Graph:
    """A network in OpenVINO's portable format and, if we trained it, its weights for Keras."""

    topology: Content
    weights: Content
    trained: Content = b""
    tokenizer: Content = b""

    def files(self) -> dict[str, Content]:
        return dict(zip(SUFFIXES, vars(self).values(), strict=True))


def requested_precision() -> str:
    """The same on every machine, whatever its processor."""
    asked = os.environ.get("LOOKALIKE_PRECISION", "auto")
    if asked not in ("auto", "f32"):
        raise LookalikeError(f"LOOKALIKE_PRECISION is auto or f32, not {asked!r}.")
    return "bf16" if asked == "auto" else "f32"


def has_bf16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def precision() -> str:
    """bf16 where the processor has instructions for it: elsewhere it is slow, or absent."""
    return "bf16" if requested_precision() == "bf16" and has_bf16() else "f32"


class CompiledGraph:
    """LATENCY puts every core on one photo; THROUGHPUT gives each core a photo of its own."""

    def __init__(
        self, graph: Graph, hint: PerformanceHint, threads: int = 0, f32: bool = False
    ) -> None:
        core = openvino.Core()
        hints: dict[str, object] = {
            "PERFORMANCE_HINT": hint,
            "INFERENCE_PRECISION_HINT": "f32" if f32 else precision(),
        }
        # One process or pod of several, which would all pin themselves to the first cores.
        if threads := threads or cpu_limit() or 0:
            hints |= {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        # Not copied, so that of a mapped vocabulary only the rows in use take memory.
        self._weights = np.frombuffer(graph.weights or b" ", np.uint8)
        shared = self._weights.flags.writeable
        weights = openvino.Tensor(self._weights, shared_memory=True) if shared else graph.weights
        model = core.read_model(bytes(graph.topology), weights)
        if has_only_avx2():
            use_convolutions(model)
        compiled = core.compile_model(model, "CPU", hints)
        streams = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        self._workers = ThreadPoolExecutor(streams)
        self._idle: SimpleQueue[openvino.InferRequest] = SimpleQueue()
        for _ in range(streams):
            self._idle.put(compiled.create_infer_request())

    def __call__(self, pixels: Array) -> Array:
        """Callers on several threads share the cores."""
        return np.stack(list(self._workers.map(self._infer, pixels)))

    def _infer(self, photo: Array) -> Array:
        request = self._idle.get()
        try:
            return request.infer(photo[None], share_outputs=True)[0][0].astype(FEATURE_TYPE)
        finally:
            self._idle.put(request)
