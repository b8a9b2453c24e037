"""Folders, globs, lists and gzip; the limits; and files as people have them."""

import gzip
import os
import re
import time
from contextlib import suppress

import pytest

import mirlog
from mirlog.api.inputs import find_inputs
from mirlog.engine.diagnostics import Misuse
from mirlog.ir import limits

import llvm
from helpers import ask, cli, function, pipeline
from kernels import LOOP, contents, fill, kernel

TREE = ["in/a.mir", "in/b.ll.gz", "in/notes.txt", "in/x y/a.mir", "in/x y/deep/c.bc", "odd[1].mir"]


@pytest.mark.parametrize(
    ("inputs", "below"),
    [
        (["in"], ["a.mir", "b.ll.gz", "x y/a.mir", "x y/deep/c.bc"]),
        (["in/**/*.mir"], ["a.mir", "x y/a.mir"]),
        (["in/*.txt", "odd[1].mir"], ["notes.txt", "odd[1].mir"]),
        (["in/x*"], ["x y/a.mir", "x y/deep/c.bc"]),
        (["in/x y/**"], ["a.mir", "deep/c.bc"]),
        (["in/a.mir", "./in/../in/a.mir"], ["a.mir"]),
        (["@windows"], ["x y/a.mir", "notes.txt", "gone.mir"]),
        (["@zeros"], ["in/a.mir", "odd[1].mir"]),
    ],
)
def test_inputs_are_found_and_mirrored(tmp_path, inputs, below):
    lists = {"windows": "\ufeffin/x y/a.mir\r\n\r\nin/notes.txt \r\nin/gone.mir", "zeros": "in/a.mir\0odd[1].mir\0"}
    fill(tmp_path, dict.fromkeys(TREE, "") | lists)
    found = find_inputs(inputs)
    assert [file.below for file in found] == below
    assert all(file.source.endswith(file.below) for file in found)


@pytest.mark.parametrize(
    ("given", "message"),
    [("*.nothing", "no file matches"), ("@gone", "cannot read this list"), ("@empty", "names no file")],
)
def test_an_input_that_stands_for_nothing_is_misuse(tmp_path, given, message):
    fill(tmp_path, {"empty": "\n"})
    with pytest.raises(Misuse, match=message):
        find_inputs([given])


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_list_that_is_not_utf8_is_refused(tmp_path, encoding):
    fill(tmp_path, {"é.mir": "", "other.mir": "", "list": "é.mir\n".encode(encoding)})
    with pytest.raises(mirlog.Error, match="list:1:1: error: this file is not UTF-8 text"):
        find_inputs(["@list"])


def test_a_folder_gives_ir_in_any_case_and_names_what_it_skips(tmp_path, grow):
    fill(tmp_path / "in", {"a.mir": kernel(0), "B.MIR": kernel(1), "C.Mir.GZ": gzip.compress(kernel(2).encode())})
    fill(tmp_path, {"in/._a.mir": b"\0\5\26\7", "in/d.mir.xz": b"", "elsewhere/e.mir": kernel(3)})
    os.symlink("someone@host.1234", "in/.#a.mir")
    os.symlink("../elsewhere", "in/link")
    done = cli("rewrite", "-p", grow, "in", "-o", "out")
    assert done.returncode == 0
    assert re.findall("note: skipped (.*), as", done.stderr) == ["in/link", "in/.#a.mir, in/._a.mir", "in/d.mir.xz"]
    assert sorted(os.listdir("out")) == ["B.MIR", "C.Mir.GZ", "a.mir"]
    assert gzip.decompress((tmp_path / "out/C.Mir.GZ").read_bytes()).decode() == kernel(2, 1)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(("name", "text"), [("a.mir", kernel(0)), ("a.ll", LOOP)], ids=["mir", "ll"])
def test_ir_in_a_wide_encoding_is_refused(tmp_path, name, text, encoding):
    fill(tmp_path, {name: text.encode(encoding)})
    with pytest.raises(mirlog.Error, match="this file is not UTF-8 text"):
        mirlog.read(name)


