"""No plan, change of plan or restriction to what is asked changes a result."""

import os
import random
from collections import Counter

import pytest

import mirlog
from mirlog.engine.codegen.link import Linker
from mirlog.engine.codegen.memory import ENDLESS, Context
from mirlog.engine.plan import ordering, repeats
from mirlog.engine.plan.statistics import Census
from mirlog.engine.runtime import arena, deferring, parts, repacking, running, sampling, threads, tuning

import naive
import questions

SEEDS = range(int(os.environ.get("MIRLOG_SEEDS", "60")) // 6)
FEATURES = {"#for", "#u", "#route", "#leader", "#packed", " between ", " fewer rows ", " once for ", " all groups "}


def plan_at_once(monkeypatch, seed):
    monkeypatch.setattr(running, "LARGE", 0)
    monkeypatch.setattr(tuning, "_COST_OF_A_CHANGE", -1e30)


def change_plans_at_random(monkeypatch, seed):
    rng = random.Random(seed)

    def census(*_):
        rows = 10 ** rng.uniform(0, 6)
        return Census(rows, rows ** rng.random(), rng.choice([1, 50]))

    monkeypatch.setattr(arena, "FUEL", 1)
    monkeypatch.setattr(running, "_FIRST_REVIEW", -9)
    monkeypatch.setattr(tuning, "_COST_OF_A_CHANGE", -1e30)
    monkeypatch.setattr(ordering, "_LONG_LIST", 0)
    monkeypatch.setattr(ordering, "_SKEWED", 0)
    monkeypatch.setattr(repeats, "_WORTH_A_TEST", 0)
    monkeypatch.setattr(sampling.Measured, "_sample", census)


def restrict_everything(monkeypatch, seed):
    monkeypatch.setattr(arena, "FUEL", 0)
    monkeypatch.setattr(running.Runner, "_is_worth_pausing", lambda _runner, task, _polls: "#asked" not in task.head)
    monkeypatch.setattr(deferring, "_FEW", 1e30)
    monkeypatch.setattr(deferring, "_CHEAPER", 1e30 * (seed % 2))


def repack_at_random(monkeypatch, seed):
    rng = random.Random(seed)

    def any_other_column(loaded, _arena, table):
        layout = loaded.image.tables[table].layout
        others = [column for column in range(len(layout.widths)) if layout.packed not in (None, column)]
        return rng.choice([*others, None])

    change_plans_at_random(monkeypatch, seed)
    monkeypatch.setattr(repacking, "denser_column", any_other_column)


def share_at_once(monkeypatch, seed):
    """This goes with any strategy, on the seeds that have two threads."""
    monkeypatch.setattr(running, "_POLLS_BEFORE_A_SPLIT", -ENDLESS if seed % 4 == 1 else 20)
    monkeypatch.setattr(parts, "_LARGEST_SHARE", 1)
    monkeypatch.setattr(threads, "_ROWS_WORTH_SHARING", 0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("strategy", [None, plan_at_once, repack_at_random, restrict_everything])
def test_rows_equal_the_naive_evaluators(strategy, seed, monkeypatch):
    program, outputs = questions.generate(seed)
    expected = naive.evaluate(program)
    if strategy:
        strategy(monkeypatch, seed)
    share_at_once(monkeypatch, seed)
    text = questions.text(program, outputs, random.Random(seed))
    assert mirlog.Datalog(text, jobs=1 + seed % 2).run() == {name: expected[name] for name in outputs}


@pytest.mark.parametrize("polls_before_sharing", [1, 2, 3])
def test_a_join_can_be_stopped_just_as_threads_are_to_share_it(polls_before_sharing, monkeypatch):
    """The plan that follows keeps a table of what it has seen, so no countdown to sharing may be left running."""
    edges = {(a, b) for a in range(60) for b in range(60) if (a + 2 * b) % 3 == 1}
    text = ".decl e(a: number, b: number) input\nr(A, D * 2) :- e(A, B), e(B, C), e(C, D).\n"
    text += "size(count : r(_, _)).\n.output size"
    two = {(a, c) for a, b in edges for c in range(60) if (b, c) in edges}
    monkeypatch.setattr(arena, "FUEL", 100)
    monkeypatch.setattr(threads, "_POLLS_BEFORE_SHARING", polls_before_sharing)
    monkeypatch.setattr(running, "_FIRST_REVIEW", 0)
    monkeypatch.setattr(tuning, "_COST_OF_A_CHANGE", 0)
    monkeypatch.setattr(repeats, "_WORTH_A_TEST", 0)
    monkeypatch.setattr(running.Runner, "_is_worth_pausing", lambda *_: False)
    countdowns, changed = [], running.Runner._changed

    def noting(runner, *args):
        countdowns.append((runner._arena[Context.polls_left], runner._arena[Context.limit]))
        return changed(runner, *args)

    monkeypatch.setattr(running.Runner, "_changed", noting)
    size = len({(a, d) for a, c in two for d in range(60) if (c, d) in edges})
    assert mirlog.Datalog(text, jobs=2).run({"e": edges}) == {"size": {(size,)}}
    assert set(countdowns) == {(0, ENDLESS)}


def test_the_strategies_reach_what_they_are_for(monkeypatch):
    """The programs have a new comment, so that their plans are linked and not found in the cache."""
    seen, join = Counter(), Linker.join

    def noting(linker, plan, *args, **options):
        seen.update(word for word in FEATURES if word in f"{plan} {plan!r}")
        return join(linker, plan, *args, **options)

    monkeypatch.setattr(Linker, "join", noting)
    for strategy in (repack_at_random, restrict_everything):
        for seed in range(10):
            with monkeypatch.context() as patch:
                strategy(patch, seed)
                text = questions.text(*questions.generate(seed), random.Random(seed))
                mirlog.Datalog(f"// {os.urandom(8).hex()}\n{text}").run()
    assert set(seen) == FEATURES
