"""What Linux says about the machine and its processes."""

import os
import platform
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
from anki import buildinfo

# In seconds: a process is quiet when it uses under a tenth of a processor over one glance.
GLANCE = 0.02
LONGEST_WAIT = 30


def describe() -> str:
    processor = _entry("/proc/cpuinfo", "model name") or platform.machine()
    memory = int(_entry("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GB, Linux {platform.release()}; "
        f"Anki {buildinfo.version} on Python {platform.python_version()}, under Xvfb."
    )


def _entry(path: str, name: str) -> str:
    lines = (line.partition(":") for line in Path(path).read_text().splitlines())
    return next((value.strip() for key, _, value in lines if key.strip() == name), "")


def peak_megabytes(pid: int) -> float:
    return int(_entry(f"/proc/{pid}/status", "VmHWM").split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid(3) computes


def settle(pids: Iterable[int]) -> None:
    """Waits until the processes have finished what they do after answering.

    Their children count too: Anki's pages are drawn in processes of their own.
    """
    parents = [psutil.Process(pid) for pid in pids]
    family = [it.pid for parent in parents for it in (parent, *parent.children(recursive=True))]
    give_up = time.monotonic() + LONGEST_WAIT
    while time.monotonic() < give_up:
        before = _cpu_seconds_of_living(family)
        time.sleep(GLANCE)
        if 0 <= _cpu_seconds_of_living(family) - before < GLANCE / 10:
            return


def _cpu_seconds_of_living(pids: Iterable[int]) -> float:
    total = 0.0
    for pid in pids:
        with suppress(OSError):
            total += cpu_seconds(pid)
    return total
