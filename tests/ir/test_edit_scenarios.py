"""One suite of edits to the control-flow graph, on both formats. The expected graphs are worked out by hand.

A graph is written as `0>1,2 1>2 2[0:a,1:b]`. Block 0 leads to 1 and 2, and block 2 has a PHI with the value `a` from 0
and `b` from 1. The values `a` to `c` are defined in the entry, and `p2` is the PHI of block 2.
"""

import re

import pytest

import mirlog

import llvm
from helpers import ask, function

VALUES = {"a": 10, "b": 11, "c": 12}
HELPERS = "\nbb(B, N) :- block(B, _, N).\n"


def blocks_of(graph):
    for word in graph.split():
        number, inputs, targets = re.fullmatch(r"(\d)(?:\[(.*)\])?(?:>(.*))?", word).groups("")
        yield number, [pair.split(":") for pair in inputs.split(",") if pair], re.findall(r"\d", targets)


def as_mir(graph):
    def register(value):
        return f"%{VALUES.get(value) or 20 + int(value[1])}"

    lines = []
    for number, inputs, targets in blocks_of(graph):
        lines.append(f"bb.{number}:")
        if inputs:
            listed = ", ".join(f"{register(value)}, %bb.{source}" for source, value in inputs)
            lines.append(f"  {register('p' + number)}:sreg_32 = PHI {listed}")
        if number == "0":
            lines += [f"  %{constant}:sreg_32 = S_MOV_B32 {constant}" for constant in VALUES.values()]
        lines.append("  S_NOP 0")
        if len(targets) == 2:
            lines.append(f"  S_CBRANCH_SCC0 %bb.{targets[0]}, implicit undef $scc")
        if not targets:
            lines.append("  S_ENDPGM 0")
        elif int(targets[-1]) != int(number) + 1:
            lines.append(f"  S_BRANCH %bb.{targets[-1]}")
    return function("\n".join(lines), fields="tracksRegLiveness: true\n")


def as_ll(graph):
    lines = ["define void @f(i1 %condition) {"]
    for number, inputs, targets in blocks_of(graph):
        lines.append(f"b{number}:")
        if inputs:
            lines.append(f"  %p{number} = phi i32 " + ", ".join(f"[ %{v}, %b{source} ]" for source, v in inputs))
        if number == "0":
            lines += [f"  %{name} = freeze i32 {constant}" for name, constant in VALUES.items()]
        lines.append("  fence seq_cst")
        labels = ", ".join(f"label %b{target}" for target in targets)
        lines.append("  " + ["ret void", f"br {labels}", f"br i1 %condition, {labels}"][len(targets)])
    return "\n".join([*lines, "}\n"])


def graph_of(module):
    """The blocks are numbered anew in layout order. Successors and inputs are sorted."""
    places = dict(ask(module, "block(B, _, N)"))
    constants = dict(ask(module, "def(_I, R, _), operand(_X, _I, 1), operand_imm(_X, N)"))
    names = {register: name for register, constant in constants.items() for name in VALUES if VALUES[name] == constant}
    names |= {r: f"p{places[block]}" for r, block in ask(module, 'is(_I, "phi"), def(_I, R, _), instr(_I, B, _)')}
    inputs = ask(module, "instr(_Phi, B, _), phi_input(_Phi, _X, From), operand_reg(_X, R)")
    edges = ask(module, "edge(From, To)")
    words = []
    for block in sorted(places, key=places.get):
        phi = ",".join(sorted(f"{places[source]}:{names[value]}" for own, source, value in inputs if own == block))
        targets = ",".join(sorted(str(places[target]) for source, target in edges if source == block))
        words.append(f"{places[block]}{phi and f'[{phi}]'}{targets and f'>{targets}'}")
    return " ".join(words)


@pytest.fixture(params=[as_mir, as_ll])
def edit(request, tmp_path):
    def run(rules, graph):
        (tmp_path / "p.dl").write_text(rules + HELPERS)
        module = mirlog.parse(request.param(graph), mcpu="gfx900")
        text = mirlog.Pipeline(tmp_path / "p.dl").run(module).module.text()
        if request.param is as_mir:
            llvm.normalized(text, mcpu="gfx900")  # The embedded LLVM has verified LLVM IR.
        return graph_of(mirlog.parse(text, mcpu="gfx900"))

    return run


SPLIT = 'split_block(I, new Block(I)) :- (opcode(I, "S_NOP") ; opcode(I, "fence")), instr(I, B, _), bb(B, {}).'
REDIRECT = "redirect_edge(A, Old, New) :- bb(A, {}), bb(Old, {}), bb(New, {})."
TRIANGLE = "0>2,1 1>2 2[0:a,1:b]"

