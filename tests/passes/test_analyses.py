"""The founding examples, the loop options and the prologue. Expected values are worked out by hand or come from llc."""

import itertools
import random
import re

import pytest

import mirlog

import generators
import llvm
from helpers import ask, function, pipeline, rewrite

MOVE = "$vgpr0 = V_MOV_B32_e32 0, implicit $exec"
END_CF = "SI_END_CF $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec"


def module(body, mcpu="gfx900", fields=""):
    return mirlog.parse(function(body, fields=fields), mcpu=mcpu)


def graph(*successors):
    return "\n".join(
        f"bb.{n}:\n  successors: {', '.join(f'%bb.{to}' for to in targets)}" for n, targets in enumerate(successors)
    )


def numbers(rows):
    return {tuple(int(n) for n in re.findall(r"\d+", str(row))) for row in rows}


def test_a_retreating_edge_into_an_irreducible_cycle_is_no_back_edge():
    cfg = module(graph([1, 2], [2], [3], [4, 1, 5], [3], []))
    assert numbers(ask(cfg, "back_edge(A, B)")) == {(4, 3)}
    assert numbers(ask(cfg, "retreating_edge(A, B)")) == {(4, 3), (3, 1)}
    assert numbers(ask(cfg, "irreducible_block(C, B)")) == {(1, 1), (1, 2), (1, 3), (1, 4)}
    assert numbers(ask(cfg, "irreducible_entry(C, B)")) == {(1, 1), (1, 2)}


def test_reverse_post_order_follows_the_successor_list():
    assert numbers(ask(module(graph([2, 1], [2], [1])), "retreating_edge(A, B)")) == {(1, 2)}


def skip_over(*lines):
    return "\n  ".join(["bb.0:\n  S_CBRANCH_EXECZ %bb.2, implicit $exec\nbb.1:", *lines]) + "\nbb.2:\n  S_ENDPGM 0"


@pytest.mark.parametrize(
    ("lines", "reasons"),
    [
        ([MOVE] * 9, set()),
        ([MOVE] * 10, {"too expensive"}),
        (["S_WAITCNT 0"], {"wait"}),
        (["S_SENDMSG 1, implicit $exec, implicit $m0"], {"unsafe without lanes"}),
        (["S_CBRANCH_SCC0 %bb.1, implicit $scc"], {"branch"}),
    ],
)
def test_reasons_to_keep_a_skip(lines, reasons):
    assert ask(module(skip_over(*lines)), "must_retain_execz(_, Reason)") == reasons


def test_reasons_that_do_not_depend_on_the_region():
    assert ask(module(skip_over(MOVE), mcpu=""), "must_retain_execz(_, R)") == {"no scheduling model"}
    backward = "bb.0:\n  S_CBRANCH_EXECZ %bb.0, implicit $exec\nbb.1:\n  S_ENDPGM 0"
    assert ask(module(backward), "must_retain_execz(_, R)") == {"backward branch"}
    hidden = skip_over(MOVE).replace("S_CBRANCH", "$exec = S_MOV_B64_term 0\n  S_CBRANCH")
    assert ask(module(hidden), "must_retain_execz(_, R)") == {"other terminators"}


@pytest.mark.parametrize(
    ("lines", "settings", "stays"),
    [
        ([MOVE] * 11 + ["DBG_VALUE"], {}, False),
        ([MOVE] * 12, {}, True),
        ([MOVE] * 12, {"threshold": 13}, False),
        ([MOVE], {"threshold": 1}, True),
        (["SI_KILL_I1_TERMINATOR 0, 0, implicit-def $exec, implicit-def $scc, implicit $exec"], {}, True),
        (["$sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0"], {}, True),
        (["$vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec"], {}, True),
        (["$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec"], {}, False),
        (["S_WAITCNT 0"], {}, True),
    ],
)
def test_the_rule_of_2020(lines, settings, stays):
    assert ("EXECZ" in rewrite(function(skip_over(*lines)), "remove-short-exec-branches", **settings)) == stays


@pytest.mark.parametrize(
    ("rest", "live"),
    [
        ("S_CBRANCH_SCC1 %bb.1, implicit $scc\nbb.1:", True),
        ("S_NOP 0\nbb.1:\nbb.2:\n  $sgpr2 = S_CSELECT_B32 0, 1, implicit $scc", True),
        ("S_CMP_EQ_U32 0, 0, implicit-def $scc\n  S_CBRANCH_SCC1 %bb.1, implicit $scc\nbb.1:", False),
        ("S_CBRANCH_SCC1 %bb.1, implicit undef $scc\nbb.1:", False),
        ("$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu\n  $sgpr2 = S_CSELECT_B32 0, 1, implicit $scc", False),
    ],
)
def test_scc_live_across(rest, live):
    found = ask(module(f"bb.0:\n  S_CMP_EQ_U32 0, 1, implicit-def $scc\n  {END_CF}\n  {rest}"), "scc_live_across(I)")
    assert found == ({"@f:bb.0:1"} if live else set())


