"""The database, on real kernels."""

import random
import subprocess
import sys
import time

import pytest

import mirlog
from mirlog.language.catalog import documented_entries
from mirlog.language.library import request
from mirlog.store.selection import needs

import dumps
import sessions

pytestmark = pytest.mark.timeout(1800)

NEED_KNOWN_COLUMNS = ("between", "within", "reserved_in", "same_register", "fits_inline", "remaining_machine_operands")


@pytest.fixture(scope="module")
def corpus(request):
    return request.config.getoption("corpus").absolute()


def smallest(folder, count):
    return sorted(sorted(folder.iterdir(), key=lambda path: path.stat().st_size)[:count])


def test_kills_at_random_points(corpus, tmp_path):
    files, rng = smallest(corpus / "pre-emit", 100), random.Random(0)
    add = [sys.executable, "-P", "-m", "mirlog", "db", "add", "--derive", "back_edge", "--derive", "post_order"]
    start = time.monotonic()
    subprocess.run([*add, tmp_path / "whole.db", *files], check=True)
    whole, counts = time.monotonic() - start, []
    for options in [[]] * 15 + [["--mcpu", "gfx900"]] * 10:  # With other options, each file is stored again.
        with subprocess.Popen([*add, tmp_path / "k.db", *files, *options]) as adding:
            time.sleep(rng.uniform(0.1, 0.5 + whole / 8))
            adding.kill()
        counts += [dumps.assert_sound(tmp_path / "k.db")] if (tmp_path / "k.db").exists() else []
    assert len(set(counts)) > 5
    subprocess.run([*add, tmp_path / "k.db", *files], check=True)
    assert dumps.contents(tmp_path / "k.db") == dumps.contents(tmp_path / "whole.db")


@pytest.fixture(scope="module")
def sample(corpus, tmp_path_factory):
    paths = sorted(path for stage in ("ll", "pre-emit", "pre-lower-cf") for path in smallest(corpus / stage, 40)[::20])
    database = mirlog.Database(tmp_path_factory.mktemp("sample") / "k.db")
    assert not database.add(*paths).failed
    return database, list(map(mirlog.read, paths))


@pytest.mark.parametrize("entry", [e for e in documented_entries() if e.kind == "decl"], ids=lambda entry: entry.name)
def test_a_relation_is_the_same_when_stored_and_stays_in_its_file_if_that_is_assumed(sample, entry):
    """Tokens and pieces of code have arbitrary numbers."""
    database, modules = sample
    args = ("_" if type in ("Token", "Code") else f"X{n}" for n, type in enumerate(entry.column_types))
    body = f"{entry.name}({', '.join(args)})"
    if entry.name in (*NEED_KNOWN_COLUMNS, "block_order"):
        pytest.skip("it is too large or infinite unless some columns are given, or it is the user's to give")
    query = mirlog.Query(body)
    together = query.run(modules)
    assert query.run(database) == together
    if needs(request((), None, body)) is not None and {"Reg", "Unit"}.isdisjoint(together.types):
        assert [row for module in modules for row in query.run(module).rows] == together.rows


def test_each_question_of_the_cookbook_has_answers(corpus, tmp_path):
    (tmp_path / "examples" / "kernels").mkdir(parents=True)
    (tmp_path / "examples" / "kernels" / "image.mir").symlink_to(corpus / "pre-emit")
    (tmp_path / "examples" / "kernels" / "image.ll").symlink_to(corpus / "ll")
    for command, shown, done in sessions.follow("cookbook.md", tmp_path):
        assert done.returncode == 0, done.stdout
        assert done.stdout.count("\n") >= shown.count("\n"), command
