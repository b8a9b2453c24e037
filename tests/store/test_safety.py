"""Kills, other processes, and files that are not ours."""

import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import mirlog

import dumps
import samples
from helpers import query, run

ADD = [sys.executable, "-P", "-m", "mirlog", "db", "add"]


@pytest.fixture
def many(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("kernels")
    for n in range(24):
        Path(f"kernels/{n}.mir").write_text(samples.SKIPS.read_text().replace("shade", f"shade{n}"))


def test_a_kill_leaves_a_sound_database_that_the_next_run_completes(many):
    rng, arguments = random.Random(1), ["kernels", "--derive", "back_edge", "--derive", "post_order"]
    run("db", "add", "whole.db", *arguments)
    counts = []
    for _ in range(5):
        with subprocess.Popen([*ADD, "k.db", *arguments]) as adding:
            while adding.poll() is None and not (
                os.path.exists("k.db") and dumps.count("k.db") > max(counts, default=0)
            ):
                time.sleep(0.002)
            time.sleep(rng.random() * 0.05)
            adding.kill()
        counts.append(dumps.assert_sound("k.db"))
    assert counts[0] < 24
    assert run("db", "add", "k.db", *arguments).exit_code == 0
    assert dumps.contents("k.db") == dumps.contents("whole.db")


def test_readers_and_another_writer_work_during_an_update(many):
    database, seen = mirlog.Database("k.db"), set()
    database.add("kernels/0.mir", derive=["back_edge"])
    counting = query("F = count : function(_, _), I = count : instr(_, _, _)")
    with subprocess.Popen([*ADD, "k.db", "kernels"]) as first, subprocess.Popen([*ADD, "k.db", "kernels"]) as second:
        while first.poll() is None or second.poll() is None:
            [(functions, instructions)] = counting.run(database).rows
            [(files, edges)] = database.sql("SELECT count(*), (SELECT count(*) FROM rel_back_edge) FROM files").rows
            assert (instructions, edges) == (20 * functions, files)
            seen.add(files)
    assert (first.returncode, second.returncode, dumps.assert_sound("k.db")) == (0, 0, 24)
    assert len(seen) > 2


def test_what_a_deleted_database_has_left_is_ignored(stored):
    with closing(sqlite3.connect("k.db", isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; DELETE FROM edges; DROP TABLE operands")
        log = Path("k.db-wal").read_bytes()
    os.remove("k.db")
    Path("k.db-wal").write_bytes(log)
    assert len(stored.add("kernels").added) == dumps.assert_sound("k.db") == 4


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("PRAGMA user_version = 2", "has format 2"),
        ("PRAGMA application_id = 0; PRAGMA journal_mode = WAL", "not a mirlog database"),
        (None, "not a mirlog database"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(stored, script, message):
    if script:
        with closing(sqlite3.connect("k.db")) as connection:
            connection.executescript(script)
    else:
        Path("k.db").write_text("Notes that someone wants to keep.\n" * 9)
    before = Path("k.db").read_bytes()
    commands = [
        ["db", "add", "k.db", "kernels"],
        ["db", "remove", "k.db", "kernels"],
        ["sql", "k.db", "DELETE FROM files", "--write"],
    ]
    for command in commands + [["query", "k.db", "-e", "true"]] * bool(script):
        done = run(*command)
        assert (done.exit_code, message in done.stderr) == (1, True)
        assert (Path("k.db").read_bytes(), sorted(os.listdir())) == (before, ["k.db", "kernels"])


def test_a_truncated_file_gets_a_message(stored):
    os.truncate("k.db", 30_000)
    done = run("query", "k.db", "-e", "edge(A, B)")
    assert (done.exit_code, done.stderr) == (1, "k.db: error: database disk image is malformed\n")


def test_a_copy_made_by_sql_is_as_private_as_the_database(stored):
    Path("k.db").chmod(0o600)
    assert run("sql", "k.db", "VACUUM INTO 'copy.db'", "--write").exit_code == 0
    assert Path("copy.db").stat().st_mode & 0o777 == 0o600
