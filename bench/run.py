"""Prints mirlog's speed as ratios against the peers that are installed. docs/performance.md gives the method."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from authoring import authoring
from batches import batches
from cliffs import cliffs
from commands import commands
from database import database
from engine import engine, slower_peers
from evidence import evidence
from make_corpus import SUFFIX
from measure import compile_bytecode
from mutants import mutants
from passes import passes, scaling
from shuffles import shuffles
from validation import validation

HERE = Path(__file__).parent


def main() -> None:
    plotted: dict[str, dict[str, float]] = {}

    def against_souffle() -> None:
        rows = engine(args.corpus, args.work, args.repeats, args.only)
        plotted["Compiled Soufflé at its best"] = {row.program: row.ratio for row in rows}

    def against_llvm() -> None:
        plotted["llc -run-pass and opt"] = passes(args.corpus, args.work, args.repeats, args.only)

    parts: dict[str, Callable[[], object]] = {
        "engine": against_souffle,
        "peers": lambda: slower_peers(args.corpus, args.work, args.only),
        "shuffles": lambda: shuffles(args.corpus, args.work, args.repeats, args.only),
        "passes": against_llvm,
        "scaling": lambda: scaling(args.corpus, args.only),
        "cliffs": lambda: cliffs(args.work),
        "authoring": lambda: authoring(args.corpus, args.work),
        "database": lambda: database(args.corpus, args.work),
        "batches": lambda: batches(args.corpus, args.work),
        "validate": lambda: validation(args.corpus, args.work, args.only),
        "mutants": lambda: mutants(args.corpus, args.only),
        "commands": lambda: commands(args.work),
        "evidence": lambda: evidence(args.corpus, args.work),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="default: all but mutants")
    parser.add_argument("only", nargs="*", help="programs or passes; default: all")
    parser.add_argument("--work", type=Path, default=HERE.parent / "build" / "bench")
    parser.add_argument("--corpus", type=Path, default=HERE.parent / "build" / "corpus", help="built if it is missing")
    parser.add_argument("--repeats", type=int, default=2, help="of the engine and the passes")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw their ratios, with matplotlib")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if not all((args.corpus / stage).is_dir() for stage in SUFFIX):
        subprocess.run([sys.executable, HERE / "make_corpus.py", args.corpus], check=True)
    compile_bytecode()
    for name, part in parts.items():
        if args.part == name or (not args.part and name != "mutants"):
            part()
        if args.plot and name == "passes":
            from plot import draw

            draw({peer: ratios for peer, ratios in plotted.items() if ratios}, args.plot)


if __name__ == "__main__":
    main()
