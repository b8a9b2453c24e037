"""Each action, what it keeps consistent, and conflicts. llc verifies every result."""

import itertools
import textwrap

import pytest

import mirlog

import llvm
from helpers import function


@pytest.fixture
def apply(tmp_path):
    numbers = itertools.count()

    def run(rules, body, fields="", valid=True):
        fields += "tracksRegLiveness: true\n" * ("PHI" in body)
        path = tmp_path / f"pass{next(numbers)}.dl"
        path.write_text(rules + "\nnop(I, N) :- I ~ `S_NOP {N:imm}`.\nbb(B, N) :- block_number(B, N).")
        text = mirlog.Pipeline(path).run(mirlog.parse(function(body, fields=fields), mcpu="gfx900")).module.text()
        if valid:
            llvm.normalized(text, mcpu="gfx900")
        run.text = text
        lines = textwrap.dedent(text.partition("body: |\n")[2].removesuffix("...\n")).split("\n")
        return " / ".join(line.strip() for line in lines if line.strip())

    return run


NOPS = "bb.0:\n  S_NOP 1 ; one\n  S_NOP 2\n  S_NOP 3"


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("erase(I) :- nop(I, 1).", "; one / S_NOP 2 / S_NOP 3"),
        ("replace(I, `S_NOP {M}\nS_NOP 9`) :- nop(I, 2), M = 4 * 2.", "S_NOP 1 ; one / S_NOP 8 / S_NOP 9 / S_NOP 3"),
        (
            "erase(I), insert_before(I, `S_NOP 7`), insert_after(I, `S_NOP 8`) :- nop(I, 3).",
            "S_NOP 1 ; one / S_NOP 2 / S_NOP 7 / S_NOP 8",
        ),
        (
            "prepend(B, `S_NOP 7`), append(B, `S_NOP 8`) :- bb(B, 0).",
            "S_NOP 7 / S_NOP 1 ; one / S_NOP 2 / S_NOP 3 / S_NOP 8",
        ),
        ("move_after(I, J) :- nop(I, N), N < 3, nop(J, 3).", "S_NOP 3 / S_NOP 1 ; one / S_NOP 2"),
        ("move_before(I, J) :- nop(I, 3), nop(J, 2).", "S_NOP 1 ; one / S_NOP 3 / S_NOP 2"),
        ("move_to_start(I, B) :- nop(I, N), N > 1, bb(B, 0).", "S_NOP 3 / S_NOP 2 / S_NOP 1 ; one"),
        (
            "move_to_end(I, B), set_operand(X, `5`) :- nop(I, 1), operand(X, I, 0), bb(B, 0).",
            "S_NOP 2 / S_NOP 3 / S_NOP 5 ; one",
        ),
        ("append(B, `S_NOP {N}`) :- bb(B, 0), N in [10, 9].\nerase(I) :- nop(I, _).", "S_NOP 9 / S_NOP 10 / ; one"),
        (
            '@[name = "new"]\nappend(B, `S_NOP 4`) :- bb(B, 0).\nmark(I, "old") :- nop(I, 2).\n'
            ".phase later\nerase(I) :- nop(I, _), !marked(I, _).",
            "; one / S_NOP 2 / S_NOP 4",
        ),
        (
            '.phase again until stable\nreplace(I, `S_NOP 2`), mark(I, "m") :- nop(I, 2).',
            "S_NOP 1 ; one / S_NOP 2 / S_NOP 3",
        ),
        (
            ".phase up until stable\nreplace(I, `S_NOP {M}`) :- nop(I, N), N < 5, M = N + 1.",
            "; one / S_NOP 5 / S_NOP 5 / S_NOP 5",
        ),
    ],
)
def test_instructions(apply, rules, expected):
    assert apply(rules, NOPS) == f"bb.0: / {expected}"


def test_operands_and_flags(apply):
    rules = """
        set_opcode(I, `S_CSELECT_B32`), set_register(A, `$sgpr5`), clear_flag(B, "killed"), set_flag(D, "dead"),
        set_instr_flag(I, "nuw"), clear_instr_flag(I, "nsw") :- I ~ `{D} = S_ADD_I32 {A}, {B}`.
    """
    body = "bb.0:\n  $sgpr0 = nsw S_ADD_I32 killed $sgpr1, killed $sgpr2, implicit-def dead $scc, implicit $m0"
    assert (
        apply(rules, body)
        == "bb.0: / dead $sgpr0 = nuw S_CSELECT_B32 killed $sgpr5, $sgpr2, implicit $scc, implicit $m0"
    )


def test_new_instructions_take_the_debug_location_and_edits_keep_what_follows_the_operands(apply):
    rules = "insert_before(I, `S_BARRIER`), insert_after(I, `S_NOP 0`), set_operand(X, `4`) :- I ~ `S_LOAD_DWORD_IMM _, {X}, _`."
    load = "$sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, {}, 0, debug-location !7 :: (load (s32), addrspace 4)"
    expected = f"bb.0: / S_BARRIER debug-location !7 / {load.format(4)} / S_NOP 0, debug-location !7"
    assert apply(rules, f"bb.0:\n  {load.format(0)}", valid=False) == expected


