"""What SQL sees. The expected rows were read off the sample files by hand."""

import csv
import io
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mirlog

from helpers import function, query, run


def rows(statement, *values):
    """With nothing but SQLite."""
    with closing(sqlite3.connect("k.db")) as connection:
        return connection.execute(statement, values).fetchall()


def test_the_views_read_like_the_files(stored):
    assert rows("SELECT file, line, name, cpu FROM functions_view") == [
        ("kernels/a.mir", 8, "@shade", "gfx900"),
        ("kernels/b.mir", 6, "@narrow", "gfx1030"),
        ("kernels/c.ll", 5, "@count", ""),
        ("kernels/d.mir", 6, "@host", ""),
    ]
    assert rows("SELECT from_block, to_block, probability FROM edges_view WHERE function = 'count' ORDER BY 1, 2") == [
        ("%entry", "%loop", 1.0),
        ("%loop", "%exit", 0.5),
        ("%loop", "%loop", 0.5),
    ]
    assert rows(
        "SELECT name, kind, text, flags, register, immediate FROM operands_view WHERE opcode = 'S_ADD_I32'"
    ) == [
        ("@narrow:bb.0:1:0", "virtual", "%sum", "def", "%sum", None),
        ("@narrow:bb.0:1:1", "virtual", "%0", "", "%0", None),
        ("@narrow:bb.0:1:2", "imm", "-7", "", None, -7),
        ("@narrow:bb.0:1:3", "physical", "$scc", "implicit def", "$scc", None),
    ]
    assert rows("SELECT line, opcode FROM uses_view WHERE register = '%next' ORDER BY 1") == [(10, "phi"), (12, "icmp")]
    named = "SELECT b.name FROM operands x JOIN blocks_view b ON b.id = x.block_id WHERE b.function = 'narrow'"
    assert rows(named) == [("@narrow:bb.1",)]
    assert rows("PRAGMA foreign_key_check") == []


def test_each_instruction_leads_back_to_its_line(stored):
    found = rows("SELECT file, line, text FROM instructions_view")
    assert len(found) == 20 + 6 + 6 + 2
    for file, line, text in found:
        assert Path(file).read_text().split("\n")[line - 1].strip() == text


@pytest.mark.parametrize(("view", "relation"), [("defs", "def"), ("uses", "use")])
def test_defs_and_uses_are_those_that_rules_see(stored, view, relation):
    expected = {(str(x), str(r)) for r, x in query(f"{relation}(_, R, X)").run(stored).rows}
    assert set(rows(f"SELECT x.name, d.register FROM {view} d JOIN operands_view x ON x.id = d.operand_id")) == expected
    assert any(register == "$vcc_lo" for _, register in expected)


def test_at_rest_it_is_one_plain_file(stored):
    run("sql", "k.db", "SELECT 1")
    assert sorted(os.listdir()) == ["k.db", "kernels"]
    assert rows("PRAGMA journal_mode") == [("delete",)]


NAME = "=a\"b,c'); DROP TABLE files;--\n<d>"


def test_odd_names_stay_text(stored):
    path = "=x\"',\n.mir"
    Path(path).write_text(function("bb.0:\n  S_ENDPGM 0", json.dumps(NAME)))
    Path("r.dl").write_text(
        ".decl select(from: Function, FROM: symbol, file: number)\nselect(F, N, 1) :- function(F, N)."
    )
    assert not stored.add(path, derive=["select"], rules=["r.dl"]).failed
    assert rows("SELECT file, function FROM functions_view WHERE id = 5") == [(path, NAME)]
    assert rows('SELECT file, "from", FROM_, file_ FROM rel_select_view WHERE file = ?', path) == [
        (path, f"@{NAME}", NAME, 1)
    ]
    asked = [
        "sql",
        "k.db",
        'SELECT file, function AS "=f", NULL, -1 FROM functions_view WHERE function = :n',
        "-p",
        "n",
        NAME,
    ]
    table = list(csv.reader(io.StringIO(run(*asked, "--format", "csv").stdout)))
    assert table == [["file", "'=f", "NULL", "'-1"], [f"'{path}", f"'{NAME}", "", "-1"]]
    assert json.loads(run(*asked, "--format", "json").stdout) == [{"file": path, "=f": NAME, "NULL": None, "-1": -1}]
    assert run(*asked, "--format", "tsv").stdout.count("\n") == 2


def test_bytes_that_are_not_utf8(stored):
    path = os.fsdecode(b"caf\xe9.ll")
    Path(path).write_bytes(b'define void @"caf\xe9"() {\n  ret void ; \xff\n}\n')
    assert stored.add(path).added == [path]
    assert stored.add(path).unchanged == [path]
    assert rows("SELECT file, function FROM functions_view WHERE id = 5") == [("caf\\xe9.ll", "caf\\xe9")]
    assert set(query("function(F, N)").run(mirlog.read(path)).rows) < set(query("function(F, N)").run(stored).rows)
    assert stored.remove(missing=True).removed == []
    assert stored.remove(path).removed == [path]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM files",
        "WITH x AS (SELECT 1) DELETE FROM edges",
        "DROP TABLE edges",
        "PRAGMA user_version = 7",
        "PRAGMA journal_mode = WAL",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "SELECT 1; DELETE FROM files",
        "SELEKT",
    ],
)
def test_sql_changes_nothing_by_default(stored, statement):
    before = Path("k.db").read_bytes()
    done = run("sql", "k.db", statement)
    assert (done.exit_code, done.stderr.count("error:")) == (1, 1)
    assert (Path("k.db").read_bytes(), sorted(os.listdir())) == (before, ["k.db", "kernels"])


def test_sql_writes_on_request(stored):
    assert run("sql", "k.db", "CREATE TABLE notes AS SELECT 1 AS a, 2 AS b", "--write").exit_code == 0
    assert json.loads(run("sql", "k.db", "SELECT a, b AS a, x'0a' AS c FROM notes", "--format", "json").stdout) == [
        {"a": 1, "a_": 2, "c": "0a"}
    ]
