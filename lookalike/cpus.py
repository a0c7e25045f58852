"""The CPUs that this process may use. In a container, libraries count the whole node's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from math import ceil
from pathlib import Path
from threading import Lock

from threadpoolctl import ThreadpoolController

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUP = Path("/proc/self/cgroup")
# The limit is the whole process's, so callers that overlapped would restore each other's.
_LIMITING = Lock()


def available_cpus() -> int:
    # joblib counts alike, but the serving image doesn't have it.
    return cpu_limit() or _affinity()


def cpu_limit() -> int | None:
    """The cgroup's quota, if it is below the affinity, which libraries see for themselves."""
    groups = [Path()]
    with suppress(OSError):
        lines = OWN_CGROUP.read_text().splitlines()
        groups += [Path(line.removeprefix("0::/")) for line in lines if line.startswith("0::/")]
    v2 = [[CGROUPS / folder / "cpu.max"] for group in groups for folder in (group, *group.parents)]
    v1 = [CGROUPS / "cpu/cpu.cfs_quota_us", CGROUPS / "cpu/cpu.cfs_period_us"]
    quotas = []
    for files in [*v2, v1]:
        with suppress(OSError, ValueError):  # No quota is "max" in v2, and -1 in v1.
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            quotas.append(ceil(quota / period))
    return min((quota for quota in quotas if 0 < quota < _affinity()), default=None)


def limit_threads() -> None:
    """Holds BLAS, OpenMP (FAISS, scikit-learn) and TensorFlow to the quota."""
    if not (limit := cpu_limit()):
        return
    # The variables reach libraries that are yet to start, and threadpoolctl those that have.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"):
        os.environ.setdefault(name, str(limit))
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(max(limit, 2)))
    for library in ThreadpoolController().lib_controllers:
        library.set_num_threads(min(library.num_threads, limit))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For small products, after which BLAS's threads would spin on cores that a backbone needs."""
    if not _LIMITING.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _LIMITING.release()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _affinity() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