def test_two_rules_mean_the_same_new_register_and_the_fields_follow(apply):
    rules = """
        insert_before(I, `{R} = S_MOV_B32 1`) :- nop(I, 1), R = new Reg("sreg_32", I).
        insert_after(I, `{R} = S_MOV_B32 {R}`) :- nop(I, 1), R = new Reg("sreg_32", I).
    """
    fields = "isSSA: true\nregisters:\n  - { id: 4, class: vgpr_32 }\n"
    assert (
        apply(rules, "bb.0:\n  S_NOP 1", fields)
        == "bb.0: / %5:sreg_32 = S_MOV_B32 1 / S_NOP 1 / %5:sreg_32 = S_MOV_B32 %5"
    )
    assert "isSSA: false\nregisters:\n  - { id: 4, class: vgpr_32 }\n  - { id: 5, class: sreg_32 }\n" in apply.text
    apply(rules, "bb.0:\n  S_NOP 1", "noVRegs: true\nregisters: []\n")
    assert "noVRegs: false" in apply.text


@pytest.mark.parametrize(
    ("head", "rules", "expected"),
    [
        ("BUNDLE", "erase(I) :- I ~ `BUNDLE`.", "S_NOP 3"),
        ("BUNDLE", "erase(I) :- nop(I, N), N < 3.", "BUNDLE / S_NOP 3"),
        (
            "BUNDLE",
            "insert_after(I, `S_NOP 7`) :- I ~ `BUNDLE` ; nop(I, 1).",
            "BUNDLE { / S_NOP 1 / S_NOP 7 / S_NOP 2 / } / S_NOP 7 / S_NOP 3",
        ),
        ("S_NOP 0", "erase(I) :- nop(I, 0).", "S_NOP 1 { / S_NOP 2 / } / S_NOP 3"),
        ("S_NOP 0", "erase(I) :- nop(I, N), N < 2.", "S_NOP 2 / S_NOP 3"),
    ],
)
def test_bundles(apply, head, rules, expected):
    assert apply(rules, f"bb.0:\n  {head} {{\n    S_NOP 1\n    S_NOP 2\n  }}\n  S_NOP 3") == f"bb.0: / {expected}"


DIAMOND = """
    bb.0:
      successors: %bb.1(1), %bb.2(3)
      %0:sreg_32 = S_MOV_B32 0
      S_NOP 0
      S_CBRANCH_SCC0 %bb.2, implicit undef $scc
    bb.1:
      %1:sreg_32 = S_MOV_B32 1
    bb.2:
      liveins: $mode
      %2:sreg_32 = PHI %0, %bb.0, %1, %bb.1
      S_ENDPGM 0
"""


def test_removing_an_edge_drops_its_phi_input_and_scales_the_rest(apply):
    result = apply("erase(I), remove_edge(B, To) :- branches_to(I, To), instr{id: I, block: B}.", DIAMOND)
    assert "successors: %bb.1(0x80000000)" in result
    assert "PHI %1, %bb.1 /" in result


def test_splitting_a_block_hands_on_its_edges(apply):
    result = apply(
        "split_block(I, N), add_live_in(N, `$ttmp10`), add_live_in(N, `$ttmp2`) :- nop(I, 0), N = new Block(I).",
        DIAMOND,
    )
    assert "successors: %bb.3(0x80000000) / %0:sreg_32 = S_MOV_B32 0 / S_NOP 0 / bb.3: / " in result
    assert "bb.3: / successors: %bb.1(0x20000000), %bb.2(0x60000000) / liveins: $ttmp2, $ttmp10 / S_CBRANCH" in result
    assert "PHI %0, %bb.3, %1, %bb.1" in result


def test_splitting_an_edge_keeps_fall_through_and_live_ins(apply):
    result = apply("split_edge(A, B, new Block(A)) :- bb(A, 0), bb(B, 2).", DIAMOND)
    assert "S_CBRANCH_SCC0 %bb.3, implicit undef $scc" in result
    assert "S_MOV_B32 1 / S_BRANCH %bb.2 / bb.3: / liveins: $mode / bb.2:" in result
    assert "PHI %1, %bb.1, %0, %bb.3" in result


def test_edges_that_share_a_new_block_merge_their_phi_inputs(apply):
    result = apply("split_edge(A, B, new Block(B)) :- edge(A, B), bb(B, 2).", DIAMOND)
    assert "bb.3: / liveins: $mode / %3:sreg_32 = PHI %0, %bb.0, %1, %bb.1 / bb.2:" in result
    assert "%2:sreg_32 = PHI %3, %bb.3" in result


def test_bypassing_and_erasing_a_block(apply):
    body = "bb.0:\nbb.1:\n  S_BRANCH %bb.3\nbb.2:\n  S_ENDPGM 0\nbb.3:\n  liveins: $sgpr0, $sgpr1\n  S_ENDPGM 0"
    rules = "redirect_edge(A, B, C), erase_block(B), remove_live_in(C, `$sgpr0`) :- bb(B, 1), edge(A, B), edge(B, C)."
    assert apply(rules, body) == "bb.0: / S_BRANCH %bb.3 / bb.2: / S_ENDPGM 0 / bb.3: / liveins: $sgpr1 / S_ENDPGM 0"


