"""The claims about LLVM IR of real kernels, and about many random graphs. Run with `make test-corpus`."""

import re

import pytest

import mirlog

import cfgs
import llvm
import opt
from helpers import checker
from ll_agreement import (
    assert_same_annotations,
    assert_same_cfg_analyses,
    divergent,
    extra_divergence,
    irreducible,
    rewritten,
)


def pytest_generate_tests(metafunc):
    for name, stages in {"either_ll": ["ll", "pre-structurize"], "pre_structurize": ["pre-structurize"]}.items():
        if name in metafunc.fixturenames:
            paths = [
                path for stage in stages for path in sorted((metafunc.config.getoption("corpus") / stage).iterdir())
            ]
            metafunc.parametrize(name, paths, ids=[f"{path.parent.name}/{path.stem}" for path in paths])


@pytest.mark.parametrize("first", range(0, 2000, 100))
def test_random_graphs_give_the_same_results(first):
    seeds = range(first, first + 100)
    before = cfgs.module(seeds)
    after = rewritten(before, "structurize")
    assert cfgs.results(after, seeds) == cfgs.results(before, seeds)
    assert checker("structure").run(mirlog.parse(after)) == []


def test_every_byte_is_kept(either_ll):
    assert mirlog.read(either_ll).text().encode() == either_ll.read_bytes()


def test_dominators_and_loops_equal_opts(either_ll):
    assert_same_cfg_analyses(either_ll.read_text())


def test_uniformity_equals_opts_outside_irreducible_cycles(either_ll):
    text = either_ll.read_text()
    if extra := extra_divergence(text) - irreducible(text):
        # Two loops here have a uniform and a divergent exit into one block. opt takes its PHI for uniform, wrongly.
        assert extra == {"@__ockl_dm_alloc"}
        (values, branches), (their_values, their_branches) = divergent(text), opt.divergent(text)
        assert len(values - their_values) == len(branches - their_branches) == 2
        for _, name in values - their_values:
            assert re.search(rf"{name} = phi i1 \[ true, %\d+ \], \[ false, %\d+ \]\n  br i1 {name},", text)


def test_annotations_equal_opts_on_its_own_structure(pre_structurize):
    assert_same_annotations(opt.run(pre_structurize.read_text(), "structurizecfg"))


def test_our_structure_is_accepted_and_compiles(pre_structurize, tmp_path):
    structured = rewritten(pre_structurize.read_text(), "structurizecfg")
    assert checker("structure").run(mirlog.parse(structured)) == []
    annotated = assert_same_annotations(structured)
    llvm.llc(annotated, "-start-after=si-annotate-control-flow", "-filetype=obj", "-o", tmp_path / "a.o")


def test_we_add_fewer_blocks_than_opt(request):
    texts = [path.read_text() for path in (request.config.getoption("corpus") / "pre-structurize").iterdir()]
    ours = sum(opt.count_blocks(rewritten(text, "structurizecfg")) for text in texts)
    assert ours < sum(opt.count_blocks(opt.run(text, "structurizecfg")) for text in texts)
