"""`jobs` changes no result."""

import random

import pytest

import mirlog
from mirlog.engine.runtime import threads

from helpers import cli

EDGE = ".decl edge(a: number, b: number) input\n.output r\n"
RNG = random.Random(0)
FACTS = {"edge": [(RNG.randrange(500), RNG.randrange(500)) for _ in range(15_000)]}


@pytest.fixture
def waves(monkeypatch):
    modes, wave = [], threads.Team._wave
    monkeypatch.setattr(threads, "_PATIENCE", 2)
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
