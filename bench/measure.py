"""Times whole processes, each on one core."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]

MIRLOG = [sys.executable, "-P", "-m", "mirlog"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def once(*commands: Command) -> Cost:
    """The wall time of some commands run one after the other, and the peak memory of the largest."""
    core = max(os.sched_getaffinity(0))
    with tempfile.NamedTemporaryFile("r") as report:
        start, output = time.perf_counter(), b""
        for command in commands:
            measured: Command = ["time", "-a", "-f", "%M", "-o", report.name, "taskset", "-c", str(core), *command]
            done = subprocess.run(measured, capture_output=True, check=False)
            if done.returncode:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr.decode()}")
            output += done.stdout
        return Cost(time.perf_counter() - start, max(map(int, report)) / 1024, output)


def best(repeats: int, *commands: Command) -> Cost:
    return min(once(*commands) for _ in range(repeats))
