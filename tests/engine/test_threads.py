"""`jobs` changes no result."""

import itertools
import random

import pytest

import mirlog
from mirlog.engine.runtime import claiming, parts, running, threads

from helpers import cli

EDGE = ".decl edge(a: number, b: number) input\n.output r\n"
RNG = random.Random(0)
FACTS = {"edge": [(RNG.randrange(500), RNG.randrange(500)) for _ in range(15_000)]}


@pytest.fixture
def waves(monkeypatch):
    modes, wave = [], threads.Team._wave
    monkeypatch.setattr(threads, "_POLLS_BEFORE_SHARING", 2)
    monkeypatch.setattr(threads.Team, "_wave", lambda *args: modes.append(args[-1]) or wave(*args))
    return modes


@pytest.mark.parametrize(
    "rules",
    [
        "r(A, B, C) :- edge(A, B), edge(B, C), edge(C, A).",
        "r(A * 1000, B, C + 1) :- edge(A, B), edge(B, C), !edge(A, C).",
        "r(A, C) :- edge(A, C) ; r(A, B), r(B, C).",
        "r(A, B, 0) :- edge(A, B), A < 50. r(A, C, min N + C) :- r(A, B, N), edge(B, C).",
    ],
    ids=["few rows", "many rows", "packed", "minimum"],
)
@pytest.mark.parametrize("room", [1 << 25, 1000], ids=["shared", "handed back"])
def test_shared_joins_give_the_same_rows(rules, room, waves, monkeypatch):
    monkeypatch.setattr(threads, "_BYTES_TO_A_RANGE", room)
    assert mirlog.Datalog(EDGE + rules, jobs=3).run(FACTS) == mirlog.Datalog(EDGE + rules).run(FACTS)
    assert waves


@pytest.mark.parametrize(
    "rules",
    [
        ".type P = [a: number, b: number]\n.decl r(p: P)\nr([A, C % 3]) :- edge(A, B), edge(B, C).",
        "r(to_string(C)) :- edge(A, B), edge(B, C), edge(C, A).",
        "r(A, N) :- edge(A, _), N = count : { edge(A, B), edge(B, _) }.",
    ],
    ids=["records", "symbols", "aggregates"],
)
def test_joins_that_change_more_than_their_head_stay_on_one_thread(rules, waves):
    assert mirlog.Datalog(EDGE + rules, jobs=2).run(FACTS) == mirlog.Datalog(EDGE + rules).run(FACTS)
    assert not waves


def test_threads_insert_rows_together(monkeypatch):
    """Most rows come several times, and the values grow, so that the table is widened on the way."""
    inserted, insert = [], claiming.SharedTable.insert
    monkeypatch.setattr(threads, "_POLLS_BEFORE_SHARING", 1)
    monkeypatch.setattr(threads, "_ROWS_WORTH_SHARING", 0)
    monkeypatch.setattr(claiming.SharedTable, "insert", lambda *args: inserted.append(insert(*args)))
    edges = sorted(FACTS["edge"])
    successors = {a: [b for _, b in group] for a, group in itertools.groupby(edges, key=lambda edge: edge[0])}
    rows = mirlog.Datalog(EDGE + "r(A * A * A, C + 1) :- edge(A, B), edge(B, C).", jobs=3).run({"edge": edges})["r"]
    assert rows == {(a**3, c + 1) for a, b in edges for c in successors[b]}
    assert inserted


@pytest.fixture
def splits(monkeypatch):
    """Whether each attempt to finish a recursion in parts has succeeded."""
    outcomes, finish = [], parts.PartedRecursion.finish
    monkeypatch.setattr(running, "_POLLS_BEFORE_A_SPLIT", 1)
    monkeypatch.setattr(parts.PartedRecursion, "finish", lambda *args: outcomes.append(finish(*args)) or outcomes[-1])
    return outcomes


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("r(A, B) :- edge(A, B). r(A, C) :- r(A, B), edge(B, C), !edge(C, A).", [True]),
        ("r(A, B, 0) :- edge(A, B), A < 50. r(A, C, min N + C) :- r(A, B, N), edge(B, C).", [True]),
        ("r(A, B) :- edge(A, B). s(C, A) :- r(A, B), edge(B, C). r(A, C) :- s(B, A), edge(B, C), B < C.", [True]),
        ("r(7, 0, 0). r(A, C, N + 1) :- r(A, B, N), edge(B, C), N < 30.", [False]),
        ("r(A, B) :- edge(A, B). r(C, A) :- r(A, B), edge(B, C).", []),
    ],
    ids=["packed", "minimum", "two relations", "one value", "no column is carried"],
)
def test_a_recursion_falls_into_parts(rules, expected, splits):
    assert mirlog.Datalog(EDGE + rules, jobs=2).run(FACTS) == mirlog.Datalog(EDGE + rules).run(FACTS)
    assert splits == expected


def test_an_error_in_a_part_names_the_rule(splits):
    rules = "r(A, B, 9) :- edge(A, B), A < 50.\nr(A, C, N - 1) :- r(A, B, N), edge(B, C), 9 / N >= 0."
    with pytest.raises(mirlog.Error, match=":4:1: error: division by zero"):
        mirlog.Datalog(EDGE + rules, jobs=2).run(FACTS)
    assert splits == [False]


def test_threads_write_rows_in_the_order_of_one(tmp_path):
    rules = 'r(X, cat("n", to_string(X % 7))) :- X = range(0, 100000).\n.output r'
    for jobs in (1, 3):
        mirlog.Datalog(rules, jobs=jobs).run_files(outputs=tmp_path)
        assert (tmp_path / "r.csv").read_text() == "".join(f"{n}\tn{n % 7}\n" for n in range(100_000))


def test_an_error_in_a_thread_names_the_rule(waves):
    rules = "n(X) :- X = range(0, 1000).\nr(Y / (999 - X)) :- n(X), n(Y)."
    with pytest.raises(mirlog.Error, match=":4:1: error: division by zero"):
        mirlog.Datalog(EDGE + rules, jobs=2).run()
    assert waves


@pytest.mark.parametrize(("jobs", "status"), [("auto", 0), ("0", 0), ("9999", 0), ("-1", 2), ("many", 2)])
def test_the_option(tmp_path, jobs, status):
    (tmp_path / "p.dl").write_text("r(1).\n.printsize r")
    done = cli("run", "p.dl", "-j", jobs, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "r\t1\n" * (not status))
