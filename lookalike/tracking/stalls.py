"""Telling a stalled process from a slow one. Another process judges: the GIL may be held."""

import faulthandler
import os
import select
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Thread
from time import monotonic
from typing import NamedTuple

import psutil

from lookalike.progress import ADVANCED, terminal

ALIVE, ADVANCING, OVER = b".", b"+", b"x"
STALLED = 70  # The watchdog's exit status.
MAX_PULSE_SECONDS = 60
REPORT_SECONDS = 120
# Above what heartbeats and idle pools use, and below the slowest fit or download.
MIN_CORES, MIN_BYTES_A_SECOND = 0.05, 5_000


@contextmanager
def watched(seconds: float, command: Sequence[str]) -> Iterator[None]:
    """Ends this process with status 1 once `command`, which calls `wait_for_stall`, has reported.

    Nothing gentler would do: native code takes no exception, and a stuck pool is joined at exit.
    The command's standard output is a pipe, and its last argument is the terminal's descriptor.
    """
    screen, started = terminal().fileno(), monotonic()
    with subprocess.Popen(
        [*command, str(screen)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=[screen],
        process_group=0,  # Ctrl-C is for the step.
    ) as watchdog:
        pulse = Thread(target=_pulse, args=(watchdog, seconds), daemon=True)
        pulse.start()
        try:
            yield
        finally:
            _send(watchdog, OVER)
            if monotonic() - started < seconds:  # It has nothing to report, and may be starting up.
                watchdog.kill()
            pulse.join()


def wait_for_stall(seconds: float) -> bool:
    """In the watchdog. False if the parent's step ends first."""
    parent = psutil.Process(os.getppid())
    before = _usage(parent)
    deadline = before.time + seconds
    while select.select([sys.stdin], [], [], max(deadline - monotonic(), 0))[0]:
        if not (pulses := os.read(sys.stdin.fileno(), 4096)) or OVER in pulses:
            return False
        now = _usage(parent)
        if ADVANCING in pulses or now.is_busy_since(before):
            deadline = now.time + seconds
        before = now
    return True


def kill_subprocesses() -> None:
    """In the watchdog. Those that the step started would outlive it."""
    own = psutil.Process()
    for process in psutil.Process(os.getppid()).children(recursive=True):
        with suppress(psutil.Error):
            if process != own and process.create_time() >= own.create_time():
                process.kill()


def _pulse(watchdog: subprocess.Popen[bytes], seconds: float) -> None:
    assert watchdog.stdout
    while True:
        # Its timer needs no GIL, so it ends the process if this thread never runs again.
        faulthandler.dump_traceback_later(seconds + REPORT_SECONDS, file=2, exit=True)
        if not select.select([watchdog.stdout], [], [], min(seconds / 5, MAX_PULSE_SECONDS))[0]:
            _send(watchdog, ADVANCING if ADVANCED.is_set() else ALIVE)
            ADVANCED.clear()
        elif not watchdog.stdout.read(4096):
            break
    faulthandler.cancel_dump_traceback_later()
    if watchdog.wait() == STALLED:
        faulthandler.dump_traceback(2)
        os._exit(1)


def _send(watchdog: subprocess.Popen[bytes], pulse: bytes) -> None:
    assert watchdog.stdin
    with suppress(BrokenPipeError):
        watchdog.stdin.write(pulse)


class _Usage(NamedTuple):
    """`bytes` are those read, written and held: a download may go straight to memory."""

    time: float
    cpu_seconds: float
    bytes: int

    def is_busy_since(self, before: _Usage) -> bool:
        seconds = self.time - before.time
        return (
            self.cpu_seconds - before.cpu_seconds > MIN_CORES * seconds
            or self.bytes - before.bytes > MIN_BYTES_A_SECOND * seconds
        )


def _usage(parent: psutil.Process) -> _Usage:
    cpu_seconds, moved = 0.0, 0
    with suppress(psutil.Error):
        for process in {parent, *parent.children(recursive=True)} - {psutil.Process()}:
            with suppress(psutil.Error):
                cpu_seconds += sum(process.cpu_times()[:4])
                moved += process.memory_info().rss
                if sys.platform == "linux":
                    counters = process.io_counters()
                    moved += counters.read_chars + counters.write_chars
    return _Usage(monotonic(), cpu_seconds, moved)
