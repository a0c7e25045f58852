import pytest

from tests.commands import run

STEP = """
import ctypes, subprocess, sys, time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from lookalike.progress import progress
from lookalike.tracking import stalls

def for_a_while(work):
    until = time.monotonic() + 4
    while time.monotonic() < until:
        work()

stalls.REPORT_SECONDS = 2
bar, file = progress("Waiting", 99, "photos"), open("download", "wb", 0)
judge = "from lookalike.tracking.stalls import *; sys.exit(STALLED * wait_for_stall(2))"
with stalls.watched(2, [sys.executable, "-c", judge]):
    %s
%s
"""
CHILD = "import time\\nwhile time.process_time() < 3: pass"


@pytest.mark.parametrize(
    "work",
    [
        "ThreadPoolExecutor().submit(Event().wait).result()",
        "ctypes.PyDLL(None).pause()",  # Native code that holds the GIL.
    ],
)
def test_a_stalled_process_ends_and_says_where_it_stood(tmp_path, work):
    done = run("python", "-c", STEP % (work, ""), exit_code=1, cwd=tmp_path, timeout=120)
    assert "(most recent call first)" in done.stderr


@pytest.mark.parametrize(
    ("work", "afterwards"),
    [
        ("for_a_while(lambda: sum(range(9999)))", ""),
        ("for_a_while(lambda: (time.sleep(0.5), bar.update()))", ""),
        ("for_a_while(lambda: (time.sleep(0.1), file.write(bytes(2000))))", ""),
        (f"subprocess.run([sys.executable, '-c', '{CHILD}'], check=True)", ""),
        ("pass", "time.sleep(5)"),
    ],
    ids=["a fit", "a slow bar", "a slow download", "a subprocess", "idle after the step"],
)
def test_a_healthy_process_is_left_alone(tmp_path, work, afterwards):
    run("python", "-c", STEP % (work, afterwards), cwd=tmp_path, timeout=120)