def test_liveness_goes_by_unit_and_through_loops_and_calls():
    code = module("""
        bb.0:
          $sgpr0 = S_MOV_B32 0
        bb.1:
          $sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu
          S_NOP 0, implicit $sgpr6, implicit $sgpr34, implicit $sgpr30
          S_CBRANCH_SCC1 %bb.1, implicit undef $scc
        bb.2:
          liveins: $sgpr0_sgpr1:0xC
          $sgpr2 = S_MOV_B32 0
          S_ENDPGM 0, implicit $sgpr2_sgpr3, implicit $sgpr1
    """)
    live = "live_in(B, R), physical{reg: R, bits: 32}, block_number(B, N)"
    assert {(n, r) for _, r, n in ask(code, live)} == {(0, "$sgpr34"), (1, "$sgpr34"), (2, "$sgpr1")}
    assert ask(code, "live_in(B, `$sgpr3`)") == {"@f:bb.2"}
    assert ask(code, "live_in(B, `$sgpr4`)") == {"@f:bb.0", "@f:bb.1"}
    assert ask(code, "listed_live_unit(_, _U), R in [`$sgpr0`, `$sgpr1`], unit(R, _U)") == {"$sgpr1"}


def test_computed_live_ins_are_among_those_that_llc_lists():
    text = llvm.compile_to(generators.shaders(random.Random(5), 20), "-stop-after=virtregrewriter,2", mcpu="gfx900")
    code = mirlog.parse(text)
    computed = ask(code, "liveness.live_in(B, U), !(reserved(R), unit_lanes(R, U, _))")
    assert computed
    assert computed <= ask(code, "listed_live_unit(B, U)")


def test_the_live_ins_of_a_block_that_would_be_split_off():
    body = "bb.0:\n  $sgpr0 = S_MOV_B32 0\n  $sgpr1 = S_MOV_B32 1\n  S_ENDPGM 0, implicit $sgpr0, implicit $sgpr1"
    rules = ".init split = SplitLiveIns\nsplit.start(I) :- I ~ `S_MOV_B32 1`."
    answers = mirlog.Query("split.live_in(_, R)", text=rules).run(module(body))
    assert [str(register) for (register,) in answers] == ["$sgpr0"]


NEVER = "$vcc = S_AND_B64 $exec, 0, implicit-def dead $scc\n  S_CBRANCH_VCCNZ %bb.{}, implicit killed $vcc"
LOOP = f"bb.0:\nbb.1:\n  {NEVER.format(1)}\nbb.2:\n  S_ENDPGM 0"


def destroyed(body, **settings):
    result = pipeline("si-pre-emit-peephole", "report-destroyed-loops", **settings).run(module(body))
    llvm.normalized(result.module.text(), mcpu="gfx900")
    return [(report.span.text.strip(), report.message.split(": ")[1]) for report in result.reports]


def test_a_loop_dies_with_its_back_edge_or_with_the_way_into_it():
    assert destroyed(LOOP) == [("bb.1:", "it has no back edge any more [destroyed-loop]")]
    cut_off = f"bb.0:\n  {NEVER.format(2)}\nbb.1:\n  S_ENDPGM 0\nbb.2:\n  S_CBRANCH_SCC0 %bb.2, implicit $scc\n  S_BRANCH %bb.1"
    assert destroyed(cut_off) == [("bb.2:", "it can no longer be reached [destroyed-loop]")]
    two_latches = LOOP.replace("bb.2:", "bb.2:\n  S_CBRANCH_SCC0 %bb.1, implicit $scc\nbb.3:")
    assert destroyed(two_latches) == []


def test_destroyed_loops_are_those_that_llc_no_longer_finds():
    rng = random.Random(2)
    text = generators.module(generators.any_cfg, rng, 300)
    text = re.sub(
        r"S_CBRANCH_SCC0 %bb\.(\d+).*", lambda m: rng.choice([m[0], NEVER.format(m[1]).replace("\n", "\n  ")]), text
    )
    result = pipeline("si-pre-emit-peephole", "report-destroyed-loops").run(mirlog.parse(text, mcpu="gfx900"))
    gone = llvm.loops(text, mcpu="gfx900").keys() - llvm.loops(result.module.text(), mcpu="gfx900").keys()
    places = {(row[0].line, row[0].name) for row in mirlog.Query("block{id: B}").run(mirlog.parse(text)).rows}
    assert {name for line, name in places if line in {report.span.line for report in result.reports}} == gone
    assert len(gone) > 30


def test_in_loops_skip_leaves_the_branch_but_not_outside_loops():
    assert rewrite(function(LOOP), "si-pre-emit-peephole", in_loops="skip") == function(LOOP)
    assert "VCCNZ" not in rewrite(function(LOOP.replace("%bb.1", "%bb.2")), "si-pre-emit-peephole", in_loops="skip")


