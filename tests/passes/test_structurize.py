"""Structurizing LLVM IR: lli must give the same results before and after."""

import re
from pathlib import Path

import pytest

import mirlog

import cfgs
import llvm
import opt
from helpers import ask, checker, function, rewrite
from ll_agreement import assert_same_cfg_analyses, irreducible, rewritten

SEEDS = range(60)


@pytest.fixture(scope="module")
def original():
    text = cfgs.module(SEEDS)
    return text, cfgs.results(text, SEEDS)


def findings(text, check="structure", **settings):
    return [
        (found.span.line, found.message) for found in mirlog.Checker(check, settings=settings).run(mirlog.parse(text))
    ]


def test_the_random_graphs_have_every_obstacle(original):
    causes = {cause.split()[-4] for cause in ask(mirlog.parse(original[0]), "obstacle(_, Cause)")}
    assert len(causes) >= 4
    assert ask(mirlog.parse(original[0]), "loop_depth(_, 3)")


def test_dominators_and_loops_equal_opts(original):
    assert_same_cfg_analyses(original[0])


def test_structurize(original):
    after = rewritten(original[0], "structurize")
    assert cfgs.results(after, SEEDS) == original[1]
    assert checker("structure").run(mirlog.parse(after)) == []
    assert rewritten(after, "structurizecfg") == after


def test_lower_switch(original):
    after = rewritten(original[0], "lower-switch")
    assert cfgs.results(after, SEEDS) == original[1]
    assert " switch " not in after


def test_unify_exits(original):
    after = rewritten(original[0], "unify-exits")
    assert cfgs.results(after, SEEDS) == original[1]
    roots = "reachable(_B), backward.root(_B), block(_B, F, _), N = count : { reachable(B), backward.root(B), block(B, F, _) }"
    assert ask(mirlog.parse(after), roots) == {(f"@f{seed}", 1) for seed in SEEDS}


def test_fix_irreducible(original):
    after = rewritten(original[0], "lower-switch", "fix-irreducible")
    assert cfgs.results(after, SEEDS) == original[1]
    assert irreducible(original[0])
    cycles = llvm.tool("opt-22", "-passes=print<cycles>", "-disable-output", text=after).stderr
    assert set(map(len, map(str.split, re.findall(r"entries\((.*?)\)", cycles)))) == {1}


def test_unify_loop_exits(original):
    after = rewritten(original[0], "lower-switch", "unify-loop-exits")
    assert cfgs.results(after, SEEDS) == original[1]
    several = "loop_exit(H, _, _A), loop_exit(H, _, _B), _A != _B"
    assert ask(mirlog.parse(original[0]), several)
    assert not ask(mirlog.parse(after), several)


def test_the_ssa_library_makes_a_mem2reg(original):
    after = rewritten(cfgs.in_memory(SEEDS), Path(__file__).parents[2] / "examples" / "promote_allocas.dl")
    assert cfgs.results(after, SEEDS) == original[1]
    assert "alloca" not in after


def test_the_ssa_library_works_on_mir(tmp_path):
    (tmp_path / "p.dl").write_text("""
        .init ssa = SSA
        ssa.arc(From, To) :- edge(From, To).
        ssa.root(B) :- entry(B).
        ssa.variable(`$sgpr0`, "sreg_32", "").
        ssa.is_set(`$sgpr0`, B, `{R}`) :- I ~ `{R:reg} = S_MOV_B32 _`, instr(I, B, _).
        ssa.needs(`$sgpr0`, B) :- I ~ `S_ENDPGM`, instr(I, B, _).
        insert_before(I, `$sgpr0 = COPY {Value}`) :- I ~ `S_ENDPGM`, instr(I, B, _), ssa.at_start(_, B, Value).
    """)
    body = "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\n  S_CBRANCH_SCC0 %bb.2, implicit undef $scc\nbb.1:\n  %1:sreg_32 = S_MOV_B32 1\nbb.2:\n  "
    merged = "%2:sreg_32 = PHI %0, %bb.0, %1, %bb.1\n  $sgpr0 = COPY %2\n  "
    assert rewrite(function(f"{body}S_ENDPGM 0"), tmp_path / "p.dl") == function(f"{body}{merged}S_ENDPGM 0")