def test_colour_codes_that_came_with_a_copy_show_in_the_message():
    with pytest.raises(mirlog.Error, match=r"␛\[1mname"):
        mirlog.parse("\x1b[1mname\x1b[0m: f\n", "a.mir")


def test_a_list_may_come_from_standard_input_and_name_a_missing_file(tmp_path, grow):
    fill(tmp_path, {"a b.mir": kernel(0)})
    done = cli("rewrite", "-p", grow, "@-", "-o", "out", input="gone.mir\na b.mir\n")
    assert (
        done.stderr
        == "gone.mir: error: cannot read this file: No such file or directory\n2 files: 1 changed, 1 failed\n"
    )
    assert contents(tmp_path / "out") == {"a b.mir": kernel(0, 1)}


def test_gzip_stays_gzip_and_goes_by_the_outputs_name(tmp_path, grow):
    fill(tmp_path, {"in/a.mir.gz": gzip.compress(kernel(0).encode()), "in/cut.mir.gz": gzip.compress(b"x" * 99)[:-9]})
    assert "in/cut.mir.gz: error: this gzip file is damaged" in cli("rewrite", "-p", grow, "-i", "in").stderr
    assert gzip.decompress((tmp_path / "in/a.mir.gz").read_bytes()).decode() == kernel(0, 1)
    cli("rewrite", "-p", grow, "in/a.mir.gz", "-o", "plain.mir")
    assert (tmp_path / "plain.mir").read_text() == kernel(0, 2)


def test_llvm_ir_keeps_its_form_in_a_folder(tmp_path):
    def assemble(text):
        llvm.tool("opt-22", "-o", tmp_path / "assembled", text=text)
        return (tmp_path / "assembled").read_bytes()

    def saved(text):
        return ("\ufeff" + text.replace("\n  ", "\n\t").replace("\n", "\r\n")).rstrip().encode()

    fill(tmp_path, {"p.dl": "set_operand(X, `8`) :- operand_imm(X, 7)."})
    fill(tmp_path / "in", {"a.ll": saved(LOOP), "b.ll.gz": gzip.compress(LOOP.encode()), "c.bc": assemble(LOOP)})
    done = cli("rewrite", "-p", "p.dl", "-i", "in", "--verify")
    assert done.stderr == "3 files: 3 changed, 0 failed\n"
    expected = LOOP.replace("%id, 7", "%id, 8")
    assert (tmp_path / "in/a.ll").read_bytes() == saved(expected)
    assert gzip.decompress((tmp_path / "in/b.ll.gz").read_bytes()).decode() == expected
    assert (tmp_path / "in/c.bc").read_bytes().startswith(b"BC")
    assert "%id, 8" in llvm.tool("opt-22", "-S", tmp_path / "in/c.bc").stdout


@pytest.mark.parametrize(
    "graph", ["region 0\nnode 0 - S_NOP\nedge 0 1 Data 1 $vgpr0\n", "SU(0):   S_NOP 0\n  # preds: 0\n"]
)
def test_a_triton_dump_keeps_its_scheduling_graph(tmp_path, grow, graph):
    trailer = f"---\n========== SCHEDULING DAG ==========\n{graph}"
    fill(tmp_path, {"k.txt": kernel(0) + trailer})
    assert cli("rewrite", "-p", grow, "k.txt", "--verify", "--mcpu", "gfx942").stdout == kernel(0, 1) + trailer


DEBUG_INFO = """
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a, b.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "sum", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "id", scope: !3, type: !DIBasicType(name: "int", size: 32))
!5 = !DILocation(line: 2, scope: !3)
"""


def test_debug_info_changes_no_decision():
    located = re.sub(r"(?m)^(  \S.*)$", r"\1, !dbg !5", LOOP).replace("i32 %n) {", "i32 %n) !dbg !3 {")
    value = "  #dbg_value(i32 %id, !4, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !5)\n"
    texts = [located.replace("tiny:\n", f"tiny:\n{value}") + DEBUG_INFO, LOOP]
    stopped = [llvm.compile_to(text, "-stop-before=si-pre-emit-peephole", mcpu="gfx900") for text in texts]
    assert "DBG_VALUE" in stopped[0]
    results = [pipeline("si-pre-emit-peephole").run(mirlog.parse(text)) for text in stopped]
    assert results[0].firings == results[1].firings != {}
    assert "debug-location" in llvm.normalized(results[0].module.text())