SCENARIOS = {
    "split an edge": (
        "split_edge(A, B, new Block(A)) :- bb(A, 0), bb(B, 2).",
        TRIANGLE,
        "0>1,2 1>3 2>3 3[1:b,2:a]",
    ),
    "split every edge": (
        "split_edge(A, B, new Block(A, B)) :- edge(A, B).",
        TRIANGLE,
        "0>1,3 1>2 2>4 3>5 4>5 5[3:a,4:b]",
    ),
    "gather different values": (
        "split_edge(A, B, new Block(B)) :- edge(A, B), bb(B, 2).",
        TRIANGLE,
        "0>1,2 1>2 2[0:a,1:b]>3 3[2:p2]",
    ),
    "gather one value": (
        "split_edge(A, B, new Block(B)) :- edge(A, B), bb(B, 2).",
        "0>2,1 1>2 2[0:a,1:a]",
        "0>1,2 1>2 2>3 3[2:a]",
    ),
    "split a block": (SPLIT.format(0), TRIANGLE, "0>1 1>2,3 2>3 3[1:a,2:b]"),
    "split a loop of one block": (SPLIT.format(1), "0>1 1[0:a,1:p1]>1,2 2", "0>1 1[0:a,2:p1]>2 2>1,3 3"),
    "split a block and its edge": (
        SPLIT.format(0) + "\nsplit_edge(A, B, new Block(A)) :- bb(A, 0), bb(B, 2).",
        TRIANGLE,
        "0>1 1>2,3 2>4 3>4 4[2:b,3:a]",
    ),
    "bypass a PHI": (
        REDIRECT.format(0, 2, 3),
        "0>2,1 1>2 2[0:a,1:b]>3 3[2:p2]",
        "0>1,3 1>2 2[1:b]>3 3[0:a,2:p2]",
    ),
    "bypass and erase a block": (
        REDIRECT.format(0, 1, 3) + "\nerase_block(B) :- bb(B, 1).",
        "0>2,1 1>3 2>3 3[1:b,2:c]",
        "0>1,2 1>2 2[0:b,1:c]",
    ),
    "merge two edges that agree": (REDIRECT.format(0, 1, 2), "0>2,1 1>2 2[0:a,1:a]", "0>2 1>2 2[0:a,1:a]"),
    "move an edge out of the way of another": (
        REDIRECT.format(0, 1, 2) + REDIRECT.format(0, 2, 3),
        "0>2,1 1>2 2[0:a,1:b]>3 3[2:p2]",
        "0>2,3 1>2 2[0:b,1:b]>3 3[0:a,2:p2]",
    ),
    "set an input": (
        "set_phi_input(B, Phi, From, `{R}`) :- phi_input(I, _, From), bb(From, 1), instr(I, B, _), def(I, Phi, _), "
        "def(J, R, _), operand(X, J, 1), operand_imm(X, 12).",
        TRIANGLE,
        "0>1,2 1>2 2[0:a,1:c]",
    ),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_edges_and_phis_follow(edit, name):
    rules, before, after = SCENARIOS[name]
    assert edit(rules, before) == after


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (REDIRECT.format(0, 1, 2), "would need two values from one predecessor"),
        (REDIRECT.format(1, 0, 2), "there is no edge from"),
        ("erase_block(B) :- bb(B, 1).", "which is erased|is left with a branch to"),
        (REDIRECT.format(0, 1, 2) + "\nerase_block(B) :- bb(B, 2).", "contradict each other"),
        ("split_edge(A, B, B) :- edge(A, B).", "must be named by 'new Block"),
    ],
)
def test_what_cannot_be_kept_consistent_is_refused(edit, rules, message):
    with pytest.raises(mirlog.Error, match=message):
        edit(rules, TRIANGLE)


@pytest.mark.parametrize("spell", [as_mir, as_ll])
def test_why_explains_upkeep(spell, tmp_path):
    (tmp_path / "p.dl").write_text(SCENARIOS["split an edge"][0] + HELPERS)
    edits = mirlog.Pipeline(tmp_path / "p.dl").explain(mirlog.parse(spell(TRIANGLE), mcpu="gfx900"))
    (jump,) = [step for step in edits.why(rule="upkeep") if step.text.startswith("jump(")]
    assert "edit/branches.dl" in jump.rule
    assert [child for child in jump.children if child.text.startswith("falls_to(")]


@pytest.mark.parametrize(("spell", "opcode", "code"), [(as_mir, "S_NOP", "S_NOP 0"), (as_ll, "fence", "fence seq_cst")])
def test_a_phase_that_keeps_growing_stops_at_the_memory_limit(spell, opcode, code, tmp_path):
    (tmp_path / "p.dl").write_text(f'.phase grow until stable\ninsert_after(I, `{code}`) :- opcode(I, "{opcode}").')
    passes = mirlog.Pipeline(tmp_path / "p.dl", limits=mirlog.Limits(memory=16 << 20))
    with pytest.raises(mirlog.Error, match=r"p.dl:2:1: error: this rule takes the IR past 16 MB"):
        passes.run(mirlog.parse(spell(TRIANGLE), mcpu="gfx900"))


@pytest.mark.parametrize("spell", [as_mir, as_ll])
def test_a_pass_leaves_its_input_as_it_was(spell, tmp_path):
    (tmp_path / "p.dl").write_text(SCENARIOS["gather different values"][0] + HELPERS)
    module, passes = mirlog.parse(spell(TRIANGLE), mcpu="gfx900"), mirlog.Pipeline(tmp_path / "p.dl")
    assert passes.run(module).module.text() == passes.run(module).module.text() != spell(TRIANGLE)
    assert module.text() == spell(TRIANGLE)
    assert graph_of(module) == "0>1,2 1>2 2[0:a,1:b]"
