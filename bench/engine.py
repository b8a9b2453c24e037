"""The engine against Soufflé at its best, and on smaller inputs against its interpreter, clingo and pyDatalog."""

import importlib.util
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import souffle
import workloads
from measure import MIRLOG, Command, Cost, best, show

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
SLOWER_PEERS = {
    "Soufflé's interpreter": {"closure": 0.8, "same_generation": 0.8, "points_to": 0.8},
    "clingo": {"closure": 0.25, "same_generation": 0.25, "points_to": 0.3},
    "pyDatalog": {"closure": 0.07, "same_generation": 0.07},
}
"""The size of each program's facts, beside that for compiled Soufflé."""

Answers = dict[str, tuple[int, int]]
"""A digest of each output file, and of what was printed."""


class Row(NamedTuple):
    program: str
    peer: str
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


def _digest(lines: Iterable[bytes]) -> tuple[int, int]:
    """The number of lines, and a sum that does not depend on their order."""
    count = total = 0
    for hashed in map(hash, lines):
        count, total = count + 1, total + hashed
    return count, total


def _measured(command: Command, out: Path, repeats: int, cores: int) -> tuple[Cost, Answers]:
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

    def ours(self, repeats: int, threads: int = 1) -> tuple[Cost, Answers]:
        command: Command = [*MIRLOG, "run", self.program, f"-j{threads}", "-F", self.facts, "-D", self.out]
        return _measured(command, self.out, repeats, threads)

    def against(self, peer: str, command: Command, repeats: int) -> tuple[Row, Answers]:
        theirs, expected = _measured([*command, "-F", self.facts, "-D", self.out], self.out, repeats, 1)
        ours, answers = self.ours(repeats + 1)  # The first run fills the cache.
        if answers != expected:
            sys.exit(f"{self.program.stem}: the rows differ from those of {peer}")
        return Row(self.program.stem, peer, sum(n for name, (n, _) in answers.items() if name), theirs, ours), answers


@contextmanager
def _case(name: str, corpus: Path, work: Path, scale: float = 1) -> Iterator[_Case]:
    with tempfile.TemporaryDirectory(dir=work) as out:
        yield _Case(PROGRAMS / f"{name}.dl", workloads.folder(name, corpus, work, scale), Path(out))


def _names(only: Sequence[str]) -> list[str]:
    return sorted(path.stem for path in PROGRAMS.glob("*.dl") if not only or path.stem in only)


def _timing(row: Row) -> list[object]:
    return [row.program, row.rows, row.theirs.seconds, row.ours.seconds, row.ratio]


def _start_up(work: Path) -> float:
    (program := work / "nothing.dl").write_text("r(1).\n.printsize r\n")
    return best(6, [*MIRLOG, "run", program]).seconds


def engine(corpus: Path, work: Path, repeats: int = 2, only: Sequence[str] = ()) -> list[Row]:
    """Returns the programs that take Soufflé over a second. A row's peer is the strategy that was its quickest."""
    if not shutil.which("souffle"):
        print("\nThere is no souffle on PATH, so the engine is not compared with it.")
        return []
    rows, table = [], list[list[object]]()
    for name in _names(only):
        with _case(name, corpus, work) as case:
            strategy, binary = souffle.best_build(case.program, case.facts, work)
            row, answers = case.against(strategy, [binary], repeats)
            shared, shared_answers = case.ours(repeats, threads=2)
        if shared_answers != answers:
            sys.exit(f"{name}: two threads give other rows than one")
        rows.append(row)
        memory = [round(row.theirs.megabytes), round(row.ours.megabytes), row.memory]
        table.append([*_timing(row), strategy, row.ours.seconds / shared.seconds, *memory])
    headers = ["Program", "Rows written", "Soufflé s", "mirlog s", "Ratio", "RamSIPS", "Gain of two threads"]
    show("Against compiled Soufflé, with equal rows", [*headers, "Soufflé MB", "mirlog MB", "Of the limit"], table)
    if long := [row for row in rows if row.theirs.seconds > 1]:
        mean, least = statistics.geometric_mean(row.ratio for row in long), min(row.ratio for row in long)
        print(f"\nWhere Soufflé takes over a second, the geometric mean is {mean:.2f} and the least ratio {least:.2f}.")
    if short := [row.ours.seconds - row.theirs.seconds for row in rows if row not in long]:
        print(f"Elsewhere mirlog takes at most {max(short):.2f} s more, and starts in {_start_up(work):.2f} s.")
    return long


def slower_peers(corpus: Path, work: Path, only: Sequence[str] = ()) -> None:
    rows = []
    for peer, scales in SLOWER_PEERS.items():
        is_souffle = peer.startswith("Soufflé")
        if not (shutil.which("souffle") if is_souffle else importlib.util.find_spec(peer)):
            print(f"\n{peer} is not installed, so the engine is not compared with it.")
            continue
        command: Command = ["souffle", "-w"] if is_souffle else [sys.executable, "-P", HERE / "peers.py", peer]
        for name in filter(scales.__contains__, _names(only)):
            with _case(name, corpus, work, scales[name]) as case:
                rows.append(case.against(peer, [*command, case.program], repeats=1)[0])
    headers = ["Peer", "Program", "Rows written", "Peer s", "mirlog s", "Ratio"]
    show("Against others, on one thread, with equal rows", headers, [[row.peer, *_timing(row)] for row in rows])
