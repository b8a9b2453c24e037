"""How some passes grow on shapes that invite quadratic work: each at one size, and at four times that."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measure import MIRLOG, Command, once, show

GROWTH = 4


def _machine_function(lines: list[str]) -> str:
    return "---\nname: f\ntracksRegLiveness: true\nbody: |\n" + "".join(f"  {line}\n" for line in lines) + "...\n"


def _late_restore(count: int) -> str:
    """A block that restores exec only behind so many vector instructions."""
    moves = [f"$vgpr{n % 200} = V_MOV_B32_e32 {n}, implicit $exec" for n in range(count)]
    skip = ["bb.0:", "successors: %bb.1, %bb.2", "liveins: $sgpr0_sgpr1", "S_CBRANCH_EXECZ %bb.2, implicit $exec"]
    region = ["bb.1:", "successors: %bb.2", "liveins: $sgpr0_sgpr1"]
    restore = "$exec = S_OR_B64 $exec, killed $sgpr0_sgpr1, implicit-def $scc"
    return _machine_function([*skip, *region, "bb.2:", "liveins: $sgpr0_sgpr1", *moves, restore, "S_ENDPGM 0"])


def _early_terminations(count: int) -> str:
    """A block with so many places at which the wave may end."""
    lines = ["bb.0:", "liveins: $vgpr0"]
    for _ in range(count):
        lines.append("S_CMP_EQ_U64 $exec, 0, implicit-def $scc")
        lines.append("SI_EARLY_TERMINATE_SCC0 implicit $exec, implicit $scc")
        lines.append("$vgpr0 = V_NOT_B32_e32 $vgpr0, implicit $exec")
    return _machine_function([*lines, "S_ENDPGM 0"])


def _loop_with_exits(count: int) -> str:
    """A loop that is a row of so many tests, each with an exit block of its own."""
    lines = ['target triple = "amdgcn-amd-amdhsa"', "define i32 @f(ptr %p) {", "entry:", "br label %header"]
    lines += ["header:", f"%i = phi i32 [ 0, %entry ], [ %next, %test{count} ]", "br label %test0"]
    for n in range(count):
        lines += [f"test{n}:", f"%v{n} = load volatile i32, ptr %p", f"%c{n} = icmp eq i32 %v{n}, %i"]
        lines.append(f"br i1 %c{n}, label %exit{n}, label %test{n + 1}")
    lines += [f"test{count}:", "%next = add i32 %i, 1", "br label %header"]
    for n in range(count):
        lines += [f"exit{n}:", f"store volatile i32 {n}, ptr %p", "br label %out"]
    inputs = ", ".join(f"[ {n}, %exit{n} ]" for n in range(count))
    return "\n".join([*lines, "out:", f"%r = phi i32 {inputs}", "ret i32 %r", "}", ""])


class _Cliff(NamedTuple):
    name: str
    counted: str
    size: int
    suffix: str
    text: Callable[[int], str]


_CLIFFS = [
    _Cliff("fix-block-prologue", "instructions ahead of a restore", 16_000, ".mir", _late_restore),
    _Cliff("si-late-branch-lowering", "early terminations in a block", 8_000, ".mir", _early_terminations),
    _Cliff("structurize", "exits of a loop", 2_000, ".ll", _loop_with_exits),
    _Cliff("unify-loop-exits", "exits of a loop", 2_000, ".ll", _loop_with_exits),
]


def cliffs(work: Path) -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        for name, counted, size, suffix, text in _CLIFFS:
            source, target = Path(scratch, f"in{suffix}"), Path(scratch, f"out{suffix}")
            command: Command = [*MIRLOG, "rewrite", "--mcpu", "gfx900", "-p", name, source, "-o", target]
            costs = []
            for count in (size // GROWTH, size):
                source.write_text(text(count))
                once(command)  # This fills the cache.
                costs.append(once(command))
                if target.read_text() == source.read_text():
                    raise SystemExit(f"{name} has not changed its input")
            small, large = costs
            rows.append([name, f"{size:,} {counted}", large.seconds, round(large.megabytes), small.seconds])
    headers = ["Pass", "Input", "Seconds", "MB", "Seconds for a quarter of the input"]
    show("Shapes that invite quadratic work", headers, rows)
