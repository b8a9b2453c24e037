"""`why` and `why-not`. The expected trees were worked out by hand, and proofs.py checks each step of a proof."""

import random
import re
import textwrap
from pathlib import Path

import pytest

import mirlog
from mirlog.api.explain.steps import tree_lines

import execz
import generators
import llvm
import naive
import proofs
from helpers import function, pipeline, run

SKIPS = Path(__file__).parents[2] / "examples" / "skips.mir"
NOTHING = mirlog.parse(function("bb.0:"))
NOPS = function("bb.0:\n  S_NOP 2\n  $sgpr0 = S_MOV_B32 5\n  S_ENDPGM 0")


def shown(steps):
    return "\n".join(map(str, steps)).replace("<rules>:", "line ")


def why(body, text, module=NOTHING):
    return shown(mirlog.Query(body, text=textwrap.dedent(text).lstrip("\n")).why(module))


def why_not(body, text="", module=NOTHING):
    return shown(mirlog.Query(body, text=textwrap.dedent(text).lstrip("\n")).why_not(module))


def lines(text):
    return textwrap.dedent(text).strip("\n")


def test_each_skip_of_the_example_is_explained():
    assert execz.explain_every_branch(mirlog.read(SKIPS))[:2] == (1, 3)


def test_each_skip_of_compiled_shaders_is_explained():
    text = llvm.compile_to(generators.shaders(random.Random(7), 6), "-stop-before=si-pre-emit-peephole", mcpu="gfx900")
    gone, stayed, steps = execz.explain_every_branch(mirlog.parse(text, mcpu="gfx900"))
    assert steps > 30 * (gone + stayed) > 300


def test_each_skip_of_random_regions_is_explained():
    text = generators.module(generators.skip, random.Random(3), 40)
    gone, stayed, steps = execz.explain_every_branch(mirlog.parse(text, mcpu="gfx900"))
    assert min(gone, stayed) > 3
    assert steps > 30 * (gone + stayed)


def test_the_checker_refuses_a_wrong_step():
    module, rounds = mirlog.read(SKIPS), []
    pipeline("remove-execz-branches").run(module, watch=rounds.append)
    proof = next(pipeline("remove-execz-branches").explain(module).why(16))
    proof.children[0].children[0].derivation.values["Region"] += 1
    with pytest.raises(AssertionError):
        proofs.Checker(rounds[0].evaluation).check(proof)


@pytest.mark.parametrize("seed", range(8))
def test_every_row_of_a_random_program_has_a_proof(seed):
    program = naive.generate(seed)
    name = naive.derived(program)[-1]
    query = mirlog.Query(f"{name}({', '.join('ABC'[: len(program.columns[name])])})", text=naive.text(program))
    checker, steps = proofs.Checker(query._evaluation(NOTHING)), list(query.why(NOTHING))
    assert len(steps) == len(naive.evaluate(program)[name])
    for step in steps:
        checker.check(step)


def test_a_proof_through_a_cycle_is_well_founded():
    rules = """
        link(1, 2). link(2, 1). link(2, 3).
        reach(Y) :- reach(X), link(X, Y).
        @[name = "start"] reach(1).
    """
    assert why("reach(3)", rules) == lines("""
        reach(3)  [line 2]
        ├ reach(2)  [line 2]
        │ ├ reach(1)  [start line 3]
        │ └ link(1, 2)  [line 1]
        └ link(2, 3)  [line 1]
    """)


def test_a_long_recursion_needs_no_deep_stack():
    rules = "n(0). n(Y) :- n(X), next(X, Y). next(X, Y) :- Y = range(1, 1501), X = Y - 1."
    [step] = mirlog.Query("n(1500)", text=rules).why(NOTHING)
    assert "cut off" in str(step)
    assert sum(" n(" in line for line in tree_lines(step, depth=5000)) == 1500


def test_negation_and_aggregates():
    rules = """
        cost("a", 1). cost("b", 2). free("c").
        free(X) :- cost(X, C), C < 1.
        dear(X) :- cost(X, _), !free(X), sum C : cost(_, C) > 2.
    """
    assert why('dear("a")', rules) == lines("""
        dear("a")  [line 3]
        ├ cost("a", 1)  [line 1]
        ├ !free("a")
        │ └ fails at C < 1, that is 1 < 1  [line 2]
        └ sum C : cost(_, C) > 2, that is 3 > 2
          └ sum of 2 solutions: 3
            ├ cost("a", 1)  [line 1]
            └ cost("b", 2)  [line 1]
    """)


