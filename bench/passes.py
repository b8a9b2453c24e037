"""The shipped passes beside LLVM's own, and their cost in the largest function beside the average one."""

import gc
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mirlog
from mirlog.ir import Facts

from measure import MIRLOG, Command, Cost, once, show

Job = Callable[[mirlog.Module], object]

STAGES = {
    "si-pre-emit-peephole": "pre-emit",
    "si-late-branch-lowering": "pre-emit",
    "si-lower-control-flow": "pre-lower-cf",
    "structurizecfg": "pre-structurize",
}
TIMED_ONCE = {
    "dead-mi-elimination": "pre-dead-code",
    "si-optimize-exec-masking": "pre-exec-masking",
    "si-shrink-instructions": "pre-shrink",
}
"""These get one turn on their whole stage, to keep the benchmark short."""
ANALYSES = "_A = count : idom(_, _), _B = count : ipdom(_, _), _C = count : loop_block(_, _), N = _A + _B + _C"

_OPCODE = re.compile(r"^    +(?:.* = )?(?:[a-z-]+ )*([A-Z]\w+)", re.MULTILINE)


def llvm_command(name: str, source: Path, target: Path) -> Command:
    tool = ["opt-22", "-S", f"-passes={name}"] if source.suffix == ".ll" else ["llc-22", f"-run-pass={name}"]
    return [*tool, source, "-o", target]


def _require_same_opcodes(ours: Path, theirs: Path) -> None:
    """llc renumbers and reformats, so whole functions are compared in the tests, at some cost."""
    for path in theirs.iterdir():
        documents = ((folder / path.name).read_text().split("\nname:")[1:] for folder in (ours, theirs))
        one, other = ({text.split(None, 1)[0]: _OPCODE.findall(text) for text in each} for each in documents)
        if one != other or not one:
            sys.exit(f"{path.name}: the instructions differ from llc's")


def _added(stage: Path, ours: Path, theirs: Path) -> None:
    once([*MIRLOG, "check", "-r", "structure", ours])
    counts = [
        [
            sum(len(re.findall(pattern, path.read_text())) for path in folder.iterdir())
            for folder in (stage, theirs, ours)
        ]
        for pattern in ("\n  (?:br|ret) ", " = phi ")
    ]
    rows: list[list[object]] = [
        [what, before, peer - before, mine - before, (mine - before) / (peer - before)]
        for what, (before, peer, mine) in zip(("Blocks", "PHIs"), counts, strict=True)
    ]
    show("What structurizecfg adds", ["", "Before", "opt", "mirlog", "mirlog / opt"], rows)


class _Race:
    """Runs one pass on both sides. mirlog has a cache of its own, which its first run fills."""

    def __init__(self, name: str, scratch: Path) -> None:
        self._name = name
        self._cache = scratch / "cache"
        self.our_output = scratch / "ours"
        self.their_output = scratch / "theirs"

    def ours(self, files: list[Path]) -> Cost:
        _empty(self.our_output)
        command: Command = [*MIRLOG, "rewrite", "-j1", "-p", self._name, "-o", self.our_output, *files]
        return once(["env", f"MIRLOG_CACHE={self._cache}", *command])

    def theirs(self, files: list[Path]) -> Cost:
        _empty(self.their_output)
        return once(*(llvm_command(self._name, path, self.their_output / path.name) for path in files))

    def best_of(self, turns: int, files: list[Path]) -> tuple[Cost, Cost]:
        """The sides take turns, so that a slow minute of the machine hits both."""
        costs = [(self.ours(files), self.theirs(files)) for _ in range(turns)]
        if files[0].suffix == ".mir":
            _require_same_opcodes(self.our_output, self.their_output)
        return min(mine for mine, _ in costs), min(peer for _, peer in costs)


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def _row(name: str, label: str, mine: Cost, peer: Cost) -> list[object]:
    return [name, label, peer.seconds, mine.seconds, peer.seconds / mine.seconds, round(mine.megabytes)]


def passes(corpus: Path, work: Path, repeats: int, only: list[str]) -> dict[str, float]:
    if not (shutil.which("llc-22") and shutil.which("opt-22")):
        print("\nThere is no llc-22 and opt-22 on PATH, so the passes are not compared.")
        return {}
    rows: list[list[object]] = []
    ratios: dict[str, float] = {}
    for name, stage in (pair for pair in (STAGES | TIMED_ONCE).items() if not only or pair[0] in only):
        files = sorted((corpus / stage).iterdir(), key=lambda path: path.stat().st_size)
        turns = 1 if name in TIMED_ONCE else repeats
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            race = _Race(name, Path(scratch))
            cold = race.ours(files)
            mine, peer = race.best_of(turns, files)
            if files[0].suffix == ".ll":
                _added(corpus / stage, race.our_output, race.their_output)
            ratios[name] = peer.seconds / mine.seconds
            rows.append([*_row(name, f"{stage}/", mine, peer), cold.seconds])
            if name not in TIMED_ONCE:
                mine, peer = race.best_of(turns, files[-1:])
                ratios[f"{name}, largest file"] = peer.seconds / mine.seconds
                rows.append([*_row(name, "its largest file", mine, peer), None])
    headers = ["Pass", "Input", "LLVM s", "mirlog s", "Ratio", "mirlog MB", "With an empty cache, s"]
    show("Against llc -run-pass and opt, one core", headers, rows)
    return ratios


def _cost(job: Job, module: mirlog.Module) -> tuple[float, int, int]:
    gc.disable()
    start = time.perf_counter()
    job(module)
    seconds = time.perf_counter() - start
    gc.enable()
    facts = Facts(module.functions)
    return seconds, facts.count("Instr"), facts.count("Block")


def scaling(corpus: Path, only: list[str]) -> None:
    """The module that has the function with the most blocks, beside all of them. Reading is left out."""
    jobs: list[tuple[str, Job, str]] = [(name, mirlog.Pipeline(name).run, stage) for name, stage in STAGES.items()]
    jobs.append(("dominators-and-loops", mirlog.Query(ANALYSES).run, "pre-emit"))
    rows: list[list[object]] = []
    for name, job, stage in (row for row in jobs if not only or row[0] in only):
        paths = sorted((corpus / stage).iterdir())
        for path in paths:
            job(mirlog.read(path))  # This compiles each plan that a file needs, which is not to be timed.
        modules = map(mirlog.read, paths)
        costs = [(max(len(f.labels()) for f in module.functions), *_cost(job, module)) for module in modules]
        (most, seconds, *sizes), (_, total, *totals) = max(costs), map(sum, zip(*costs, strict=True))
        ratios = [seconds / size / (total / whole) for size, whole in zip(sizes, totals, strict=True)]
        rows.append([name, f"{stage}/", most, 1e6 * total / totals[0], *ratios])
    headers = ["Job", "Input", "Most blocks", "Average µs an instruction", "For each instruction", "For each block"]
    show("The cost in the file with the largest function, over the average", headers, rows)
