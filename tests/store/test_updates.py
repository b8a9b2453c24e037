"""Adding and removing files, and the derived tables that follow."""

import gzip
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mirlog

import samples
from helpers import function, query, run

BUSIEST = ".param least = 1\nsize(F, N) :- function(F, _), N = count : block(_, F, _), N >= least.\nbusiest(F) :- size(F, N), N = max M : size(_, M).\n"


def names(database, relation):
    return sorted(row[2:] for row in database.sql(f"SELECT * FROM rel_{relation}_view").rows)


def edit(path, old, new):
    """Keeping the size and the time, so that only the content tells."""
    status = os.stat(path)
    Path(path).write_text(Path(path).read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_adding_again_writes_nothing(stored):
    stored.add(derive=["back_edge", "post_order"])
    before = Path("k.db").read_bytes()
    Path("kernels/a.mir").touch()
    assert (
        run("db", "add", "k.db", "kernels", "./kernels/a.mir", Path("kernels").absolute()).stderr
        == "k.db: 4 unchanged\n"
    )
    assert Path("k.db").read_bytes() == before


def test_only_the_file_that_changed_gets_new_rows(stored):
    stored.add(derive=["back_edge"])
    others = [
        "SELECT * FROM instructions_view WHERE file != 'kernels/b.mir'",
        "SELECT rowid, * FROM rel_back_edge WHERE file_id != 2",
    ]
    before = list(map(stored.sql, others))
    edit("kernels/b.mir", "VCCZ %bb.1", "VCCZ %bb.0")
    changes = stored.add("kernels")
    assert (changes.updated, len(changes.unchanged)) == (["kernels/b.mir"], 3)
    assert list(map(stored.sql, others)) == before
    assert names(stored, "back_edge") == [("@count:%loop",) * 2, ("@narrow:bb.1", "@narrow:bb.0"), ("@shade:bb.7",) * 2]
    assert stored.sql("PRAGMA foreign_key_check").rows == []


def test_other_options_count_as_a_change(stored):
    assert stored.add("kernels/c.ll", mcpu="gfx90a").updated == ["kernels/c.ll"]
    assert stored.sql("SELECT cpu FROM functions WHERE name = 'count'").rows == [("gfx90a",)]


@pytest.mark.parametrize("relation", ["post_order(B, N)", "live_in(B, R)", "reg_class(R, C)", "dominates(A, B)"])
def test_a_derived_table_has_what_a_query_gives(stored, relation):
    name = relation.partition("(")[0]
    stored.add(derive=[name])
    Path("kernels/0.mir").write_text(
        function("bb.0:\n  S_NOP 0, implicit $vgpr0_vgpr1\nbb.1:\n  %0:vgpr_32 = COPY $vgpr0")
    )
    stored.add("kernels")
    stored.remove("kernels/d.mir")
    expected = [tuple(v if isinstance(v, int) else str(v) for v in row) for row in query(relation).run(stored).rows]
    assert names(stored, name) == sorted(expected) != []


def test_own_relations_follow_the_corpus_and_their_rules(stored):
    Path("r.dl").write_text('.include "busiest.dl"')
    Path("busiest.dl").write_text(BUSIEST)
    assert run("db", "add", "k.db", "--derive", "busiest", "-r", "r.dl", "--set", "least=2").exit_code == 0
    assert stored.sql("SELECT * FROM rel_busiest_view").rows == [("kernels/a.mir", 8, "@shade")]
    edit("busiest.dl", "max", "min")
    assert "rel_busiest was made by other rules" in run("sql", "k.db", "SELECT * FROM rel_busiest").stderr
    stored.add()
    assert names(stored, "busiest") == [("@count",), ("@narrow",)]
    os.remove("r.dl")
    os.remove("busiest.dl")
    stored.remove("kernels/c.ll")
    assert names(stored, "busiest") == [("@narrow",)]
    assert stored.outdated() == []


def test_a_relation_of_a_shipped_pass(stored):
    run("db", "add", "k.db", "--derive", "must_retain", "-r", "remove-short-exec-branches", "--set", "threshold=1")
    assert ("@shade:bb.0:1", "too long") in names(stored, "must_retain")
    assert stored.sql("SELECT rules FROM relations").rows == [('["amdgpu/passes/remove_short_exec_branches.dl"]',)]


def test_rules_that_break_leave_no_stale_rows(stored):
    Path("r.dl").write_text(BUSIEST)
    stored.add(derive=["busiest"], rules=["r.dl"])
    edit("r.dl", "block(", "blokc(")
    done = run("db", "add", "k.db")
    assert (done.exit_code, names(stored, "busiest")) == (1, [])
    assert "unknown relation 'blokc'" in done.stderr
    assert "rel_busiest is empty for now" in run("sql", "k.db", "SELECT * FROM rel_busiest").stderr
    assert run("db", "remove", "k.db", "--derived", "busiest").exit_code == 0
    assert stored.sql("SELECT name FROM sqlite_master WHERE name GLOB 'rel_*'").rows == []


def test_a_relation_that_cannot_be_derived_leaves_the_others(stored):
    Path("r.dl").write_text("Back_edge(1).\nback_edge(1 / N) :- N = count : marked(_, _).")
    stored.add(derive=["back_edge"])
    changes = stored.add(derive=["Back_edge", "back_edge"], rules=["r.dl"])
    assert [error.message for error in changes.errors] == [
        "the database already has a 'rel_back_edge', which is the name for 'Back_edge'",
        "division by zero in this rule",
    ]
    assert len(names(stored, "back_edge")) == 3


def test_a_bad_file_stops_no_other_and_loses_nothing(stored):
    Path("kernels/a.mir").write_text("name: [")
    Path("kernels/e.mir.gz").write_bytes(gzip.compress(samples.X86.encode()))
    done = run("db", "add", "k.db", "kernels")
    assert done.exit_code == 1
    assert done.stderr.startswith("kernels/a.mir:1:")
    assert done.stderr.endswith("k.db: 1 added, 3 unchanged, 1 failed\n")
    snapshot = mirlog.Database("k.db", as_stored=True)
    assert [row.N for row in query("function(_, N)").run(snapshot).rows] == ["count", "host", "narrow", "shade"]


def test_removing(stored):
    stored.add(derive=["back_edge"])
    os.remove("kernels/a.mir")
    assert stored.remove(missing=True).removed == ["kernels/a.mir"]
    assert len(names(stored, "back_edge")) == 2
    assert run("db", "remove", "k.db", "kernels/b.mir", "kernel").exit_code == 2
    assert stored.remove("*.ll").removed == ["kernels/c.ll"]
    assert len(stored.remove("kernels/").removed) == 2
    with closing(sqlite3.connect("k.db")) as connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert [name for name in tables if connection.execute(f"SELECT * FROM {name}").fetchone()] == ["relations"]
    assert query("N = count : function(_, _)").run(stored).rows == [(0,)]


def test_links_count_as_they_do_in_a_query(stored):
    os.symlink("d.mir", "kernels/0.mir")
    os.symlink("kernels", "alias")
    assert (stored.add("kernels").added, len(stored.add("alias").unchanged)) == (["kernels/0.mir"], 5)
    assert run("query", "k.db", "-e", "function(F, _)").stdout == run("query", "kernels", "-e", "function(F, _)").stdout


def test_a_corpus_that_moves_is_recognized_and_a_namesake_is_not(stored, tmp_path, monkeypatch):
    database = mirlog.Database(tmp_path / "k.db")
    shutil.copytree("kernels", "moved/kernels")
    monkeypatch.chdir("moved")
    assert database.add("kernels/a.mir").added == [str(tmp_path.resolve() / "moved/kernels/a.mir")]
    shutil.rmtree(tmp_path / "kernels")
    assert len(database.add("kernels").unchanged) == 4
    assert len(database.files()) == 5


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["k.db", "--derive", "back_egde"], "did you mean 'back_edge'"),
        (["k.db", "--derive", "erase"], "is an action"),
        (["k.db", "--derive", "between"], "nothing gives"),
        (["k.db", "--derive", "edge(A, B)"], "expected the name of a relation"),
        (["k.db", "--set", "a=1"], "none is named"),
        (["k.db", "-"], "needs files"),
        (["kernels/a.mir", "kernels/b.mir"], "the database comes first"),
        (["kernels", "kernels"], "not a file"),
        (["no/k.db", "kernels"], "cannot create"),
        (["new.db"], "does not exist"),
    ],
)
def test_misuse_changes_nothing(stored, args, message):
    before = Path("k.db").read_bytes()
    done = run("db", "add", *args)
    assert done.exit_code
    assert message in done.stderr
    assert (Path("k.db").read_bytes(), sorted(os.listdir())) == (before, ["k.db", "kernels"])