@pytest.mark.parametrize("bits", [1, 8, 64, 128])
def test_switches_on_any_width_and_spelling(bits):
    values = {1: ["true"], 8: [0, 200, -3, 127, 128, 5, 255], 64: [0, -1, 2**63, 2**63 - 1, 2**64 - 2, 9]}.get(bits)
    values = values or [0, 2**64, 2**64 - 1, -1, 2**100, 7]
    cases = "".join(f" i{bits} {value}, label %b{n}" for n, value in enumerate(values))
    blocks = "".join(f"b{n}:\n  ret i32 {n + 1}\n" for n in range(len(values)))
    probes = [*values, *([False] if bits == 1 else [1, -2 - 2 * (bits == 64), 126])]
    calls = "".join(
        f"  %r{n} = call i32 @f(i{bits} {str(p).lower()})\n  call i32 (ptr, ...) @printf(ptr @s, i32 %r{n})\n"
        for n, p in enumerate(probes)
    )
    text = f"""@s = constant [4 x i8] c"%d \\00"\ndeclare i32 @printf(ptr, ...)
define i32 @f(i{bits} %x) {{\n  switch i{bits} %x, label %other [{cases}]\n{blocks}other:\n  ret i32 0\n}}
define i32 @main() {{\n{calls}  ret i32 0\n}}"""
    printed = llvm.tool("lli-22", text=rewritten(text, "lower-switch")).stdout.split()
    assert printed == [str(n + 1 if n < len(values) else 0) for n in range(len(probes))]


def cfg(blocks):
    """A function from lines such as `a: b c`, where a block without successors returns."""
    lines = ["define void @f(i1 %c, i8 %n) {"]
    for label, _, rest in (line.partition(":") for line in blocks.split("; ")):
        targets = [f"label %{name}" for name in rest.split()]
        cases = " ".join(f"i8 {n}, {target}" for n, target in enumerate(targets[1:]))
        endings = [
            "ret void",
            f"br {''.join(targets)}",
            f"br i1 %c, {', '.join(targets)}",
            f"switch i8 %n, {''.join(targets[:1])} [{cases}]",
        ]
        lines.append(f"{label}: {endings[min(3, len(targets))]}")
    return "\n".join([*lines, "}"])


@pytest.mark.parametrize(
    ("blocks", "line", "cause"),
    [
        ("e: a b x; a: x; b: x; x:", 2, "a switch has more than two ways on; lower-switch"),
        ("e: a b; a: b; b: a x; x:", 4, "the edge to %a closes a cycle with several entries; fix-irreducible"),
        ("e: a x; a: a; x:", 3, "the loop of %a has no exit; unify-exits"),
        ("e: a b; a:; b:", 4, "the function has another exit in %a; unify-exits"),
    ],
)
def test_a_failed_precondition_is_named_and_placed(blocks, line, cause):
    with pytest.raises(mirlog.Error, match=f"<text>:{line}:\\d+: error: cannot structurize: {cause}"):
        rewritten(cfg(blocks), "structurizecfg")
    assert findings(rewritten(cfg(blocks), "structurize")) == []


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (cfg("e: a; a:").replace("br label %a", "indirectbr ptr null, [label %a]"), "structurize", "the edges of indirectbr cannot"),
        (cfg("e: a b x; a: b; b: a x; x:"), "fix-irreducible", "run lower-switch first"),
        (cfg("e: a b; a:; b:").replace("a: ", "a: musttail call void @f(i1 0, i8 0) "), "unify-exits", "must keep its own return"),
        (function("bb.0:\n  S_ENDPGM 0"), "structurize", "these rules are for LLVM IR"),
    ],
    ids=["indirectbr", "switch", "musttail", "mir"],
)  # fmt: skip
def test_what_cannot_be_done_is_refused(text, name, cause):
    with pytest.raises(mirlog.Error, match=cause):
        rewritten(text, name)


@pytest.mark.parametrize(
    ("blocks", "line", "cause"),
    [
        ("e: a b; a: x; b: x; x:", 2, "what this branch guards does not all lead to its false side %b"),
        ("e: x a; a: x; x:", 2, "does not guard its true side %x"),
        ("e: a x; a: b x; b: x; x:", 3, "shares its join %x with that of %e"),
        ("e: a; a: a x; x:", 3, "repeats its loop if true"),
        ("e: a; a: b x; b: a; x:", 3, "what this branch guards does not all lead"),
        ("e: a; a: b d; d: b a; b: x a; x:", 4, "this latch does not leave its loop if true"),
        ("e: x x; x:", 2, "both sides of this branch are the same"),
    ],
)
def test_the_structure_check(blocks, line, cause):
    assert any(at == line and cause in message for at, message in findings(cfg(blocks)))


