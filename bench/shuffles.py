"""How much the order of a rule's atoms matters: each program and pass as written, and with every body shuffled.

As a script, this runs a mirlog command with the bodies shuffled by a seed. That leaves the shuffled program in the
cache, where the plain command that is timed then finds it.
"""

import random
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import workloads
from engine import PROGRAMS
from measure import MIRLOG, Command, best, once, show
from passes import STAGES

GUARDS = Path(__file__).parent / "peepholes" / "guards_in_one_rule.dl"
SEEDS = (1, 2, 3)
_EVERY_NTH_FILE = 12


def _seconds(arguments: Command, work: Path, repeats: int, seed: int = 0) -> float:
    """Seed 0 leaves the rules as they are."""
    cached: Command = ["env", f"MIRLOG_CACHE={work / f'cache-{seed}'}"]
    once([*cached, sys.executable, __file__, str(seed), *arguments])
    return best(repeats, [*cached, *MIRLOG, *arguments]).seconds


def _hand_split(work: Path) -> Path:
    """The same pass, with the negations of `seq` in a rule of their own."""
    columns = "From, Op, To, X, Y, Z, Exec, Save"
    text = GUARDS.read_text().replace(f"seq({columns}) :-", f"found({columns}, B) :-")
    text = text.replace(",\n    !live_out(B, Z),", f".\nseq({columns}) :- found({columns}, B), !live_out(B, Z),")
    (path := work / "guards_split.dl").write_text(text)
    return path


def shuffles(corpus: Path, work: Path, repeats: int, only: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=work) as out:
        jobs: dict[str, Command] = {}
        for program in (path for path in sorted(PROGRAMS.glob("*.dl")) if not only or path.stem in only):
            jobs[program.stem] = ["run", program, "-F", workloads.folder(program.stem, corpus, work), "-D", out]
        for name, stage in STAGES.items():
            files = sorted((corpus / stage).iterdir())[::_EVERY_NTH_FILE]
            jobs[name] = ["rewrite", "-j1", "-p", name, *files, "--diff"]
        for rules in (GUARDS, _hand_split(work)):
            jobs[rules.stem] = ["rewrite", "-p", rules, corpus / "post-ra" / "ocml-t-z.gfx1030.mir", "--diff"]
        rows: list[list[object]] = []
        for name in (name for name in jobs if not only or name in only):
            times = [_seconds(jobs[name], work, repeats, seed) for seed in (0, *SEEDS)]
            rows.append([name, times[0], min(times[1:]), max(times[1:]), max(times) / min(times)])
    headers = ["Job", "As written s", "Best shuffle s", "Worst shuffle s", "Slowest over quickest"]
    show(f"With the atoms of every rule in {len(SEEDS)} random orders", headers, rows)


def _run_shuffled(seed: int, arguments: list[str]) -> None:
    from mirlog.cli import main
    from mirlog.engine.check import checker
    from mirlog.engine.check.flatten import flatten
    from mirlog.engine.syntax import tree

    rng = random.Random(seed)

    def shuffled(literal: Any) -> Any:
        if isinstance(literal, tree.And | tree.Or):
            return literal._replace(parts=tuple(map(shuffled, rng.sample(literal.parts, len(literal.parts)))))
        return tree.Not(shuffled(literal[0]), literal.span) if isinstance(literal, tree.Not) else literal

    def flatten_shuffled(rule: tree.Rule) -> Any:
        return flatten(rule._replace(body=shuffled(rule.body)) if seed else rule)

    with mock.patch.object(checker, "flatten", flatten_shuffled), mock.patch("sys.argv", ["mirlog", *arguments]):
        main()


if __name__ == "__main__":
    _run_shuffled(int(sys.argv[1]), sys.argv[2:])
