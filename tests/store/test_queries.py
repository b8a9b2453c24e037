"""A query gives the same answers on a database as on the files, which are the reference here."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mirlog
from mirlog.ir import RELATIONS
from mirlog.language.catalog import library_entries
from mirlog.language.library import request
from mirlog.store.selection import needs

import samples
from helpers import function, query, run

SPANNING = [
    "N = count : instr(_, _, _)",
    'opcode(I, "S_ENDPGM"), opcode(I + 1, Next)',
    'opcode(I, "call"), N = count : opcode(_, "S_CBRANCH_EXECZ")',
    'opcode(I, "RET64"), instr{id: I, block: B}, post_order(B, N)',
    'opcode(I, "S_ENDPGM"), function(F, "host")',
    'opcode(I, "S_ENDPGM"), !function(_, "host")',
    'opcode(I, "V_CMP_EQ_U32_e32"), function(F, "narrow"), instr_function(I, F), operand(X, I, 1), same_register(X, Y)',
    'opcode(I, "phi"), block{id: as(as(I, number) - 17, Block), function: F}',
]
LOCAL = [
    "must_retain_execz(Skip, Reason)",
    "def(I, R, X) ; use(I, R, X)",
    "I ~ `{R:reg} = S_ADD_I32 _, {N:imm}`",
    "I ~ `S_ENDPGM | S_WAITCNT`",
    'callee(I, "step"), use(I, R, X), source_type(X, T)',
    'function(F, "host"), block(B, F, _), live_in(B, R)',
    'function(F, "narrow"), block(A, F, _), block(B, F, _), dominates(A, B), N = count : instr(_, B, _)',
    "edge(@count:%loop, To), !back_edge(@count:%loop, To)",
    "I ~ `SI_CALL`, writes(I, `$vgpr9`)",
]


def on_files(body):
    return query(body).run([mirlog.read(path) for path in sorted(Path("kernels").iterdir())])


@pytest.mark.filterwarnings("ignore:.*the source is gone")
@pytest.mark.parametrize("body", SPANNING + LOCAL)
def test_the_answers_are_the_same_after_the_sources_are_gone(stored, body):
    expected = on_files(body)
    shutil.rmtree("kernels")
    assert query(body).run(stored) == expected
    assert expected.rows or "!function" in body


@pytest.mark.parametrize("body", SPANNING + LOCAL)
def test_files_are_left_out_only_if_each_answer_comes_from_one(body):
    assert (needs(request((), None, body)) is not None) == (body in LOCAL)


def test_every_input_relation_is_the_same(stored):
    """One query reads them all. A token's number is arbitrary, so operands stand in for tokens."""
    rules = []
    for entry in (entry for entry in library_entries() if entry.kind == "decl" and entry.name in RELATIONS):
        if entry.name == "operand_token":
            continue
        args = [f"X{n}" for n in range(len(entry.column_types))]
        tokens = [f", operand_token(O{n}, X{n})" for n, type in enumerate(entry.column_types) if type == "Token"]
        shown = [f"O{n}" if type == "Token" else f"X{n}" for n, type in enumerate(entry.column_types)]
        texts = ', " ", '.join(
            arg if type == "symbol" else f"to_string({arg})"
            for arg, type in zip(shown, entry.column_types, strict=True)
        )
        rules.append(f'row(cat("{entry.name} ", {texts})) :- {entry.name}({", ".join(args)}){"".join(tokens)}.')
    assert len(rules) == len(RELATIONS) - 1
    everything = mirlog.Query("row(Text), _ = `$vgpr77`, _ = `S_MOV_B32`", text="\n".join(rules))
    expected = everything.run([mirlog.read(path) for path in sorted(Path("kernels").iterdir())])
    assert set(everything.run(stored).rows) ^ set(expected.rows) == set()


def test_a_selective_query_reads_no_other_file(stored):
    with closing(sqlite3.connect("k.db")) as connection, connection:
        connection.execute("UPDATE cache SET data = x'00' WHERE file_id = 1 AND relation = 'operand_token'")
    assert [str(row.I) for row in query("I ~ `S_ENDPGM 0`").run(stored).rows] == ["@narrow:bb.2:0"]
    with pytest.raises(mirlog.Error, match=r"a\.mir: error: the database's copy of this file is damaged"):
        query("I ~ `S_WAITCNT 0`").run(stored)


def test_rows_from_another_mirlog_are_not_trusted(stored):
    with closing(sqlite3.connect("k.db")) as connection, connection:
        connection.execute("UPDATE files SET made_by = 'other', instructions = 1 WHERE id IN (1, 3)")
        connection.execute("UPDATE cache SET data = x'00' WHERE file_id IN (1, 3)")
    for body in (SPANNING[0], LOCAL[0], LOCAL[3]):
        assert query(body).run(stored) == on_files(body)


def test_what_fails_on_a_file_fails_on_its_copy(stored):
    Path("odd.mir").write_text(function("bb.0:\n  NO_SUCH_OPCODE"))
    assert stored.add("odd.mir").added == ["odd.mir"]
    assert query('opcode(I, "NO_SUCH_OPCODE")').run(stored).rows[0].I.line == 5
    with pytest.raises(mirlog.Error, match=r"odd\.mir:5:5: error: LLVM 22 has no opcode"):
        query('is(I, "call")').run(stored)


@pytest.mark.parametrize("options", [[], ["--mcpu", "gfx1200"]])
def test_the_command_prints_the_same(stored, options):
    Path("kernels/bare.mir").write_text(
        function("bb.0:\n  S_NOP 0").replace("---", '--- |\n  target triple = "amdgcn"\n...\n---')
    )
    Path("kernels/d.mir").unlink()
    run("db", "remove", "k.db", "--missing")
    run("db", "add", "k.db", "kernels")
    outputs = [
        run("query", source, "-e", "function_target(F, _, Cpu)", *options).stdout for source in ("kernels", "k.db")
    ]
    assert outputs[0] == outputs[1]
    assert ("gfx1200" in outputs[0]) == bool(options)


def test_a_database_and_files_are_counted_together(stored):
    done = run("query", "k.db", samples.SKIPS, "-e", "N = count : function(_, _)", "--format", "json")
    assert json.loads(done.stdout) == [{"file": "", "N": 5}]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("integer", ["0", "1", "-7", str(-(1 << 63))]),
        ("real", ["0.5", "-.5", "1e6", "2.5E-3"]),
        ("text", ["", "-", "e5", "007", "%0", "bb.1", "nan", "1_000", "1.2.3", str(1 << 64)]),
    ],
)
def test_sql_binds_numbers_as_numbers(stored, kind, values):
    for value in values:
        done = run("sql", "k.db", "SELECT typeof(:a), typeof(:b)", "-p", "a", value, "--text", "b", value)
        assert done.stdout.split()[-2:] == [kind, "text"]
