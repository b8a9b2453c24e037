import pytest

import mirlog

from helpers import ask, function

MODULE = mirlog.parse(
    function("""
        bb.0:
          $sgpr0 = S_AND_B32 killed $sgpr1, 7, implicit-def dead $scc
          %0:sreg_64 = nuw S_AND_B64 $exec, $exec, implicit-def $scc
          %1:sreg_128 = REG_SEQUENCE %0, %subreg.sub0_sub1, %0, %subreg.sub2_sub3
          S_CBRANCH_SCC0 %bb.0, implicit $scc
    """)
)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("S_AND_B32", {0}),
        ("S_AND_B32 | S_CBRANCH_SCC0", {0, 3}),
        ("S_AND_B{W}", {(0, 32), (1, 64)}),
        ("{R:reg} = S_AND_B32 _, {N:imm}", {(0, "$sgpr0", 7)}),
        ("S_AND_B32 _, 8", set()),
        ("S_AND_B32 | S_AND_B64 killed {X}, ...", {(0, "@f:bb.0:0:1")}),
        ("_ = _ {R:reg}, {R:reg}", {(1, "$exec")}),
        ("_ = {Op} $exec, ...", {(1, "S_AND_B64")}),
        ("nuw _", {1}),
        ("_ implicit-def dead $scc", {0}),
        ("_ implicit $scc", {3}),
        ("S_CBRANCH_SCC0 {B:block}", {(3, "@f:bb.0")}),
        ("REG_SEQUENCE _, _", set()),
        ("REG_SEQUENCE _, %subreg.sub0_sub1, _, {Part:text}", {(2, "%subreg.sub2_sub3")}),
    ],
)
def test_matches(pattern, expected):
    assert ask(MODULE, f"instr(_I, _, Index), _I ~ `{pattern}`") == expected


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("erase(I) :- I ~ `«S_CBRANCH_EXEZ`.", "unknown opcode 'S_CBRANCH_EXEZ'; did you mean 'S_CBRANCH_EXECZ'?"),
        ("erase(I) :- I ~ `S_NOP | «s_branch`.", "did you mean 'S_BRANCH'?"),
        ("erase(I) :- I ~ `_ = «S_AND_B64 _`.", "which is written `_ = S_AND_B64 _, _`"),
        ("erase(I) :- I ~ `_ = «S_NOP _`.", "which is written `S_NOP _`"),
        ("erase(I) :- I ~ `«S_ADN_B{W}`, W = 32.", "no opcode has this form"),
        ("erase(I) :- I ~ `COPY «$exce`.", "unknown register '$exce'; did you mean '$exec'?"),
        ("erase(I) :- I ~ `«nofpexept COPY`.", "did you mean 'nofpexcept'?"),
        ("erase(I) :- I ~ `COPY «{_R:register}`.", "reg, imm, block, text"),
        ("erase(I) :- I ~ `S_BRANCH «{I:block}`.", "has the type Instr, but"),
        ("replace(I, `\n  S_NOP 0\n  «S_MOV_B32 0`) :- I ~ `S_NOP`.", "which is written `_ = S_MOV_B32 _`"),
        ("replace(I, `S_NOP «{N}`) :- I ~ `S_NOP`.", "nothing gives 'N' a value"),
        ("replace(I, `«S_NOP _`) :- I ~ `S_NOP`.", "says exactly what to build"),
        ("erase(«B) :- block{id: B}.", "'B' has the type Block, but the column 'instr' of 'erase' has the type Instr"),
        ("a(I) :- «erase(I).", "can only be a head"),
        ('erase(I) :- opcode(I, "S_NOP"), «unwanted(I).', "unknown relation 'unwanted'"),
    ],
)
def test_mistakes_are_errors_when_the_rule_is_compiled(rule, message, tmp_path):
    (tmp_path / "p.dl").write_text(rule.replace("«", ""))
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Pipeline(tmp_path / "p.dl")
    (diagnostic,) = (d for d in raised.value.diagnostics if d.severity == "error")
    before = rule.partition("«")[0].split("\n")
    assert message in diagnostic.message
    assert diagnostic.span[1:3] == (len(before), len(before[-1]) + 1)


def test_a_users_names_hide_the_librarys_without_changing_it(tmp_path):
    (tmp_path / "mine.dl").write_text('opcode("mine"). child(1). edge(2).')
    query = mirlog.Query(
        "opcode(A), child(B), edge(C), _ ~ `S_CBRANCH_SCC0 {_H:block}`, back_edge(_, _H)", tmp_path / "mine.dl"
    )
    assert query.run(MODULE).rows == [("mine", 1, 2)]
