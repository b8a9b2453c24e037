"""What a check or a pass applies to. None reports success for work that it did not do."""

import pytest

import mirlog

from helpers import checker, function, pipeline, rewrite, run

X86 = 'target triple = "x86_64-unknown-linux-gnu"\n'
GPU = 'target triple = "amdgcn-amd-amdhsa"\n'
NOP = function("bb.0:\n  S_NOP 0\n  S_ENDPGM 0")
IRREDUCIBLE = """define void @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  br i1 %c, label %a, label %end
end:
  ret void
}
"""
ANNOTATED = """define void @f(i1 %c) {
  %if = call { i1, i64 } @llvm.amdgcn.if.i64(i1 %c)
  %any = extractvalue { i1, i64 } %if, 0
  br i1 %any, label %then, label %join
then:
  br label %join
join:
  ret void
}
"""
IF = """
bb.0:
  successors: %bb.1, %bb.2
  %0:sreg_W = IMPLICIT_DEF
  %1:sreg_W = SI_IF %0, %bb.2, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
  S_BRANCH %bb.1
bb.1:
bb.2:
  SI_END_CF %1, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
  S_ENDPGM 0
"""


def masks_of(lanes):
    return function(IF.replace("sreg_W", f"sreg_{lanes}"))


@pytest.fixture
def rules(tmp_path):
    def save(text):
        (tmp_path / "rules.dl").write_text(text)
        return tmp_path / "rules.dl"

    return save


@pytest.mark.parametrize(
    ("head", "meant"),
    [("insert_befor", "insert_before"), ("Replace", "replace"), ("replace_with", "replace"), ("insert", "insert_")],
)
def test_a_head_that_is_nearly_an_action_is_refused(rules, head, meant):
    with pytest.raises(mirlog.Error, match=f"rules.dl:1:11: error: '{head}' is no action.* did you mean '{meant}"):
        mirlog.Pipeline(rules(f"erase(I), {head}(I, `S_NOP 1`) :- I ~ `S_NOP 0`."))


@pytest.mark.parametrize("rest", ["erase(I) :- erased(I).", ".decl erased(i: Instr)\nerase(I) :- I ~ `S_NOP`."])
def test_such_a_name_may_be_read_or_declared(rules, rest):
    assert "S_NOP" not in rewrite(NOP, rules(f"erased(I) :- I ~ `S_NOP`.\n{rest}"))


def test_a_query_need_not_read_such_a_name(rules):
    assert mirlog.Query("entry(B)", rules("erased(I) :- I ~ `S_NOP`.")).run(mirlog.parse(NOP)).rows


@pytest.mark.parametrize(("lanes", "mcpu"), [(32, "gfx1030"), (64, "gfx900")])
def test_without_a_cpu_the_masks_tell_the_wave_size(lanes, mcpu):
    lowered = rewrite(masks_of(lanes), "si-lower-control-flow", mcpu="")
    assert f"S_AND_B{lanes}" in lowered
    assert lowered == rewrite(masks_of(lanes), "si-lower-control-flow", mcpu=mcpu)


@pytest.mark.parametrize(
    ("text", "name", "mcpu", "problem"),
    [
        (masks_of(32), "si-lower-control-flow", "gfx900", "mask of 32 lanes in a wave of 64"),
        (masks_of(64), "sink-end-cf", "gfx1030", "--mattr \\+wavefrontsize64"),
        (
            function("bb.0:\n  SI_EARLY_TERMINATE_SCC0 implicit $exec, implicit $scc"),
            "si-late-branch-lowering",
            "",
            "name the CPU with --mcpu",
        ),
        (
            GPU + "define void @f(i1 %c) {\n  br i1 %c, label %a, label %b\na:\n  br label %b\nb:\n  ret void\n}\n",
            "si-annotate-control-flow",
            "",
            "name the CPU with --mcpu",
        ),
    ],
    ids=["narrow", "wide", "early exit", "annotation"],
)
def test_a_wave_size_that_is_wrong_or_unknown_is_refused(text, name, mcpu, problem):
    with pytest.raises(mirlog.Error, match=problem):
        rewrite(text, name, mcpu=mcpu)


