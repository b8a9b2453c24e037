import os
import random

import pytest

import mirlog
from mirlog.engine import Compilation
from mirlog.language import plain_request

import naive

SEEDS = range(int(os.environ.get("MIRLOG_SEEDS", "60")))


def run(program, rng=None):
    return mirlog.Datalog(naive.text(program, rng)).run()


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_equal_the_naive_evaluators_in_any_order(seed):
    program = naive.generate(seed)
    expected = naive.evaluate(program)
    assert run(program) == expected
    assert run(program, random.Random(seed)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_equal_pydatalogs(seed):
    program = naive.generate(seed)
    assert run(program) == naive.PyDatalog(program).evaluate()


def test_the_programs_derive_rows_and_reach_every_feature():
    programs = [naive.generate(seed) for seed in range(60)]
    sizes = [len(rows) for program in programs for rows in naive.evaluate(program).values()]
    assert sum(size > 0 for size in sizes) > len(sizes) / 2
    texts = [naive.text(program) for program in programs]
    for feature in ("!r", "= sum", "= count", "= min", "= max", ", min M)", "([A, C])"):
        assert any(feature in text for text in texts), feature
    plans = [Compilation(plain_request(text, None)).show("plan") for text in texts]
    for feature, least in [("64 wide", 10), ("#bits", 3), ("#plain", 3), ("#mirror", 3)]:
        assert sum(feature in plan for plan in plans) > least, feature
