"""Finds Soufflé's best for a program: the quickest of the programs that it compiles under its join strategies."""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

STRATEGIES = (
    "all-bound",
    "strict",
    "max-bound",
    "delta-max-bound",
    "input",
    "naive",
    "max-ratio",
    "least-free",
    "least-free-vars",
)
"""The values of `RamSIPS`, the default first. A program that magic sets help asks for them with a pragma."""


def _build(program: Path, strategy: str, work: Path) -> Path:
    """Builds are kept by their plan, so strategies that agree share one, and a change to a comment needs none."""
    options = ["-w", "-j1", f"-PRamSIPS:{strategy}"]
    plan = subprocess.run(["souffle", *options, "--show=transformed-ram", program], capture_output=True, check=True)
    without_sources = re.sub(rb'DEBUG ".*', b"", plan.stdout)
    binary = work / f"{program.stem}-{hashlib.sha256(without_sources).hexdigest()[:12]}"
    if not binary.exists():
        subprocess.run(["souffle", *options, "-o", binary, program], check=True)
    return binary


def _seconds(binary: Path, facts: Path, limit: float | None) -> float:
    """Its processor time, or infinity if that is over the limit."""
    with tempfile.TemporaryDirectory() as out:
        limited = ["prlimit", f"--cpu={int(limit) + 1}"] if limit else []
        command = ["time", "-f", "%U %S", *limited, str(binary), "-F", str(facts), "-D", out]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.returncode:
        return sum(map(float, done.stderr.split()[-2:]))
    if not limit:
        sys.exit(f"{binary.name} failed:\n{done.stderr}")
    return float("inf")


def best_build(program: Path, facts: Path, work: Path) -> tuple[str, Path]:
    """The quickest strategy on some facts, and its binary. The choice is kept too."""
    key = hashlib.sha256(program.read_bytes() + facts.name.encode()).hexdigest()[:12]
    choice = work / f"{program.stem}-strategy-{key}"
    if not choice.exists():
        tried: dict[Path, tuple[float, str]] = {}
        for strategy in STRATEGIES:
            if (binary := _build(program, strategy, work)) not in tried:
                tried[binary] = _seconds(binary, facts, min(tried.values())[0] if tried else None), strategy
        binary = min(tried, key=tried.__getitem__)
        choice.write_text(f"{tried[binary][1]} {binary.name}")
    strategy, name = choice.read_text().split()
    return strategy, work / name
