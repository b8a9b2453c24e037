"""The models give what lli gives. A function is validated against one that just returns lli's result, or another."""

import os
import random
from collections import Counter

import pytest

import llvm
import opt
import programs
from helpers import function, outcomes

COUNT = int(os.environ.get("MIRLOG_SEEDS", "60")) // 3
X86 = 'target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"\ntarget triple = "x86_64-unknown-linux-gnu"\n'


def module(bodies, parameters=""):
    return "".join(f"define i64 @f{n}({parameters}) {{\n{body}\n}}\n" for n, body in enumerate(bodies))


def test_llvm_ir_gives_what_lli_gives():
    text = X86 + opt.run(
        module(programs.Program(random.Random(n), programs.EVERYTHING).body for n in range(COUNT)), "verify"
    )
    results = programs.results_under_lli(text, [f"@f{n}()" for n in range(COUNT)])
    for error, outcome in ((0, "agrees"), (1, "differs")):
        constants = X86 + module(f"  ret i64 {result ^ error}" for result in results)
        assert outcomes(constants, text) == {f"f{n}": outcome for n in range(COUNT)}


def test_what_instcombine_does_with_poison_agrees():
    parameters = ["i8", "i8", "i32", "i1"]
    bodies = (
        programs.Program(random.Random(n), ["i1", "i8", "i32"], parameters, flags=True, length=6).body
        for n in range(COUNT)
    )
    text = opt.run(X86 + module(bodies, ", ".join(f"{type} %p{n}" for n, type in enumerate(parameters))), "verify")
    found = Counter(outcomes(text, opt.run(text, "sroa,instcombine<no-verify-fixpoint>")).values())
    assert not found["differs"]
    assert found["agrees"] > 0.9 * COUNT


@pytest.mark.parametrize(("mcpu", "bank"), [("gfx900", "v"), ("gfx1030", "v"), ("gfx900", "s"), ("gfx1200", "s")])
def test_what_llc_selects_for_amdgpu_gives_what_lli_gives(mcpu, bank):
    """The arguments are in VGPRs or SGPRs. A function in which llc chooses an opcode without a model is unknown."""
    rngs = [random.Random(f"{mcpu} {bank} {n}") for n in range(COUNT)]
    made = [programs.Program(rng, ["i1", "i32", "i64"], ["i32", "i32", "i64"], memory=False, length=4) for rng in rngs]
    arguments = [[int(each.constant(type)) for type in ("i32", "i32", "i64")] for each in made]
    text = module((each.body for each in made), "i32 %p0, i32 %p1, i64 %p2")
    results = programs.results_under_lli(
        text, [f"@f{n}(i32 {a}, i32 {b}, i64 {c})" for n, (a, b, c) in enumerate(arguments)]
    )

    if bank == "s":
        text = text.replace("(i32 %p0, i32 %p1, i64 %p2) {", "(i32 inreg %p0, i32 inreg %p1, i64 inreg %p2) {")
    selected = llvm.bodies(llvm.compile_to(text, "-stop-before=greedy", mcpu=mcpu))
    first, move = (
        (0, "V_MOV_B32_e32 {}, implicit $exec") if bank == "v" else (16 if mcpu == "gfx900" else 0, "S_MOV_B32 {}")
    )

    def with_words(name, bank, first, move, words, rest):
        moves = [f"${bank}gpr{first + n} = {move.format(word % 2**32)}" for n, word in enumerate(words)]
        return function("\n  ".join(["bb.0:", *moves, *rest]), name)

    code = ""
    for n, (a, b, c) in enumerate(arguments):
        rest = [line for line in selected[f"f{n}"][1:] if not line.startswith("liveins")]
        code += with_words(f"f{n}", bank, first, move, [a, b, c, c >> 32], rest)
    found = []
    for error in (0, 1):
        ending = ["SI_RETURN implicit $vgpr0, implicit $vgpr1"]
        pairs = ([result ^ error, result >> 32] for result in results)
        constants = "".join(
            with_words(f"f{n}", "v", 0, "V_MOV_B32_e32 {}, implicit $exec", pair, ending)
            for n, pair in enumerate(pairs)
        )
        found.append(Counter(outcomes(constants, code, mcpu=mcpu).values()))
    assert not found[0]["differs"]
    assert found[0]["agrees"] > COUNT / 3
    assert not found[1]["agrees"]