def test_generic_mir_has_types_blocks_and_loops():
    text = llvm.llc(LOOP, "-global-isel", "-stop-after=irtranslator", "-o", "-", mcpu="gfx900").stdout
    module = mirlog.parse(text)
    assert module.text() == text
    assert len(ask(module, 'is(I, "phi"), opcode(I, "G_PHI")')) == text.count("G_PHI") > 0
    assert ask(module, 'measure(_, "loops", N)') == {1}


@pytest.mark.parametrize(
    "text",
    [
        '--- |\n  target triple = "' + "a" * 300 + '"\n...\n' + kernel(0),
        function("bb.0:\n  %0 = nnan COPY= a, mmra !1"),
        function("bb.0:\n  " + "BUNDLE {" * 100_000),
        function("bb.0:\n  successors: %bb.0" + " " * 500_000 + "?"),
        function("bb.0:\n  liveins: $sgpr0" + " " * 500_000 + "?"),
        function("bb.0." + " " * 100_000 + "?"),
        function("bb.0:\n  %0 = IMPLICIT_DEF", fields="registers:" + "\n  - {" * 100_000 + "\n"),
    ],
    ids=range(7),
)
def test_what_fuzzing_has_found_gives_a_result_or_a_message(text):
    start = time.process_time()
    with suppress(mirlog.Error):
        ask(mirlog.parse(text), "reg_class(R, _) ; register_flag(R, _) ; annotation(_, _, _), listed_live_in(_, R, _)")
        ask(mirlog.parse(text), "listed_live_in(_, R, _)")
    assert time.process_time() - start < 10


def test_a_database_is_named_as_one(tmp_path):
    fill(tmp_path, {"corpus.db": b"SQLite format 3\0"})
    with pytest.raises(mirlog.Error, match="this is a database"):
        mirlog.read("corpus.db")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path, monkeypatch):
    with open("huge.mir", "wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(mirlog.Error, match=r"huge\.mir: error: this file holds more than the limit of 1,024 MB"):
        mirlog.read("huge.mir")
    monkeypatch.setattr(limits, "FILE_BYTES", 1 << 20)
    fill(tmp_path, {"bomb.mir.gz": gzip.compress(b"\n" * (2 << 20))})
    for path in ("bomb.mir.gz", "/dev/zero"):
        with pytest.raises(mirlog.Error, match="more than the limit of 1 MB"):
            mirlog.read(path)
    assert os.path.getsize("bomb.mir.gz") < 1 << 20


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: function("bb.0:\n  S_NOP 0" + ", 0" * 6_000_000), ":5:1: error: this line is longer .* 16,777,216"),
        (lambda: "; a\n; " + "x" * (1 << 24), ":2:1: error: this line is longer .* 16,777,216"),
        (lambda: function("bb.0:\n  S_NOP 0, f" + "(" * 9999 + ")" * 9999), ":5:.*deeper than the limit of 200"),
        (lambda: function("bb.0:", fields="stack: " + "[" * 99_999 + "\n"), "YAML .*nest"),
        (lambda: function("bb.0:", fields="stack:\n" + "- " * 99_999 + "\n"), "deeper than the limit of 200"),
        (lambda: "@g = external global " + "[1 x " * 99_999 + "i8" + "]" * 99_999, "deeper than the limit of 200"),
    ],
)
def test_long_lines_and_deep_nesting_are_refused_quickly(make, message):
    text, start = make(), time.process_time()
    with pytest.raises(mirlog.Error, match=message):
        ask(mirlog.parse(text), "function_field(_, Path, _)")
    assert time.process_time() - start < 5


def test_gzip_with_a_reserved_flag_is_read_by_one_library_throughout(tmp_path):
    data = bytearray(gzip.compress(b"define void @f() {\n  ret void\n}\n"))
    data[3] |= 0x20
    (tmp_path / "a.ll.gz").write_bytes(data)
    done = cli("rewrite", "-p", "structurize", "-i", tmp_path / "a.ll.gz")
    assert (done.returncode, done.stderr) == (0, "")
