"""Prints mirlog's speed as ratios against the peers that are installed. docs/performance.md gives the method."""

import argparse
import gc
import hashlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mirlog

import workloads
from measure import MIRLOG, Command, best, once, show

Job = Callable[[mirlog.Module], object]

HERE = Path(__file__).parent
PASSES = [
    ("remove-execz-branches", "si-pre-emit-peephole", "pre-emit"),
    ("si-pre-emit-peephole", "si-pre-emit-peephole", "pre-emit"),
    ("si-late-branch-lowering", "si-late-branch-lowering", "pre-emit"),
    ("si-lower-control-flow", "si-lower-control-flow", "pre-lower-cf"),
]
ANALYSES = "_A = count : idom(_, _), _B = count : ipdom(_, _), _C = count : loop_block(_, _), N = _A + _B + _C"


def _souffle_binary(program: Path, work: Path) -> Path:
    binary = work / f"{program.stem}-{hashlib.sha256(program.read_bytes()).hexdigest()[:12]}"
    if not binary.exists():
        subprocess.run(["souffle", "-w", "-o", binary, program], check=True)
    return binary


def _answers(folder: Path, printed: bytes) -> list[list[bytes]]:
    return [sorted(data.splitlines()) for data in [printed, *(path.read_bytes() for path in sorted(folder.iterdir()))]]


def engine(corpus: Path, work: Path, repeats: int, only: list[str]) -> None:
    if not shutil.which("souffle"):
        print("\nThere is no souffle on PATH, so the engine is not compared.")
        return
    rows: list[list[object]] = []
    ratios = []
    for program in sorted(path for path in (HERE / "programs").glob("*.dl") if not only or path.stem in only):
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            facts, ours, theirs = (Path(tempfile.mkdtemp(dir=scratch)) for _ in range(3))
            for name, relation in workloads.facts(program.stem, corpus).items():
                (facts / f"{name}.facts").write_text("".join("\t".join(map(str, row)) + "\n" for row in relation))
            command: Command = [*MIRLOG, "run", program, "-F", facts, "-D", ours]
            once(command)
            mine = best(repeats, command)
            peer = best(repeats, [_souffle_binary(program, work), "-j1", "-F", facts, "-D", theirs])
            if (answers := _answers(ours, mine.output)) != _answers(theirs, peer.output):
                sys.exit(f"{program.stem}: the rows differ from Soufflé's")
        ratios.append(peer.seconds / mine.seconds)
        sizes = [round(cost.megabytes) for cost in (peer, mine)]
        rows.append([program.stem, sum(map(len, answers[1:])), peer.seconds, mine.seconds, ratios[-1], *sizes])
    headers = ["Program", "Rows written", "Soufflé s", "mirlog s", "Ratio", "Soufflé MB", "mirlog MB"]
    show("Against compiled Soufflé, one thread, with equal rows", headers, rows)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}")


def passes(corpus: Path, work: Path, repeats: int, only: list[str]) -> None:
    if not shutil.which("llc-22"):
        print("\nThere is no llc-22 on PATH, so the passes are not compared.")
        return
    rows: list[list[object]] = []
    for name, peer_name, stage in (row for row in PASSES if not only or row[0] in only):
        files = sorted((corpus / stage).iterdir(), key=lambda path: path.stat().st_size)
        for label, inputs in [(f"{stage}/", files), ("its largest file", files[-1:])]:
            with tempfile.TemporaryDirectory(dir=work) as out:
                command = [*MIRLOG, "rewrite", "-j1", "-p", name, "-o", out]
                once([*command, files[0]])
                mine = best(repeats, [*command, *inputs])
                peer = best(
                    repeats, *(["llc-22", f"-run-pass={peer_name}", str(f), "-o", f"{out}/{f.name}"] for f in inputs)
                )
            rows.append([name, label, peer.seconds, mine.seconds, peer.seconds / mine.seconds, round(mine.megabytes)])
    show("Against llc -run-pass, one core", ["Pass", "Input", "llc s", "mirlog s", "Ratio", "mirlog MB"], rows)


def _cost(job: Job, module: mirlog.Module) -> tuple[float, int]:
    gc.disable()
    start = time.perf_counter()
    job(module)
    seconds = time.perf_counter() - start
    gc.enable()
    return seconds, sum(len(block.instructions) for function in module.functions for block in function.blocks)


def scaling(corpus: Path, _work: Path, _repeats: int, only: list[str]) -> None:
    """What an instruction of the function with the most blocks costs, beside the average one. Reading is left out."""
    jobs: list[tuple[str, Job, str]] = [(name, mirlog.Pipeline(name).run, stage) for name, _, stage in PASSES[1:]]
    jobs.append(("dominators-and-loops", mirlog.Query(ANALYSES).run, "pre-emit"))
    rows: list[list[object]] = []
    for name, job, stage in (row for row in jobs if not only or row[0] in only):
        costs, largest = [], None
        for path in sorted((corpus / stage).iterdir()):
            module = mirlog.read(path)
            costs.append(_cost(job, module))
            largest = max(filter(None, [largest, *module.functions]), key=lambda function: len(function.blocks))
        assert largest
        seconds, size = _cost(job, mirlog.Module("", [largest], ""))
        average, own = 1e6 * sum(s for s, _ in costs) / sum(n for _, n in costs), 1e6 * seconds / size
        rows.append([name, f"{stage}/", len(largest.blocks), average, own, own / average])
    show("Microseconds an instruction", ["Job", "Input", "Most blocks", "Average", "That function", "Ratio"], rows)


PARTS = {"engine": engine, "passes": passes, "scaling": scaling}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
    parser.add_argument("only", nargs="*", help="programs or passes; default: all")
    parser.add_argument("--work", type=Path, default=HERE.parent / "build" / "bench")
    parser.add_argument("--corpus", type=Path, default=HERE.parent / "build" / "corpus", help="built if it is missing")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if not (args.corpus / "pre-emit").is_dir():
        subprocess.run([sys.executable, HERE / "make_corpus.py", args.corpus], check=True)
    for name, part in PARTS.items():
        if args.part in (None, name):
            part(args.corpus, args.work, args.repeats, args.only)


if __name__ == "__main__":
    main()
