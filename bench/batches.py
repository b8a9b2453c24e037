"""How batches scale with cores and with files, and what `compile` and `compare` cost beside llc."""

import filecmp
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import MIRLOG, Command, Cost, once, show

PEEPHOLE = "si-pre-emit-peephole"
COPIES = 10


def _rewrite(inputs: Path, out: Path, cores: int, repeats: int) -> list[Cost]:
    costs = []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        costs.append(once([*MIRLOG, "rewrite", "-p", PEEPHOLE, inputs, "-o", out], cores=cores))
    return costs


def _require_same(one: Path, other: Path) -> None:
    names = sorted({*os.listdir(one), *os.listdir(other)})
    if not names or filecmp.cmpfiles(one, other, names, shallow=False)[0] != names:
        sys.exit(f"{one} and {other} differ")


def _scaling(stage: Path, scratch: Path) -> list[list[object]]:
    _rewrite(min(stage.iterdir()), scratch / "warm.mir", 1, 1)
    alone, paired = (_rewrite(stage, scratch / f"{cores} cores", cores, 3) for cores in (1, 2))
    one, two = min(alone), min(paired)
    usual = statistics.mean(cost.seconds for cost in paired)  # The long run is one mean too, not a best.
    _require_same(scratch / "1 cores", scratch / "2 cores")
    for copy in range(COPIES):
        shutil.copytree(stage.resolve(), scratch / "copies" / str(copy), copy_function=os.symlink)
    (many,) = _rewrite(scratch / "copies", scratch / "many", 2, 1)
    _require_same(scratch / "many" / str(COPIES - 1), scratch / "2 cores")
    return [
        ["Seconds on one core; on two", one.seconds, two.seconds, one.seconds / two.seconds],
        [f"Seconds for {COPIES} times the files; for them once", many.seconds, usual, many.seconds / usual],
        ["The same in MB", many.megabytes, two.megabytes, many.megabytes / two.megabytes],
    ]


def _beside_llc(corpus: Path, scratch: Path) -> list[list[object]]:
    """On every fourth file."""
    sources, stopped = (sorted((corpus / stage).iterdir())[::4] for stage in ("ll", "pre-emit"))
    ours, theirs = scratch / "ours", scratch / "theirs"
    ours.mkdir()
    theirs.mkdir()
    spliced: Command = [*MIRLOG, "compile", "-p", PEEPHOLE, "--instead-of", PEEPHOLE, "-o", ours]
    once([*spliced, sources[0]])
    compiling = once([*spliced, *sources])
    straight = once(*(["llc-22", str(source), "-o", f"{theirs / source.stem}.s"] for source in sources))
    # A straight run knows more than MIR can say, so the answers are those of llc resumed at the same point.
    once(*(["llc-22", f"-start-before={PEEPHOLE}", str(path), "-o", f"{theirs / path.stem}.s"] for path in stopped))
    _require_same(ours, theirs)
    comparing = once([*MIRLOG, "compare", "-p", PEEPHOLE, "--set-b", "in_loops=skip", "--json", "-", *stopped])
    if json.loads(comparing.output)["files"] != len(stopped):
        sys.exit("compare has left out some files")
    twice = once(*(["llc-22", f"-run-pass={PEEPHOLE}", str(path), "-o", f"{scratch}/side.mir"] for path in stopped * 2))
    return [
        [
            "Seconds for llc alone; for compile",
            straight.seconds,
            compiling.seconds,
            straight.seconds / compiling.seconds,
        ],
        [
            "Seconds for two llc -run-pass; for compare",
            twice.seconds,
            comparing.seconds,
            twice.seconds / comparing.seconds,
        ],
    ]


def batches(corpus: Path, work: Path) -> None:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        rows = _scaling(corpus / "pre-emit", Path(scratch))
        rows += _beside_llc(corpus, Path(scratch)) if shutil.which("llc-22") else []
    show(f"Batches of {PEEPHOLE}", ["Figure", "First", "Second", "Ratio"], rows)
