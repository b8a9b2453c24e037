"""`IO=sqlite`."""

import sqlite3
from contextlib import closing

import pytest

import mirlog


def sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def run(folder, program):
    mirlog.Datalog(program).run_files(folder, folder)


def test_outputs_have_souffles_layout_and_replace_only_themselves(tmp_path):
    database = tmp_path / "a?.db"
    sql(database, "CREATE TABLE word(text, n, extra)", "INSERT INTO word VALUES ('it''s', '1', 0), (NULL, 2, 0)")
    program = """
        .decl word, select(text: symbol, order: number)
        .input word(IO=sqlite, dbname="a?.db")
        .output select, size(IO=sqlite, dbname="a?.db")
        select(T, N) :- word(T, N).
        size(count : word(_, _)).
    """
    run(tmp_path, program)
    assert sorted(sql(database, 'SELECT text, "order" FROM "select"')) == [("", 2), ("it's", 1)]
    sql(database, "DELETE FROM word WHERE n = 2")
    run(tmp_path, program)
    assert sql(database, 'SELECT symbol, "1" FROM _select JOIN __SymbolTable ON id = "0"') == [("it's", 1)]
    assert sql(database, "SELECT * FROM size") == [(1,)]


def test_every_type_comes_back(tmp_path):
    declarations = """
        .type P = [a: symbol, b: P]
        .type S = A {x: float} | B {}
        .decl r(n: number, u: unsigned, f: float, s: symbol, p: P, v: S)
        .decl flag()
    """
    facts = 'r(-1, 18446744073709551615, 0.1, "007", ["x], y", nil], $A(2.0)). flag().'
    run(tmp_path, f"{declarations}{facts}\n.output r, flag(IO=sqlite)")
    run(tmp_path, f"{declarations}.input r, flag(IO=sqlite)\n.output r, flag")
    assert (
        tmp_path / "r.csv"
    ).read_text() == "-1\t18446744073709551615\t0.10000000000000001\t007\t[x], y, nil]\t$A(2)\n"
    assert (tmp_path / "flag.csv").read_text() == "()\n"


@pytest.mark.parametrize(
    ("directives", "cause"),
    [
        ('.input r(IO=sqlite, name="gone", dbname="r.sqlite")\n.output r', "no such table: gone"),
        ('.input r(IO=sqlite, dbname="gone")\n.output r', "cannot read .*gone"),
        (".input r(IO=sqlite)\n.output r", "'x' in 'r' is not a value of the type number"),
        (".output r(IO=sqlite)", "not an earlier output"),
        ('R(1).\n.output r, R(IO=sqlite, dbname="other")', "written twice"),
    ],
)
def test_a_fault_is_named_and_nothing_is_lost(tmp_path, directives, cause):
    sql(tmp_path / "r.sqlite", "CREATE TABLE r(n)", "INSERT INTO r VALUES ('x')")
    with pytest.raises(mirlog.Error, match=cause):
        run(tmp_path, f".decl r(n: number)\n{directives}")
    assert [path.name for path in tmp_path.iterdir()] == ["r.sqlite"]
    assert sql(tmp_path / "r.sqlite", "SELECT * FROM r") == [("x",)]


def test_a_database_is_no_more_open_than_its_inputs(tmp_path):
    (tmp_path / "r.facts").write_text("1\n")
    (tmp_path / "r.facts").chmod(0o600)
    run(tmp_path, ".decl r(n: number) input\n.output r(IO=sqlite)")
    assert (tmp_path / "r.sqlite").stat().st_mode & 0o777 == 0o600