DIAMOND = "e(0, 1). e(0, 2). e(1, 3). e(2, 3). e(3, 2). r(0).\n"


@pytest.mark.parametrize(
    ("body", "premises"),
    [
        ("immediate_dominators[e, r](3, 0)", ["r(0)", "e(0, 1)", "e(1, 3)"]),
        ("depth_first[e, r]{node: 2}", ["r(0)", "e(0, 1)", "e(1, 3)", "e(3, 2)"]),
        ("strong_components[e](3, 2)", ["e(3, 2)", "e(2, 3)"]),
        ("e+(0, 3)", ["e+(0, 1)", "e(1, 3)"]),
    ],
)
def test_a_graph_operator_rests_on_a_path(body, premises):
    [step] = mirlog.Query(body, text=DIAMOND).why(NOTHING)
    assert [child.text for child in step.children] == premises


def test_a_node_that_does_not_dominate_is_avoided():
    [step] = mirlog.Query("immediate_dominators[e, r](3, 1)", text=DIAMOND).why_not(NOTHING)
    assert [child.text for child in step.children[-1].children] == ["r(0)", "e(0, 2)", "e(2, 3)"]


def test_what_why_not_says_is_not_there_is_not():
    assert why_not("p(1, X, X)", "q(2). p(1, X, X + 1) :- q(X).") == lines("""
        fails at p(1, X, X)
        ├ its conditions can hold, but not with these values in its head  [line 1]
        └ there is only p(1, 2, 3)
    """)
    assert "there is no between(@f:bb.0:0, _, @f:bb.0:1)" in why_not(
        "between(@f:bb.0:0, _, @f:bb.0:1)", module=mirlog.parse(NOPS)
    )


def test_rows_that_others_have_replaced():
    rules = "best(max 3).\nbest(max 5) :- best(X), X >= 3."
    assert "first derived from rows that others have since replaced" in why("best(5)", rules)
    assert "another row has taken its place" in why_not("best(3)", rules)


def test_why_not_names_the_first_failing_condition_of_each_rule():
    rules = """
        a(1). a(2). b(2, 7). c(1).
        p(X, "other") :- a(X).
        p(X, "this") :- a(X), b(X, _), c(X).
        p(X, "this") :- a(X), !c(X).
        p(X, "this") :- b(Y, Z), X = Z / (Y - 2), Y != 2.
    """
    assert why_not('p(1, "this")', rules) == lines("""
        fails at p(1, "this")
        ├ fails at b(1, _)  [line 3]
        │ └ there is no b(1, _)
        ├ fails at !c(1)  [line 4]
        │ └ c(1)  [line 1]
        └ fails at Y != 2, that is 2 != 2  [line 5]
    """)


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ('function(I, "F")', 'did you mean "f"?'),
        ('opcode(@f:bb.0:1, "S_NOP")', 'there is only opcode(@f:bb.0:1, "S_MOV_B32")'),
        ("@f:bb.0:0 ~ `S_NOP 3`", "there is only operand_imm(@f:bb.0:0:0, 2)"),
        ("entry(@f:bb.0)", "this does hold"),
    ],
)
def test_why_not_shows_what_there_is_instead(body, hint):
    assert hint in why_not(body, module=mirlog.parse(NOPS))