@pytest.fixture
def program(tmp_path):
    (tmp_path / "program").mkdir()
    main = "declare void @used()\ndefine void @main() {\n  call void @used()\n  ret void\n}\n"
    (tmp_path / "program" / "a.ll").write_text(X86 + main)
    (tmp_path / "program" / "b.ll").write_text(
        X86 + "define void @used() { ret void }\ndefine void @idle() { ret void }\n"
    )
    return tmp_path / "program"


@pytest.mark.parametrize(("options", "names"), [([], ["idle"]), (["--each-file"], ["used", "idle"])])
def test_a_check_sees_the_whole_program(rules, program, options, names):
    check = rules('report_function(F, "warning", N) :- function(F, N), N != "main", !callee(_, N).')
    done = run("check", "-r", check, program, *options)
    assert (done.exit_code, [line.split()[-1] for line in done.stdout.splitlines()]) == (1, names)


@pytest.mark.parametrize(
    ("text", "spans_files"),
    [
        ('report(I, "note", "") :- I ~ `{R:reg} = COPY _`, !use(_, R, _), next_instr(I, J), !J ~ `S_NOP`.', False),
        ('report_block(B, "note", "") :- block{id: B}, count : instr(_, B, _) > 3, opcode_property(_, "call").', False),
        ('called(N) :- callee(_, N).\nreport_function(F, "note", "") :- function(F, N), !called(N).', True),
        ('report(I, "note", "") :- callee(I, N), function(F, N), calling_convention(F, "fastcc").', True),
        ('report(I, "note", "") :- opcode(I, Op), count : opcode(_, Op) = 1.', True),
    ],
)
def test_only_rules_that_look_across_files_need_them_all(rules, text, spans_files):
    assert mirlog.Checker(rules(text)).spans_files == spans_files


@pytest.mark.parametrize(
    ("check", "text"),
    [
        *(
            (check, GPU + IRREDUCIBLE)
            for check in ("scc-clobber", "block-prologue", "successors", "undefined-register")
        ),
        ("structure", NOP),
    ],
    ids=lambda value: value[:12],
)
def test_a_shipped_check_refuses_the_other_form(check, text):
    done = run("check", "-r", check, "-", input=text)
    assert done.exit_code == 1
    assert "error: these rules are for" in done.stdout


@pytest.mark.parametrize(
    ("body", "text"),
    [("I ~ `S_NOP | S_SLEEP`", IRREDUCIBLE), ("skipped(_, I)", IRREDUCIBLE), ('opcode(I, "fence")', NOP)],
    ids=["pattern", "library", "string"],
)
def test_own_rules_refuse_the_other_form(rules, body, text):
    path = rules(f'found(I) :- {body}.\nreport(I, "note", "here") :- found(I).')
    for work in (mirlog.Pipeline(path), mirlog.Checker(path)):
        with pytest.raises(mirlog.Error, match="matches only opcodes of"):
            work.run(mirlog.parse(text))


@pytest.mark.parametrize("body", ["I ~ `S_NOP` ; I ~ `ret ...`", 'is(I, "return"), !I ~ `S_NOP`'])
def test_rules_may_serve_both_forms(rules, body):
    both = pipeline(rules(f'report(I, "note", "here") :- {body}.'))
    assert [len(both.run(mirlog.parse(text)).reports) for text in (NOP, IRREDUCIBLE)] == [1, 1]


@pytest.mark.parametrize("triple", [X86, GPU])
def test_unstructured_ir_is_no_finding(triple):
    done = run("check", "-", input=triple + IRREDUCIBLE)
    assert (done.exit_code, done.stdout) == (0, "")
    assert "no default check fits" in done.stderr


def test_annotated_ir_has_to_stay_structured():
    assert checker().run(mirlog.parse(GPU + ANNOTATED)) == []
    broken = ANNOTATED.replace("br label %join", "ret void")
    assert [found.span.line for found in checker().run(mirlog.parse(GPU + broken))] == [5]
