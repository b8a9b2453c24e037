"""Times whole processes, each on one core unless told otherwise."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

import mirlog
from mirlog import engine, ir

Command = Sequence[str | Path]

MIRLOG = [sys.executable, "-P", "-m", "mirlog"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def once(*commands: Command, cores: int = 1) -> Cost:
    """The wall time of some commands run one after the other, and the peak memory of the largest."""
    core = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    with tempfile.NamedTemporaryFile("r") as report:
        start, output = time.perf_counter(), b""
        for command in commands:
            measured: Command = ["time", "-a", "-f", "%M", "-o", report.name, "taskset", "-c", core, *command]
            done = subprocess.run(measured, capture_output=True, check=False)
            if done.returncode:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr.decode()}")
            output += done.stdout
        return Cost(time.perf_counter() - start, max(map(int, report)) / 1024, output)


def best(repeats: int, *commands: Command, cores: int = 1) -> Cost:
    return min(once(*commands, cores=cores) for _ in range(repeats))


def compile_bytecode() -> None:
    """As an installer does. Where Python may not write bytecode, each timed process would compile mirlog again."""
    for package in (mirlog, engine, ir):
        compileall.compile_dir(package.__path__[0], quiet=1)


def show(title: str, headers: list[str], rows: list[list[object]]) -> None:
    print(f"\n{title}\n\n{tabulate(rows, headers, 'github', floatfmt='.2f')}", flush=True)
