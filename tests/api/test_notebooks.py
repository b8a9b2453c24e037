"""What Python callers may pass, and how the results behave in a notebook."""

import pickle
import shutil
from pathlib import Path

import nbformat
import pandas
import pytest

import mirlog

import notebooks
from helpers import function, query

EXAMPLES = Path(__file__).parents[2] / "examples"
NOPS = function("bb.0:\n  S_NOP 1\n  S_NOP 2\n  S_ENDPGM 0")
ERASE_NOPS = '@[name = "nop"] erase(I) :- I ~ `S_NOP`.'
COUNTS = "_I ~ `S_NOP {N:imm}`"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.mir", "b.mir"):
        (tmp_path / "in" / name).write_text(NOPS)
    return tmp_path / "in"


def test_the_example_notebook_shows_what_it_has_saved(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    notebook = nbformat.read("tour.ipynb", as_version=4)
    nbformat.validate(notebook)
    kinds = []
    for cell, data in notebooks.shown(notebook):
        assert data["text/plain"] == cell.outputs[0].data["text/plain"], cell.source
        kinds.append(list(data)[-1])
    picture = "image/svg+xml" if shutil.which("dot") else "text/plain"
    assert kinds == ["text/html", "text/html", "text/plain", "text/html", picture, "text/plain", "text/html"]


def test_answers_are_a_sequence_of_rows():
    answers = query(COUNTS).run(mirlog.parse(NOPS))
    assert (len(answers), list(answers), answers[-1].N, answers[:1].rows) == (2, [(1,), (2,)], 2, [(1,)])
    assert pickle.loads(pickle.dumps(answers)) == answers
    assert pandas.DataFrame(answers).equals(pandas.DataFrame({"N": [1, 2]}))
    assert not query(COUNTS).run(mirlog.parse(function("bb.0:\n  S_ENDPGM 0")))


def test_names_from_the_ir_stay_text_in_html():
    module = mirlog.parse('define void @"<b>"() {\n  ret void\n}\n', "<b>.ll")
    asked = query("function(F, Name)")
    for value in (module, asked.run(module), next(asked.why(module))):
        assert "&lt;b&gt;" in value._repr_html_()
        assert "<b>" not in value._repr_html_()


def test_a_data_frame_serves_as_facts_and_its_values_keep_their_types():
    program = mirlog.Datalog(
        text=".decl a(n: number, x: float) input .decl b(n: number, x: float) output b(N, X) :- a(N, X)."
    )
    large = 2**62 + 1  # A float cannot hold it.
    for frame in [
        pandas.DataFrame({"first": [large], "second": [0.5]}),
        pandas.DataFrame({"X": [0.5], "N": pandas.array([large], dtype="Int64")}),
    ]:
        assert program.run({"a": frame}) == {"b": {(large, 0.5)}}
    with pytest.raises(mirlog.Error, match="do not fit its columns"):
        program.run({"a": pandas.DataFrame({"n": pandas.array([None], dtype="Int64"), "x": [0.5]})})


def test_a_path_a_folder_or_a_list_stands_for_a_module(folder):
    passes = mirlog.Pipeline(text=ERASE_NOPS)
    assert passes.run(folder / "a.mir").module.text() == function("bb.0:\n  S_ENDPGM 0")
    for several in (folder, f"{folder}/*.mir", [folder / "a.mir", mirlog.parse(NOPS)]):
        assert [result.firings for result in passes.run(several)] == [{"nop": 2}, {"nop": 2}]
        assert len(query("function(F, _)").run(several)) == 2
    assert "S_NOP 1" in str(*passes.explain(str(folder / "a.mir")).why(at=5))
    checker = mirlog.Checker(text='report(I, "warning", "long") :- I ~ `S_NOP 2`.')
    assert [Path(found.span.file).name for found in checker.run(folder)] == ["a.mir", "b.mir"]


def test_a_batch_writes_what_it_can_and_tells_what_failed(folder, tmp_path):
    (folder / "broken.mir").write_text("---\nname: f\nbody: |\n  bb.0:\n    S_BRANCH %bb.9\n...\n")
    summary = mirlog.Batch(text=ERASE_NOPS, jobs=2).rewrite(folder, tmp_path / "out")
    assert (summary.files, summary.changed, summary.firings) == (3, 2, {"nop": 4})
    assert [Path(failure["file"]).name for failure in summary.failures] == ["broken.mir"]
    assert (tmp_path / "out" / "b.mir").read_text() == function("bb.0:\n  S_ENDPGM 0")
    assert mirlog.Batch(text=ERASE_NOPS).rewrite(folder, tmp_path / "out", resume=True).resumed == 2


@pytest.mark.skipif(not shutil.which("llc-22"), reason="this needs llc-22")
def test_a_batch_compiles(tmp_path):
    batch = mirlog.Batch(text="insert_before(I, `S_NOP 7`) :- I ~ `S_ENDPGM`.", mcpu="gfx900")
    (tmp_path / "a.ll").write_text(
        'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @f() {\n  ret void\n}\n'
    )
    assert batch.compile(tmp_path / "a.ll", tmp_path / "a.s", point=("before", "si-pre-emit-peephole")).failures == []
    assert "s_nop 7" in (tmp_path / "a.s").read_text()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: query(COUNTS).run(3), TypeError, "expected a module, a path or a list of them, but got int"),
        (lambda: query(COUNTS).run(NOPS), mirlog.Error, "call mirlog.parse first"),
        (lambda: query(COUNTS).run(mirlog.Pipeline().run(mirlog.parse(NOPS))), TypeError, "give its `module`"),
        (lambda: mirlog.Validator().run("dce", []), TypeError, "expected a Pipeline, but got str"),
        (lambda: query(COUNTS).run([], [(1,)]), TypeError, "facts must map the names of relations"),
        (lambda: query(COUNTS).run([], {"a": [1]}), TypeError, r"write \(value,\)"),
        (lambda: mirlog.Query(None), TypeError, "the body of a query must be a str"),
        (lambda: mirlog.Pipeline(ERASE_NOPS), mirlog.Error, "give the text of rules as `text=`"),
        (lambda: mirlog.Pipeline().explain([]), mirlog.Error, "this takes one module, and was given 0"),
        (lambda: mirlog.parse(EXAMPLES / "skips.mir"), TypeError, "call mirlog.read"),
        (lambda: mirlog.Datalog(), TypeError, "give one program"),
        (lambda: mirlog.Batch().rewrite("a.mir"), ValueError, "either an output or in_place"),
    ],
)
def test_a_wrong_argument_gets_a_clear_error(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_dir_lists_the_api():
    assert {"Query", "Pipeline", "Checker", "Datalog", "Batch", "Database", "graph", "read"} <= set(dir(mirlog))
    assert all(getattr(mirlog, name) is not None for name in dir(mirlog))
