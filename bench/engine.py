"""The engine against compiled Soufflé, and on smaller inputs against Soufflé's interpreter, clingo and pyDatalog."""

import hashlib
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import workloads
from measure import MIRLOG, Command, Cost, best, once, show

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
SLOWER_PEERS = {
    "Soufflé's interpreter": {"closure": 0.8, "same_generation": 0.8, "points_to": 0.8},
    "clingo": {"closure": 0.25, "same_generation": 0.25, "points_to": 0.3},
    "pyDatalog": {"closure": 0.07, "same_generation": 0.07},
}
"""The size of each program's facts, beside that for compiled Soufflé."""


class Row(NamedTuple):
    program: str
    peer: str
    threads: int
    rows: int
    theirs: Cost
    ours: Cost

    @property
    def ratio(self) -> float:
        return self.theirs.seconds / self.ours.seconds

    @property
    def memory(self) -> float:
        """mirlog's peak, as a share of 1.5 times the peer's plus 100 MB."""
        return self.ours.megabytes / (1.5 * self.theirs.megabytes + 100)


def _souffle_binary(program: Path, work: Path, threads: int) -> Path:
    """Soufflé generates parallel code only if it is compiling for several threads."""
    binary = work / f"{program.stem}-{hashlib.sha256(program.read_bytes()).hexdigest()[:12]}-j{threads}"
    if not binary.exists():
        subprocess.run(["souffle", "-w", f"-j{threads}", "-o", binary, program], check=True)
    return binary


def _digest(lines: Iterable[bytes]) -> tuple[int, int]:
    """The number of lines, and a sum that does not depend on their order."""
    count = total = 0
    for hashed in map(hash, lines):
        count, total = count + 1, total + hashed
    return count, total


def _measured(command: Command, out: Path, repeats: int, cores: int) -> tuple[Cost, dict[str, tuple[int, int]]]:
    """The cost of a command that writes to `out`, and its answers."""
    cost = best(repeats, command, cores=cores)
    answers = {"": _digest(cost.output.splitlines())}
    for path in out.iterdir():
        with path.open("rb") as file:
            answers[path.name] = _digest(file)
        path.unlink()
    return cost, answers


class _Case(NamedTuple):
    program: Path
    facts: Path
    out: Path

    def against(self, peer: str, command: Command, repeats: int, threads: int = 1) -> Row:
        options: Command = ["-F", self.facts, "-D", self.out]
        ours, answers = _measured([*MIRLOG, "run", self.program, f"-j{threads}", *options], self.out, repeats, threads)
        theirs, expected = _measured([*command, *options], self.out, repeats, threads)
        if answers != expected:
            sys.exit(f"{self.program.stem}: the rows differ from those of {peer}")
        return Row(self.program.stem, peer, threads, sum(n for name, (n, _) in answers.items() if name), theirs, ours)


@contextmanager
def _case(name: str, corpus: Path, work: Path, scale: float = 1) -> Iterator[_Case]:
    """A program with its facts. mirlog's cache is warm."""
    with tempfile.TemporaryDirectory(dir=work) as facts, tempfile.TemporaryDirectory(dir=work) as out:
        relations = workloads.facts(name, corpus, scale)
        for relation in relations:
            Path(facts, f"{relation}.facts").touch()
        once([*MIRLOG, "run", program := PROGRAMS / f"{name}.dl", "-F", facts, "-D", "-"])
        for relation, rows in relations.items():
            Path(facts, f"{relation}.facts").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        yield _Case(program, Path(facts), Path(out))


def _compiled(corpus: Path, work: Path, repeats: int, names: list[str]) -> list[Row]:
    if not shutil.which("souffle"):
        print("\nThere is no souffle on PATH, so the engine is not compared with it.")
        return []
    rows, counts = [], [1, 2][: len(os.sched_getaffinity(0))]
    for name in names:
        with _case(name, corpus, work) as case:
            for threads in counts:
                command: Command = [_souffle_binary(case.program, work, threads), f"-j{threads}"]
                rows.append(case.against("compiled Soufflé", command, repeats if threads == 1 else 1, threads))
    headers = ["Program", "Rows written", "Soufflé s", "mirlog s", "Ratio", "Soufflé MB", "mirlog MB", "Of the limit"]
    for threads in counts:
        some = [row for row in rows if row.threads == threads]
        table: list[list[object]] = [
            [*_timing(row), round(row.theirs.megabytes), round(row.ours.megabytes), row.memory] for row in some
        ]
        show(f"Against compiled Soufflé with -j{threads}, with equal rows", headers, table)
        print(f"\nGeometric mean: {statistics.geometric_mean(row.ratio for row in some):.2f}")
    return rows


def _timing(row: Row) -> list[object]:
    return [row.program, row.rows, row.theirs.seconds, row.ours.seconds, row.ratio]


def _slower(corpus: Path, work: Path, names: list[str]) -> list[Row]:
    rows = []
    for peer, scales in SLOWER_PEERS.items():
        is_souffle = peer.startswith("Soufflé")
        if not (shutil.which("souffle") if is_souffle else importlib.util.find_spec(peer)):
            print(f"\n{peer} is not installed, so the engine is not compared with it.")
            continue
        command: Command = ["souffle", "-w"] if is_souffle else [sys.executable, "-P", HERE / "peers.py", peer]
        for name in filter(scales.__contains__, names):
            with _case(name, corpus, work, scales[name]) as case:
                rows.append(case.against(peer, [*command, case.program], repeats=1))
    headers = ["Peer", "Program", "Rows written", "Peer s", "mirlog s", "Ratio"]
    show("Against others, on one thread, with equal rows", headers, [[row.peer, *_timing(row)] for row in rows])
    return rows


def engine(corpus: Path, work: Path, repeats: int = 2, only: Sequence[str] = ()) -> list[Row]:
    names = sorted(path.stem for path in PROGRAMS.glob("*.dl") if not only or path.stem in only)
    return _compiled(corpus, work, repeats, names) + _slower(corpus, work, names) if names else []
