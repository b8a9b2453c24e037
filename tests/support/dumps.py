"""Looks into a database with nothing but SQLite."""

import hashlib
import sqlite3
from contextlib import closing


def count(path):
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        return connection.execute("SELECT count(*) FROM files").fetchone()[0]


def assert_sound(path):
    """Each file that is there must be there whole. This returns their number."""
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        for table in ("functions", "blocks", "instructions", "operands"):
            stated, present = connection.execute(
                f"SELECT total({table}), (SELECT count(*) FROM {table}) FROM files"
            ).fetchone()
            assert stated == present
    return count(path)


def contents(path):
    """A digest of the rows of each view, whatever their order and their ids."""
    found = {}
    with closing(sqlite3.connect(path)) as connection:
        for (view,) in connection.execute("SELECT name FROM sqlite_master WHERE name GLOB '*_view'").fetchall():
            columns = [
                f'"{c[1]}"' for c in connection.execute(f'PRAGMA table_info("{view}")') if not c[1].endswith("id")
            ]
            rows = connection.execute(f'SELECT {", ".join(columns)} FROM "{view}"')
            found[view] = sum(int.from_bytes(hashlib.md5(repr(row).encode()).digest()) for row in rows)
    return found