def test_a_new_block_between_two_gets_jumped_over(apply):
    rules = "create_block(N, A), add_edge(N, A, 1), append(N, `S_NOP 5`) :- bb(A, 1), N = new Block()."
    expected = "bb.0: / bb.1: / S_BRANCH %bb.2 / bb.3: / successors: %bb.1(0x80000000) / S_NOP 5 / S_BRANCH %bb.1 / bb.2: / S_ENDPGM 0"
    assert apply(rules, "bb.0:\nbb.1:\nbb.2:\n  S_ENDPGM 0") == expected


def test_fields_that_name_blocks_and_calls_follow(apply):
    fields = "callSites:\n  - { bb: 0, offset: 1, fwdArgRegs: [] }\njumpTable:\n  kind: block-address\n  entries:\n"
    fields += "    - { id: 0, blocks: [ '%bb.1', '%bb.1' ] }\n"
    body = "bb.0:\n  successors: %bb.1\n  S_NOP 0\n  $sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0\n  S_SETPC_B64 $sgpr4_sgpr5\nbb.1:"
    apply(
        "split_block(I, new Block(I)), split_edge(A, B, new Block(B)) :- nop(I, 0), edge(A, B).",
        body,
        fields,
        valid=False,
    )
    assert "{ bb: 1, offset: 0," in apply.text
    assert "blocks: [ '%bb.2', '%bb.2' ]" in apply.text


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("erase(I) :- branches_to(I, _).", "bb.0 has the successor bb.2, but no way to get there"),
        (
            "remove_edge(B, To) :- branches_to(I, To), instr{id: I, block: B}.",
            "branches to bb.2, which is not among its successors",
        ),
        ("remove_edge(A, B) :- bb(A, 0), bb(B, 1).", "falls through to what is not among its successors"),
        ("append(B, `S_NOP 1`) :- bb(B, 0).", "has S_NOP behind a terminator"),
        ("prepend(B, `S_NOP 1`) :- bb(B, 2).", "has a PHI behind another kind of instruction"),
        ("erase_block(B) :- bb(B, 1).", "has the successor bb.1, which is erased"),
        ("erase(I) :- I ~ `S_MOV_B32 1`.", "takes away the only definition of %1, which PHI reads"),
        ('replace(I, `{R} = COPY $sgpr0`) :- nop(I, 0), R = new Reg("sreg", I).', "the register's class"),
        (
            "insert_before(I, `S_BRANCH {B}`) :- nop(I, 0), B = new Block(I).",
            "no action in this round makes the new block",
        ),
        ('set_opcode(I, "S_MOV_B32") :- nop(I, 0).', "do not fit this opcode"),
        ("erase(I + 100) :- nop(I, 0).", "names nothing in the IR"),
        ('report(I, "error", "no") :- nop(I, 0).', "8:5: error: no"),
        (
            ".phase grow until stable\nset_operand(X, `{M}`) :- _ ~ `S_NOP {X}`, operand_imm(X, N), M = N + 1.",
            "after 1000 rounds",
        ),
    ],
)
def test_a_broken_result_is_refused(apply, rules, message):
    with pytest.raises(mirlog.Error, match=message):
        apply(rules, DIAMOND)


ERASE = '@[name = "drop", priority = {}]\nerase(I), erase(J) :- nop(I, 2), nop(J, 3).\n'
REPLACE = '@[name = "swap", priority = {}]\nreplace(I, `S_NOP 9`), append(B, `S_NOP 8`) :- nop(I, 2), bb(B, 0).\n'


def test_a_conflict_names_both_rules_and_the_instruction(apply):
    with pytest.raises(mirlog.Error) as raised:
        apply(ERASE.format(0) + REPLACE.format(0), NOPS)
    (diagnostic,) = raised.value.diagnostics
    assert "erase by the rule 'drop' and replace by the rule 'swap' contradict each other" in diagnostic.message
    assert diagnostic.span.text.strip() == "S_NOP 2"
    assert [span.line for span, _ in diagnostic.notes] == [2, 4]


@pytest.mark.parametrize("order", [1, -1])
def test_priorities_decide_and_the_loser_does_nothing_at_all(apply, order):
    assert apply("".join([ERASE.format(1), REPLACE.format(0)][::order]), NOPS) == "bb.0: / S_NOP 1 ; one"
    assert (
        apply("".join([ERASE.format(-1), REPLACE.format(0)][::order]), NOPS)
        == "bb.0: / S_NOP 1 ; one / S_NOP 9 / S_NOP 3 / S_NOP 8"
    )


def test_two_rules_that_insert_at_one_place_need_priorities(apply):
    rules = "insert_after(I, `S_NOP 7`) :- nop(I, 3).\n@[priority = {}]\ninsert_after(I, `S_NOP 8`) :- nop(I, 3)."
    with pytest.raises(mirlog.Error, match="have no order"):
        apply(rules.format(0), NOPS)
    assert apply(rules.format(1), NOPS).endswith("S_NOP 3 / S_NOP 8 / S_NOP 7")