@pytest.mark.parametrize(
    ("branch", "terminators"),
    [
        ("VCCNZ", ["S_CBRANCH_SCC0 %bb.1, implicit $scc"]),
        ("VCCZ", ["S_CBRANCH_SCC0 %bb.2, implicit $scc", "S_BRANCH %bb.1"]),
    ],
)
def test_in_loops_keep_edges_folds_behind_a_branch_that_is_never_taken(branch, terminators):
    body = LOOP.replace("VCCNZ", branch)
    text = rewrite(function(body), "si-pre-emit-peephole", in_loops="keep-edges")
    assert llvm.blocks(llvm.normalized(text, mcpu="gfx900"))["@f:bb.1"][1:] == [
        "S_CMP_EQ_U32 0, 0, implicit-def $scc",
        *terminators,
    ]
    assert destroyed(body, in_loops="keep-edges") == []


def test_in_loops_keep_edges_does_not_clobber_a_live_scc():
    text = function(LOOP.replace("dead $scc", "$scc").replace("S_ENDPGM 0", "S_ENDPGM 0, implicit $scc"))
    assert rewrite(text, "si-pre-emit-peephole", in_loops="keep-edges") == text


def test_another_value_of_in_loops_is_an_error():
    with pytest.raises(mirlog.Error, match="in_loops is fold, skip or keep-edges"):
        rewrite(function(LOOP), "si-pre-emit-peephole", in_loops="no")


RELOAD = "$sgpr{0} = SI_RESTORE_S32_FROM_VGPR $vgpr1, {0}"
RESTORE = "$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc"
LABEL = "EH_LABEL <mcsymbol .L1>"


def test_the_three_definitions_of_the_prologue():
    lines = [
        RELOAD.format(0),
        RELOAD.format(5),
        "$sgpr1 = S_MOV_B32 $sgpr5",
        "$sgpr7 = S_MOV_B32 0",
        RESTORE,
        RELOAD.format(6),
    ]
    code = module("\n  ".join(["bb.0:", *lines, MOVE, "\nbb.1:", RELOAD.format(0), RESTORE, RELOAD.format(6), MOVE]))

    def members(relation):
        return numbers(ask(code, f"{relation}(I)"))

    assert members("prologue") == {(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)}
    assert members("prologue_through_exec") == {(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (1, 0), (1, 1)}
    assert members("prologue_by_use") == {(0, 0), (0, 1), (0, 2), (0, 4), (1, 0), (1, 1)}


def test_the_insertion_point_for_each_mix():
    code = module(
        "\n  ".join(
            [
                "bb.0:",
                RESTORE,
                LABEL,
                RELOAD.format(0),
                "DBG_VALUE",
                LABEL,
                MOVE,
                "\nbb.1:",
                "DBG_VALUE",
                RESTORE,
                LABEL,
            ]
        )
    )
    points = numbers(ask(code, "insertion_point(B, Labels, Debug, Index)"))
    assert points == {
        (0, 0, 0, 1),
        (0, 1, 0, 3),
        (0, 0, 1, 1),
        (0, 1, 1, 5),
        (1, 0, 0, 0),
        (1, 1, 0, 0),
        (1, 0, 1, 2),
        (1, 1, 1, 3),
    }


def test_the_insertion_point_is_where_llc_puts_a_phis_copy():
    kinds = [
        RELOAD.format(0),
        RESTORE,
        LABEL,
        "DBG_VALUE",
        MOVE,
        "$exec = COPY $sgpr0_sgpr1",
        END_CF,
        "%9:vgpr_32 = IMPLICIT_DEF",
    ]
    kinds += ["%8:vgpr_32 = IMPLICIT_DEF", "$vgpr1 = SI_SPILL_S32_TO_VGPR $sgpr0, 0, $vgpr1", "$exec_lo = S_MOV_B32 0"]
    kinds += [
        "$sgpr3 = SI_SPILL_S32_RESTORE %stack.0, implicit $exec, implicit $sgpr32",
        "$sgpr0 = V_READLANE_B32 $vgpr0, 0",
    ]
    kinds += ["$vgpr3 = SI_SPILL_WWM_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec"]
    fields = "tracksRegLiveness: true\nstack:\n  - { id: 0, size: 4 }\nregisters:\n  - { id: 9, class: vgpr_32, flags: [ WWM_REG ] }\n"
    start, end = (
        "bb.0:\n  %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\nbb.1:\n  %1:vgpr_32 = PHI %0, %bb.0",
        "\nbb.2:\n  S_ENDPGM 0, implicit %1",
    )
    mixes = itertools.permutations([re.sub(r"(?<= )(?=\$[sv]gpr)", "undef ", kind) for kind in kinds], 2)
    text = "".join(
        function("\n  ".join([start, *mix, "S_NOP 0"]) + end, f"f{n}", fields) for n, mix in enumerate(mixes)
    )
    lowered = llvm.blocks(llvm.run_pass(text, "phi-node-elimination", mcpu="gfx900"))
    copies = {
        name: [n for n, line in enumerate(lines) if re.search(r"vgpr_32 = COPY.* %", line)]
        for name, lines in lowered.items()
    }
    expected = {
        (name, found[0]) for name, found in copies.items() if name.endswith("bb.1")
    }  # `successors:` stands for the PHI.
    assert ask(mirlog.parse(text), "insertion_point(B, 1, 0, N), block_number(B, 1)") == expected