RULES = """\
.phase count until stable
@[name = "less"] set_operand(X, `{Less}`) :- _ ~ `S_NOP {X}`, operand_imm(X, N), N > 0, Less = N - 1.
.phase sweep
@[name = "drop"] erase(I) :- I ~ `S_NOP 0`.
@[name = "drop-move"] erase(I) :- I ~ `S_MOV_B32`.
@[name = "zero", priority = 1] replace(I, `{D} = S_MOV_B32 0`) :- I ~ `{D} = S_MOV_B32 5`.
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "p.dl").write_text(RULES)
    (tmp_path / "f.mir").write_text(NOPS)
    monkeypatch.chdir(tmp_path)


def roots(output):
    return [line for line in output.split("\n") if line[:1].isalpha()]


@pytest.mark.parametrize("at", ["5", "f.mir:5", "@f:bb.0:0"])
def test_an_instruction_is_followed_through_the_rounds(folder, at):
    assert roots(run("why", "f.mir", "-p", "p.dl", "--at", at).stdout) == [
        "set_operand(@f:bb.0:0:0, `1`)  [less p.dl:2, in p.dl, phase count, round 1]",
        "set_operand(@f:bb.0:0:0, `0`)  [less p.dl:2, in p.dl, phase count, round 2]",
        "erase(@f:bb.0:0)  [drop p.dl:4, in p.dl, phase sweep]",
    ]


def test_a_place_chooses_its_file_among_several(folder):
    Path("g.mir").write_text(NOPS.replace("S_NOP 2", "S_NOP 0"))
    run("db", "add", "k.db", "f.mir", "g.mir")
    assert [line[:16] for line in roots(run("why", "k.db", "-p", "p.dl", "--at", "g.mir:5").stdout)] == [
        "erase(@f:bb.0:0)"
    ]


def test_a_finding_of_a_shipped_check_has_a_proof():
    done = run("why", "-", "-p", "successors", input=function("bb.0:\n  successors:\n  S_BRANCH %bb.1\nbb.1:"))
    assert re.match(r"report.*\[successors checks/successors\.dl:\d+\]\n", done.stdout)
    assert "!edge(@f:bb.0, @f:bb.1)" in done.stdout


def test_a_firing_that_is_overruled_says_so(folder):
    done = run("why-not", "f.mir", "-p", "p.dl", "--at", "6", "--rule", "drop-move")
    assert "erase(@f:bb.0:1), overruled by a higher priority" in done.stdout


def test_each_rule_is_tried_on_the_instruction(folder):
    assert [line.partition("  [")[0] for line in roots(run("why-not", "f.mir", "-p", "p.dl", "--at", "7").stdout)] == [
        "fails at _ ~ `S_NOP {X}`",
        "fails at @f:bb.0:2 ~ `S_NOP 0`",
        "fails at @f:bb.0:2 ~ `S_MOV_B32`",
        "fails at @f:bb.0:2 ~ `{D} = S_MOV_B32 5`",
    ]


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["-p", "p.dl", "--at", "7"], 1, "No such edit is made"),
        (["-e", "edge(_, _)"], 1, "This does not hold"),
        (["-e", "entry(@g:bb.0)"], 1, "the IR has no @g:bb.0"),
        (["-e", "entry(@f:bb.0:0)"], 1, "has the type Instr"),
        (["-p", "p.dl", "--at", "99"], 2, "no function, block or instruction at 99"),
        (["-p", "p.dl", "--at", "g.mir:5"], 2, "expected a line of f.mir"),
        (["-p", "p.dl", "--rule", "dorp"], 2, "did you mean 'drop'"),
        (["-p", "p.dl", "-e", "true"], 2, "give either"),
        (["-r", "p.dl", "-e", "erase(I)"], 2, "give its pass with -p"),
    ],
)
def test_questions_without_an_answer(folder, args, status, message):
    done = run("why", "f.mir", *args)
    assert (done.exit_code, done.stdout) == (status, "")
    assert message in done.stderr


LANGUAGE = re.findall(r"(?s)```prolog\n(.*?)```", (SKIPS.parents[1] / "docs" / "language.md").read_text())


@pytest.mark.parametrize("example", LANGUAGE, ids=lambda text: text.split("\n")[-2])
def test_each_feature_of_the_language_can_be_explained(example):
    """The closing comments of each example give its rows."""
    name, rows = re.findall(r"(?m)^// ([\w.]+): (.*)", example)[-1]
    query = mirlog.Query(f"{name}({', '.join('ABC'[: rows.split(';')[0].count(',') + 1])})", text=example)
    steps = list(query.why(NOTHING))
    assert {step.text.replace('"', "") for step in steps} == {f"{name}({row})" for row in rows.split("; ")}
    assert not [
        line for step in steps for line in tree_lines(step, everything=True) if "replaced" in line or "#" in line
    ]


def test_a_key_that_holds_a_stray_number_is_shown_each_time():
    rules = ".decl r(b: Block)\nr(new Block(as(-99, Block))) :- entry(_).\ns(B) :- r(B)."
    [proof] = mirlog.Query("s(_B)", text=rules).why(mirlog.parse("define void @f() {\n  ret void\n}\n"))
    assert "s(" in str(proof) and "r(" in str(proof)
