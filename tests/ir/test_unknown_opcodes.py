"""An opcode from a newer LLVM stops only the work that needs to know something about it."""

import os

import pytest

import mirlog

from helpers import ask, checker, cli, function

INSIDE = function("bb.0:\n  FUTURE_MARK\n  S_NOP 0\n  S_BRANCH %bb.1\nbb.1:\n  S_ENDPGM 0")
LAST = function("""
    bb.0:
      successors: %bb.1, %bb.2
      S_CBRANCH_EXECZ %bb.2, implicit $exec
    bb.1:
      successors: %bb.2
      FUTURE_MARK
    bb.2:
      S_ENDPGM 0
""")


def test_an_opcode_before_an_ordinary_one_is_no_terminator():
    module = mirlog.parse(INSIDE)
    assert ask(module, "terminator(_I, _), opcode(_I, Op)") == {"S_BRANCH", "S_ENDPGM"}
    assert ask(module, 'opcode(_I, Op), !is(_I, "terminator"), !is(_I, "phi")') == {"FUTURE_MARK", "S_NOP"}
    assert not checker("successors").run(module)


@pytest.mark.parametrize(
    ("text", "body"),
    [
        (LAST, "terminator(I, _)"),
        (INSIDE, 'is(I, "may_store")'),
        (INSIDE, 'is(I, "phi") ; opcode(I, _), !is(I, "valu")'),
        (INSIDE, 'is(I, "phi") ; is(I, _)'),
    ],
)
def test_what_cannot_be_ruled_out_is_refused_with_a_remedy(text, body):
    with pytest.raises(mirlog.Error, match=r"no opcode 'FUTURE_MARK'.* MIRLOG_OPCODES=FUTURE_MARK=OPCODE"):
        ask(mirlog.parse(text), body)


@pytest.mark.parametrize(("like", "keeps_branch"), [("S_NOP", False), ("S_SENDMSG", True)])
def test_a_stand_in_gives_the_properties(like, keeps_branch):
    environment = {**os.environ, "MIRLOG_OPCODES": f"OTHER=COPY, FUTURE_MARK={like}"}
    done = cli("rewrite", "-p", "si-pre-emit-peephole", "--mcpu", "gfx900", "-", input=LAST, env=environment)
    assert "FUTURE_MARK" in done.stdout
    assert ("S_CBRANCH_EXECZ" in done.stdout) == keeps_branch


def test_a_variant_for_a_new_cpu_has_the_properties_of_its_base():
    module = mirlog.parse(function("bb.0:\n  $vgpr0_vgpr1 = V_PK_ADD_F32_gfx1250 8, $vgpr2_vgpr3"))
    assert ask(module, "is(_, Property)") >= {"valu", "vop3p"}


def test_only_the_function_that_needs_it_stops():
    known = LAST.replace("FUTURE_MARK", "S_NOP 0").replace("name: f", "name: known")
    module = mirlog.parse(LAST + known, mcpu="gfx900")

    result = mirlog.Pipeline("remove-execz-branches").run(module)
    assert [each.text().count("S_CBRANCH_EXECZ") for each in result.module.functions] == [1, 0]
    [warning] = result.reports
    assert warning.message.startswith("@f is left as it is: LLVM 22 has no opcode 'FUTURE_MARK'")
    assert "mirlog target add" in warning.message

    [finding] = checker("successors").run(module)
    assert (finding.severity, finding.message.partition(":")[0]) == ("error", "@f is not checked")

    with pytest.warns(UserWarning, match="@f is left out"):
        assert ask(module, "terminator(I, _)") == {"@known:bb.0:0", "@known:bb.2:0"}
    with pytest.raises(mirlog.Error, match="FUTURE_MARK"):
        ask(module, "N = count : terminator(_, _)")
