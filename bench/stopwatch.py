"""Runs inside Anki, in the benchmark's copy of the add-on, and logs when each frame was served."""

import json
import time
from typing import Any


def time_frames(lease: Any, log: str) -> None:
    """Each line of `log` is a lease: its start and end, and the same of each frame, with its
    kind, its first bytes and whether it is chained to the next."""
    run, step = lease.run, lease.step

    def timed_run(self: Any, lineage: int) -> None:
        self.frames, started = [], time.perf_counter()
        run(self, lineage)
        line = json.dumps([started, time.perf_counter(), self.frames])
        with open(log, "a") as file:
            print(line, file=file)

    def timed_step(self: Any, kind: int, payload: bytes) -> Any:
        started = time.perf_counter()
        reply = step(self, kind, payload)
        frame = (kind, payload[:16].decode("latin-1"), self.channel.in_chain)
        self.frames.append((started, time.perf_counter(), *frame))
        return reply

    lease.run, lease.step = timed_run, timed_step
