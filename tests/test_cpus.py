import json
import os
import subprocess
import sys

import numpy as np  # noqa: F401 (it loads BLAS)
import pytest
from threadpoolctl import threadpool_limits

from lookalike import cpus

IN_A_POD = """
import json, os, pathlib, sys
import faiss, numpy, openvino, threadpoolctl
from lookalike import cpus
from lookalike.embedding.graph import CompiledGraph, Graph
from lookalike.service.settings import ServiceSettings

cpus.CGROUPS = folder = pathlib.Path(sys.argv[1])
cpus.limit_threads()
import scipy.linalg

pixels = openvino.opset13.parameter([1, 2], numpy.float32)
openvino.save_model(openvino.Model(openvino.opset13.relu(pixels), [pixels]), folder / "g.xml")
graph = Graph((folder / "g.xml").read_bytes(), (folder / "g.bin").read_bytes())
compiled = CompiledGraph(graph, "THROUGHPUT")._idle.get().get_compiled_model()
print(json.dumps({
    "blas": max(pool["num_threads"] for pool in threadpoolctl.threadpool_info()),
    "faiss": faiss.omp_get_max_threads(),
    "openvino": compiled.get_property("INFERENCE_NUM_THREADS"),
    "service": ServiceSettings(name="shop", version=1).threads,
    "tensorflow": int(os.environ["TF_NUM_INTRAOP_THREADS"]),
}))
"""


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu.max": "200000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "9000000 100000"}, 64),
        ({"pod/cpu.max": "250000 100000", "pod/step/cpu.max": "max 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_the_lowest_of_affinity_and_quotas_counts(files, expected, tmp_path, monkeypatch):
    for name, text in (files | {"own": "0::/pod/step\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cpus, "CGROUPS", tmp_path)
    monkeypatch.setattr(cpus, "OWN_CGROUP", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert cpus.available_cpus() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")
def test_every_library_keeps_to_a_quota_of_one_cpu(tmp_path):
    (tmp_path / "cpu.max").write_text("100000 100000")
    env = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    threads = json.loads(
        subprocess.check_output([sys.executable, "-c", IN_A_POD, tmp_path], env=env)
    )
    assert threads == dict.fromkeys(["blas", "faiss", "openvino", "service", "tensorflow"], 1)


def test_overlapping_queries_give_blas_its_threads_back():
    def threads():
        return {library["num_threads"] for library in cpus._blas().info()}

    with threadpool_limits(2, "blas"):
        first, second = cpus.one_blas_thread(), cpus.one_blas_thread()
        first.__enter__()
        second.__enter__()
        assert threads() == {1}
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert threads() == {2}
