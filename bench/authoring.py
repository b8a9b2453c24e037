"""The author's loop: what a small run costs with a warm cache, after an edit, and with an empty cache."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from mirlog.engine.check.core import Checked, Goal, Op, known_after
from mirlog.engine.compiler import Compilation
from mirlog.language.library import request, shipped

from measure import MIRLOG, Command, best, once, show

EXAMPLES = Path(__file__).parent.parent / "examples"
LARGEST = "structurize"
EDITED_RULE = "chain.arc(From, To) :- edge(From, To), !nested(From)"
"""In structurizecfg, which the largest pass imports."""

TIME_LIMIT = 15
"""Soufflé's compiler is stopped when it has taken this many times as long as mirlog."""


class Row(NamedTuple):
    job: str
    seconds: float
    ratio: float


def _rewrite(rules: str | Path, example: str) -> Command:
    return [*MIRLOG, "rewrite", "-p", rules, EXAMPLES / example]


def _edits(folder: Path) -> Iterator[Command]:
    """Runs a copy of the largest pass. Each time, one rule has a new condition, which needs new machine code."""
    for path in shipped("passes")[LARGEST].parent.glob("*.dl"):
        local = re.sub(r"\.import structure\.passes\.(\w+)", r'.import "\1.dl"', path.read_text())
        (folder / path.name).write_text(local)
    edited = folder / "structurizecfg.dl"
    if EDITED_RULE not in (text := edited.read_text()):
        sys.exit(f"structurizecfg no longer has the rule {EDITED_RULE}")
    for divisor in itertools.count(2):
        edited.write_text(text.replace(EDITED_RULE, f"{EDITED_RULE}, as(From, number) / {divisor} >= 0"))
        yield _rewrite(folder / f"{LARGEST}.dl", "search.ll")


def _for_souffle(program: Checked) -> str:
    """A program with the same relations, rules and atoms, but only numbers. Of the other goals, sums remain."""
    relations = [relation for stratum in program.strata for relation in stratum]
    names = {relation.name: f"r{number}" for number, relation in enumerate(relations)}
    variables: dict[str, str] = {}

    def atom(goal: Goal) -> str:
        return f"{names[goal.name]}({', '.join(spell(goal.args))})"

    def spell(args: Iterable[str]) -> list[str]:
        return [variables.setdefault(arg, f"V{len(variables)}") for arg in args]

    lines = []
    for relation in relations:
        columns = ", ".join(f"c{n}: number" for n in range(len(relation.columns)))
        lines.append(f".decl {names[relation.name]}({columns})")
        if relation.source or relation.facts or relation.operator:
            lines.append(f".input {names[relation.name]}")
        if relation.name in program.goals:
            lines.append(f".output {names[relation.name]}")
        for head, body, *_ in relation.clauses:
            scans = [goal for goal in body if goal.op is Op.SCAN]
            bound = known_after(scans)[0]
            negated = [goal.body[0] for goal in body if goal.op is Op.NONE and goal.body[0].op is Op.SCAN]
            variables.update(
                {arg: "_" for goal in negated for arg in goal.args if arg not in bound and arg not in head.args}
            )
            computed = [
                f"{name} = {' + '.join(['1', *spell(sorted(bound)[:1])])}" for name in spell(set(head.args) - bound)
            ]
            conditions = [*map(atom, scans), *(f"!{atom(goal)}" for goal in negated), *computed]
            lines.append(f"{atom(head)} :- {', '.join(conditions or ['true'])}.")
            variables.clear()
    return "\n".join(lines)


def _against_souffle(seconds: float, scratch: Path) -> list[Row]:
    if not shutil.which("souffle"):
        print("\nThere is no souffle on PATH, so compiling is not compared with it.")
        return []
    program = Compilation(request([shipped("passes")[LARGEST]], None)).checked()
    (scratch / "same_size.dl").write_text(_for_souffle(program))
    job, start = "`souffle -o` on a program of that size, beside the empty cache", time.perf_counter()
    command, log = ["souffle", "-o", "same_size", "same_size.dl"], scratch / "messages"
    with log.open("w") as messages, subprocess.Popen(command, cwd=scratch, stderr=messages, process_group=0) as peer:
        try:
            if peer.wait(TIME_LIMIT * seconds):
                sys.exit(f"souffle -o failed:\n{log.read_text()[-2000:]}")
        except subprocess.TimeoutExpired:
            job += " (stopped unfinished)"
        finally:
            if peer.returncode is None:
                os.killpg(peer.pid, signal.SIGKILL)
    return [Row(job, taken := time.perf_counter() - start, taken / seconds)]


def authoring(_corpus: Path, work: Path) -> list[Row]:
    with tempfile.TemporaryDirectory(dir=work) as folder:
        scratch = Path(folder)
        own_cache = ["env", f"MIRLOG_CACHE={scratch / 'cache'}"]
        cold = once([*own_cache, *_rewrite(LARGEST, "search.ll")])
        first_example = [*_rewrite(EXAMPLES / "drop_tiny_skips.dl", "skips.mir"), "--diff"]
        first = once(["env", f"MIRLOG_CACHE={scratch / 'another cache'}", *first_example])
        edits = ([*own_cache, *command] for command in _edits(scratch))
        once(next(edits))
        warm: dict[str, Command] = {
            "`--help`": [*MIRLOG, "--help"],
            "A query": [*MIRLOG, "query", EXAMPLES / "skips.mir", "-e", "loop_block(H, B) ; idom(B, H)"],
            "`si-pre-emit-peephole`": _rewrite("si-pre-emit-peephole", "skips.mir"),
            f"`{LARGEST}`": _rewrite(LARGEST, "search.ll"),
        }
        unit = best(10, [*own_cache, sys.executable, "-c", "import llvmlite.binding"]).seconds
        times = {job: best(8, [*own_cache, *command]).seconds for job, command in warm.items()}
        edited = min(once(command) for command in itertools.islice(edits, 8))
        if edited.output != cold.output:
            sys.exit(f"the edited copy of {LARGEST} gives another result")
        times[f"`{LARGEST}` after editing a rule"] = edited.seconds
        times["The README's first example, with an empty cache"] = first.seconds
        times[f"`{LARGEST}` with an empty cache"] = cold.seconds
        rows = [Row(job, seconds, seconds / unit) for job, seconds in times.items()]
        rows += _against_souffle(cold.seconds, scratch)
    title = f"On a small file, as multiples of importing llvmlite ({unit:.3f} s)"
    show(title, ["Job", "Seconds", "Ratio"], [list(row) for row in rows])
    return rows
