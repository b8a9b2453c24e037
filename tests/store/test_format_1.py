"""format-1.db stands for the databases that users have. Never make it again: every later release must pass these.

It has the files of samples.py, c.ll with --mcpu gfx90a; `back_edge`; `size`, from a rule file that is gone; and a
table of the user's own.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mirlog
from mirlog.store.connection import VERSION

import dumps
import samples
from helpers import query

pytestmark = pytest.mark.filterwarnings("ignore:.*the source is gone")

FIXTURE = Path(__file__).with_name("format-1.db")


@pytest.fixture
def old(tmp_path):
    return mirlog.Database(shutil.copy(FIXTURE, tmp_path))


def assert_whole(database):
    texts = [samples.WAVE32, samples.LOOP, samples.X86]
    assert [module.text() for module in database.modules()][1:4] == texts
    assert [(row.F.file, row.Cpu) for row in query("function_target(F, _, Cpu)").run(database).rows][:3] == [
        ("kernels/a.mir", "gfx900"),
        ("kernels/b.mir", "gfx1030"),
        ("kernels/c.ll", "gfx90a"),
    ]
    assert database.sql("SELECT * FROM rel_size_view ORDER BY 1").rows == [
        ("kernels/a.mir", 8, "@shade", 9),
        ("kernels/b.mir", 6, "@narrow", 3),
        ("kernels/c.ll", 5, "@count", 3),
    ]
    assert database.sql('SELECT "to" FROM rel_back_edge_view ORDER BY 1').rows == [
        ("@count:%loop",),
        ("@narrow:bb.1",),
        ("@shade:bb.7",),
    ]
    assert database.sql("SELECT file, line FROM defs_view WHERE register = '%next'").rows == [("kernels/c.ll", 11)]
    assert database.sql("SELECT * FROM notes").rows == [("my own",)]


def test_it_is_read_as_it_is(old):
    assert_whole(old)
    assert old.path.read_bytes() == FIXTURE.read_bytes()


def test_it_is_renewed_without_its_sources(old, tmp_path):
    old.sql("UPDATE files SET made_by = 'the first release'", write=True)
    (tmp_path / "e.mir").write_text(samples.X86)
    changes = old.add(tmp_path / "e.mir")
    assert (len(changes.added), len(changes.updated), changes.errors) == (1, 4, [])
    assert old.remove(tmp_path / "e.mir").removed
    assert (dumps.assert_sound(old.path), old.is_current(), old.outdated()) == (4, True, [])
    assert_whole(old)


def test_the_tables_change_only_with_the_version(old, stored):
    def columns(path):
        select = "SELECT m.name, c.* FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.name NOT GLOB 'rel_*'"
        with closing(sqlite3.connect(path)) as connection:
            return {row for row in connection.execute(select) if row[0] != "notes"}

    assert VERSION > 1 or columns(stored.path) == columns(old.path)
