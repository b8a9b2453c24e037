"""A database whose sources have changed."""

import os
import time
from pathlib import Path

import pytest

import mirlog

from helpers import query, run

NAMES = "function(_, Name)"


def rename_function(old="narrow", new="slight"):
    """Keeping the size and the time, so that only the content tells."""
    path = Path("kernels/b.mir")
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "command",
    [["query", "-e", NAMES], ["query", "-e", NAMES, "kernels/a.mir"], ["why", "-e", NAMES], ["repl"]],
    ids=["query", "query with further inputs", "why", "repl"],
)
def test_questions_get_the_answer_of_the_present_sources(stored, command):
    rename_function()
    done = run(*command, "k.db", input=NAMES)
    assert ("slight" in done.stdout, "narrow" in done.stdout, done.exit_code) == (True, False, 0)
    assert done.stderr.count("k.db: note: this database is older than kernels/b.mir") == 1
    done = run(*command, "k.db", "--as-stored", input=NAMES)
    assert ("slight" in done.stdout, "narrow" in done.stdout, done.stderr) == (False, True, "")


def test_python_gets_the_present_answer_and_a_warning(stored):
    rename_function()
    with pytest.warns(UserWarning, match="older than kernels/b.mir"):
        assert ("slight",) in query(NAMES).run(stored).rows
    with pytest.raises(mirlog.Error, match=r"older than kernels/b\.mir"):
        stored.sql("SELECT * FROM functions")


def test_sql_is_refused_until_the_change_is_stored(stored):
    rename_function()
    select = ["sql", "k.db", "SELECT name FROM functions WHERE file_id = 2", "--format", "tsv"]
    assert (run(*select).exit_code, run(*select).stdout) == (1, "")
    assert run(*select, "--as-stored").stdout == "name\nnarrow\n"
    assert run("db", "add", "k.db").stderr == "k.db: 1 updated\n"
    assert (run(*select).stdout, run(*select).stderr) == ("name\nslight\n", "")


def test_a_change_is_seen_after_the_sources_were_found_unchanged(stored, monkeypatch):
    later = time.time_ns() + 60 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert run("query", "k.db", "-e", NAMES).stderr == ""
    time.sleep(0.02)  # The file system's clock has to tick.
    rename_function()
    assert "slight" in run("query", "k.db", "-e", NAMES).stdout


def test_a_source_that_is_gone_is_named_and_its_copy_is_used(stored):
    os.remove("kernels/b.mir")
    done = run("query", "k.db", "-e", NAMES)
    assert "narrow" in done.stdout
    assert "the source is gone, and the stored copy is used, for kernels/b.mir" in done.stderr


def test_a_source_that_has_been_broken_is_an_error(stored):
    Path("kernels/b.mir").write_text("name: [")
    done = run("query", "k.db", "-e", NAMES)
    assert (done.exit_code, done.stdout) == (1, "")
    assert "kernels/b.mir:1:" in done.stderr
    assert len(stored.add().failed) == len(stored.add("kernels").failed) == 1


def test_a_file_keeps_the_options_that_are_not_given_again(stored):
    path = Path("kernels/c.ll")
    stored.add(path, mcpu="gfx90a")
    assert stored.add(path).unchanged == [str(path)]
    stored.add(path, mattr="+xnack")
    for inputs in [[], [path]]:
        path.write_text(path.read_text() + "\n")
        assert stored.add(*inputs).updated == [str(path)]
    assert stored.sql("SELECT mcpu, mattr FROM files WHERE language = 'll'").rows == [("gfx90a", "+xnack")]
    assert run("db", "add", "k.db", "--mcpu", "gfx900").exit_code == 2


def test_private_rules_close_the_database_that_keeps_their_text(stored):
    Path("r.dl").write_text("one(1).")
    os.chmod("r.dl", 0o600)
    os.chmod("k.db", 0o644)
    stored.add(derive=["one"], rules=["r.dl"])
    assert os.stat("k.db").st_mode & 0o777 == 0o600
