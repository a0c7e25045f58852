from tests.commands import run

# pybind11's set-up imports NumPy's modules from C++, which shows in `__import__`.
FIRST_INFERENCE = """
import builtins, threading
import numpy as np
import openvino
from openvino import opset13
from lookalike.embedding.graph import CompiledGraph, Graph

original, in_pool = builtins.__import__, []
def spy(name, *arguments, **named):
    if name.startswith("numpy") and threading.current_thread() is not threading.main_thread():
        in_pool.append(name)
    return original(name, *arguments, **named)
builtins.__import__ = spy

pixels = opset13.parameter([1, 2], openvino.Type.f32)
openvino.save_model(openvino.Model([opset13.relu(pixels)], [pixels]), "relu.xml")
graph = Graph(open("relu.xml", "rb").read(), b"")
print(CompiledGraph(graph, "THROUGHPUT")(np.float32([[-1, 2]])).tolist(), in_pool)
"""


def test_no_pool_thread_sets_up_numpy_for_openvino(tmp_path):
    """Two threads that both do so deadlock."""
    done = run("python", "-c", FIRST_INFERENCE, cwd=tmp_path, timeout=120)
    assert done.stdout == "[[0.0, 2.0]] []\n"