def test_structured_code_passes_the_check():
    assert findings(cfg("e: t flow; t: flow; flow: l j; l: done l; done: j; j:")) == []


def test_edges_that_an_order_mistakes_for_back_edges():
    text = cfg("e: h; h: a b; x:; b: h x; a: b")

    def mistaken(order):
        return [
            (line, re.search(r"%\w+", message)[0]) for line, message in findings(text, "false-back-edges", order=order)
        ]

    assert mistaken("rpo") == []
    assert mistaken("layout") == [(5, "%x"), (6, "%b")]
    assert mistaken("e, %h, b, a, x") == [(6, "%b")]
    assert "no block has that label" in findings(text, "false-back-edges", order="e,hh")[0][1]
    assert [line for line, _ in findings(cfg("e: a b; a: b; b: a x; x:"), "false-back-edges")] == [4]


def test_branch_weights_follow():
    text = (
        cfg("e: a b; a: j; b: j; j: x k; k: x; x:")
        .replace("label %b", "label %b, !prof !0")
        .replace("x, label %k", "x, label %k, !prof !0")
    )
    after = mirlog.parse(rewritten(text + '\n!0 = !{!"branch_weights", i32 3, i32 1}', "structurizecfg"))
    entered = "conditional_branch(_B, _, To, _), successor(_B, To, _, P)"
    assert ask(after, entered) == {("@f:%a", 3 << 29), ("@f:%b", 1 << 29), ("@f:%k", 1 << 29)}


@llvm.needs_shared
@pytest.mark.parametrize(
    "name",
    ["nested-loop-conditions", "nested-loop-order", "branch-on-argument", "needs-fix-reducible", "infinite-loop"],
)
def test_llvms_own_inputs_keep_every_block_reachable(name):
    text = (llvm.SHARED / f"{name}.ll").read_text()
    after = rewritten(text, "structurizecfg" if name.startswith("nested") else "structurize")
    before, now = (ask(mirlog.parse(each), "reachable(B)") for each in (text, after))
    assert before <= now == {block for pair in opt.dominators(after) for block in pair}
    assert findings(after) == []
    opt.run(after, "si-annotate-control-flow", opt.AMDGPU)


@pytest.mark.parametrize("name", ["structurize", "unify-loop-exits"])
def test_hubs_that_number_their_targets(original, name):
    numbering = mirlog.Pipeline("lower-switch", name, settings={"most_flagged_targets": 1})
    after = numbering.run(mirlog.parse(original[0])).module.text()
    assert cfgs.results(after, SEEDS) == original[1]
    assert name == "unify-loop-exits" or re.search(r"%selected\S* = select", after)
    assert re.search(r"icmp eq i32 %target\S*, 1", after)


def loop_with_exits(count):
    """A loop that leaves for the block whose number is its argument less its rounds, and returns that number."""
    tests = "".join(
        f"b{n}:\n  %c{n} = icmp eq i32 %x, {n}\n  br i1 %c{n}, label %e{n}, label %b{n + 1}\n" for n in range(count)
    )
    exits = "".join(f"e{n}:\n  %r{n} = phi i32 [ %i, %b{n} ]\n  br label %out\n" for n in range(count))
    results = ", ".join(f"[ {n}, %e{n} ]" for n in range(count))
    return f"""define i32 @f(i32 %n) {{
top:\n  br label %head
head:\n  %i = phi i32 [ 0, %top ], [ %j, %b{count} ]\n  %x = sub i32 %n, %i\n  br label %b0
{tests}b{count}:\n  %j = add i32 %i, 1\n  br label %head
{exits}out:\n  %r = phi i32 {results}\n  ret i32 %r
}}
define i32 @main() {{\n  %r = call i32 @f(i32 {count + 5})\n  ret i32 %r\n}}
"""


@pytest.mark.parametrize("name", ["structurize", "unify-loop-exits"])
def test_a_loop_with_many_exits_grows_in_proportion(name):
    small, large = (rewritten(loop_with_exits(count), name) for count in (100, 200))
    assert len(large) < 2.2 * len(small)
    assert llvm.tool("lli-22", text=large, check=False).returncode == 199
