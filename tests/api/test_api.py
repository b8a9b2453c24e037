"""Typed rows, users' own facts, names of things in queries, and the bridge to pyDatalog."""

import pickle
from pathlib import Path

import pytest
from pyDatalog import pyDatalog

import mirlog

from helpers import ask, function, query, run

SKIPS = Path(__file__).parents[2] / "examples" / "skips.mir"
LL = mirlog.parse('define i32 @"a b:c"(i32 %x) {\n  %y = add i32 %x, 1\n  br label %end.1\nend.1:\n  ret i32 %y\n}\n')


@pytest.fixture(scope="module")
def module():
    return mirlog.read(SKIPS)


def test_rows_are_named_and_typed(module):
    answers = query("loop_depth(Block, Depth), instr(_I, Block, 2), opcode(_I, Op)").run(module)
    [row] = answers.rows
    assert answers.types == ["Block", "number", "symbol"]
    assert (row.Block, row.Depth, row.Op) == (
        mirlog.Entity("Block", "@shade:bb.7", str(SKIPS), 52),
        1,
        "S_CBRANCH_VCCZ",
    )
    assert pickle.loads(pickle.dumps(answers)).rows[0].Depth == 1


def test_a_query_can_name_things(module):
    assert ask(module, "edge(@shade:bb.0, To), To != @shade:bb.1.") == {"@shade:bb.2"}
    assert ask(module, "operand_text(@shade:bb.3:1:0, T), block(@shade:bb.3, @shade, _)") == {"3952"}
    assert ask(LL, 'edge(From, @"a b:c":%end.1)') == {"@a b:c:%0"}
    with pytest.raises(mirlog.Error, match=r"the IR has no @shde:bb\.0; did you mean '@shade'"):
        ask(module, "entry(@shde:bb.0)")
    with pytest.raises(mirlog.Error, match="only a query can name"):
        mirlog.Query("true", text="first(@shade:bb.0).")


HOT = mirlog.Query("hot(B, N), instr(I, B, 0), opcode(I, Op)", text=".decl hot(block: Block, count: number) input")


@pytest.mark.parametrize("is_stored", [False, True])
def test_own_facts_may_name_things(module, tmp_path, is_stored):
    database = mirlog.Database(tmp_path / "k.db")
    source = database if is_stored and database.add(SKIPS) else module
    [(header,)] = query("back_edge(_, H)").run(source).rows
    facts = {"hot": [(header, 90), ("@shade:bb.3", 5), ("@elsewhere:bb.0", 1)]}
    assert [(row.N, row.Op) for row in HOT.run(source, facts).rows] == [
        (5, "GLOBAL_LOAD_DWORD"),
        (90, "V_LSHRREV_B32_e32"),
    ]


def test_own_facts_may_name_registers():
    readers = mirlog.Query("watched(R), use(I, R, _)", text=".decl watched(reg: Reg) input")
    [(value,)] = query("def(_, R, _)").run(LL).rows
    assert [str(row.I) for row in readers.run(LL, {"watched": [(value,)]}).rows] == ["@a b:c:%end.1:0"]
    assert len(readers.run(mirlog.read(SKIPS), {"watched": [("$vgpr2_vgpr3",)]}).rows) == 1


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (None, "the IR has no relation 'hot'"),
        ({"hto": []}, "did you mean 'hot'"),
        ({"hot": [("@shade:bb.3",)]}, "does not fit"),
        ({"hot": [("@shade:bb.3", "many")]}, "do not fit"),
        ({"hot": [(3, 1)]}, "3 is no Block"),
        ({"hot": [(mirlog.Entity("Instr", "@shade:bb.3:0"), 1)]}, "is no Block"),
    ],
)
def test_facts_that_do_not_fit(module, facts, message):
    with pytest.raises(mirlog.Error, match=message):
        HOT.run(module, facts)


def test_passes_and_checks_take_facts(tmp_path):
    (tmp_path / "p.dl").write_text(
        '.decl cold(f: Function) input\nerase(I), report(I, "note", "cold") :- cold(F), instr_function(I, F), I ~ `S_NOP`.'
    )
    both = mirlog.parse(function("bb.0:\n  S_NOP 0", "f") + function("bb.0:\n  S_NOP 1", "g"))
    result = mirlog.Pipeline(tmp_path / "p.dl").run(both, {"cold": iter([("@g",)])})
    assert ("S_NOP 0" in result.module.text(), "S_NOP 1" in result.module.text()) == (True, False)
    assert [found.span.text.strip() for found in mirlog.Checker(tmp_path / "p.dl").run(both, {"cold": [("@f",)]})] == [
        "S_NOP 0"
    ]


def test_pydatalog_keeps_namesakes_apart(module):
    other = mirlog.parse(function("bb.7:\n  S_BRANCH %bb.0\nbb.0:\n  S_ENDPGM 0", "shade"), "other.mir")
    pyDatalog.clear()
    mirlog.to_pydatalog({"edge": query("edge(A, B)").run([module, other]).rows})
    pyDatalog.load("reach(A, B) <= edge(A, B)\nreach(A, C) <= reach(A, B) & edge(B, C)")
    assert set(pyDatalog.ask("reach(A, B)").answers) == set(query("edge+(A, B)").run([module, other]).rows)
    assert [(a.name, a.file) for (a,) in pyDatalog.ask("reach(A, A)").answers] == [("@shade:bb.7", str(SKIPS))]
    pyDatalog.clear()


def test_a_query_can_use_a_shipped_pass():
    done = run("query", SKIPS, "-r", "remove-execz-branches", "-e", "needless(Skip, _, _, _)", "--format", "tsv")
    assert done.stdout == "Skip\n@shade:bb.0:1\n"
