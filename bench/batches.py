"""How batches scale with cores and with files, and what `compile` and `compare` cost beside llc."""

import filecmp
import json
import os
import shutil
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
    _require_same(scratch / "1 cores", scratch / "2 cores")
    for copy in range(COPIES):
        shutil.copytree(stage.resolve(), scratch / "copies" / str(copy), copy_function=os.symlink)
    (many,) = _rewrite(scratch / "copies", scratch / "many", 2, 1)
    _require_same(scratch / "many" / str(COPIES - 1), scratch / "2 cores")
    return [
        ["`rewrite` on one core", one.seconds, round(one.megabytes)],
        ["`rewrite` on two cores", two.seconds, round(two.megabytes)],
        [f"`rewrite` on two cores, with {COPIES} times the files", many.seconds, round(many.megabytes)],
    ]


def _straight(source: Path, out: Path) -> Command:
    """One run of llc as `compile` sets it up: for the CPU that the file is named after, and without IPRA."""
    cpu = source.suffixes[-2].removeprefix(".")
    return ["llc-22", f"-mcpu={cpu}", "-enable-ipra=0", source, "-o", f"{out / source.stem}.s"]


def _statements(assembly: Path) -> list[str]:
    without_comments = (line.partition(";")[0].strip() for line in assembly.read_text().splitlines())
    return [line for line in without_comments if line]


def _beside_llc(corpus: Path, scratch: Path) -> list[list[object]]:
    """On every fourth file."""
    sources, stopped = (sorted((corpus / stage).iterdir())[::4] for stage in ("ll", "pre-emit"))
    ours, theirs = scratch / "ours", scratch / "theirs"
    ours.mkdir()
    theirs.mkdir()
    spliced: Command = [*MIRLOG, "compile", "-p", PEEPHOLE, "--instead-of", PEEPHOLE, "-o", ours]
    once([*spliced, sources[0]])
    compiling = once([*spliced, *sources])
    straight = once(*(_straight(source, theirs) for source in sources))
    for path in theirs.iterdir():
        if _statements(path) != _statements(ours / path.name):
            sys.exit(f"{path.name}: compile gives other assembly than llc")
    comparing = once([*MIRLOG, "compare", "-p", PEEPHOLE, "--set-b", "in_loops=skip", "--json", "-", *stopped])
    if json.loads(comparing.output)["files"] != len(stopped):
        sys.exit("compare has left out some files")
    twice = once(*(["llc-22", f"-run-pass={PEEPHOLE}", str(path), "-o", f"{scratch}/side.mir"] for path in stopped * 2))
    costs = {
        "llc from LLVM IR to assembly, on every fourth file": straight,
        "`compile` with the pass in llc's place, on those": compiling,
        "Two runs of `llc -run-pass`, on every fourth file": twice,
        "`compare` of two settings of the pass, on those": comparing,
    }
    return [[job, cost.seconds, round(cost.megabytes)] for job, cost in costs.items()]


def batches(corpus: Path, work: Path) -> None:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        rows = _scaling(corpus / "pre-emit", Path(scratch))
        rows += _beside_llc(corpus, Path(scratch)) if shutil.which("llc-22") else []
    show(f"Batches of {PEEPHOLE}", ["Job", "Seconds", "MB of memory"], rows)
