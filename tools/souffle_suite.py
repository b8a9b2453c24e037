"""Runs the programs of Soufflé's own test suite through `mirlog run`, and compares the rows with the expected ones.

    python tools/souffle_suite.py SOUFFLE_CHECKOUT [NAME...]

The exit status is 1 if a program crashes, or gives other rows.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIME_LIMIT = 300


def rows(path: Path) -> list[bytes]:
    return sorted(path.read_bytes().splitlines()) if path.exists() else []


def run_case(program: Path, facts: Path, expected: Path) -> tuple[str, str]:
    """The outcome, and a line about it."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "mirlog", "run", program.name, "-F", str(facts), "-D", scratch]
        stdin = expected / f"{program.stem}.in"
        given = stdin.read_bytes() if stdin.exists() else b""
        try:
            done = subprocess.run(command, cwd=program.parent, input=given, capture_output=True, timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired:
            return "crashed", "no result in time"
        messages = done.stderr.decode(errors="replace")
        if done.returncode:
            refusal = re.search(r"^\S+:\d+:\d+: error: .*", messages, re.MULTILINE)
            return ("refused", refusal[0]) if refusal and done.returncode == 1 else ("crashed", messages[-300:])
        differing = [path.name for path in expected.glob("*.csv") if rows(path) != rows(Path(scratch, path.name))]
        if sorted(done.stdout.splitlines()) != rows(expected / f"{program.stem}.out"):
            differing.append("standard output")
    return "wrong" if differing else "passed", ", ".join(differing)


def run_program(program: Path) -> tuple[str, str]:
    """A program with several sets of facts has a folder for each, and passes only if all do."""
    cases = [path.parent for path in sorted(program.parent.glob(f"*/{program.stem}.out"))]
    outcomes = [run_case(program, case, case) for case in cases]
    outcomes = outcomes or [run_case(program, program.parent / "facts", program.parent)]
    return next((outcome for outcome in outcomes if outcome[0] != "passed"), outcomes[0])


def main(checkout: str, *names: str) -> int:
    folders = [path for suite in ("evaluation", "example") for path in sorted(Path(checkout, "tests", suite).iterdir())]
    programs = [(folder / f"{folder.name}.dl").resolve() for folder in folders if not names or folder.name in names]
    programs = [program for program in programs if program.exists()]
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(2) as pool:
        for program, (outcome, detail) in zip(programs, pool.map(run_program, programs), strict=True):
            totals[outcome] += 1
            if outcome != "passed":
                print(f"{outcome:10} {program.parent.parent.name}/{program.stem}: {detail}", flush=True)
    print(f"{len(programs)} programs: " + ", ".join(f"{count} {outcome}" for outcome, count in totals.most_common()))
    return 1 if totals["wrong"] or totals["crashed"] or not programs else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
