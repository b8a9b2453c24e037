"""Counting the firings of a pass's rules, and turning rules off."""

import pickle

import pytest

import mirlog

from helpers import function

NOPS = mirlog.parse(function("bb.0:\n  S_NOP 0\n  S_NOP 1\n  S_NOP 2\n  S_ENDPGM 0"))
RULES = """\
@[name = "drop"] erase(I) :- I ~ `S_NOP`, !kept(I).
@[name = "grow", priority = 1] replace(I, `S_NOP 7`) :- I ~ `S_NOP 1`.
@[name = "keep-two"] kept(I) :- I ~ `S_NOP 2`.
erase(I) :- I ~ `S_ENDPGM 1`.
"""


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "nops.dl").write_text(RULES)
    return tmp_path / "nops.dl"


def test_a_firing_that_a_higher_priority_contradicts_does_not_count(rules):
    pipeline = mirlog.Pipeline(rules)
    assert pipeline.rules == ["drop", "grow", f"{rules}:4"]
    assert pickle.loads(pickle.dumps(pipeline.run(NOPS).firings)) == {"drop": 1, "grow": 1}


@pytest.mark.parametrize(
    ("disable", "firings"),
    [(["grow"], {"drop": 2}), (["keep-two"], {"drop": 2, "grow": 1}), (["nops.dl:1", "nops.dl:2"], {})],
)
def test_a_disabled_rule_derives_nothing(rules, disable, firings):
    assert mirlog.Pipeline(rules, disable=disable).run(NOPS).firings == firings


@pytest.mark.parametrize(("label", "hint"), [("grwo", "did you mean 'grow'"), ("ops.dl:1", "FILE:LINE"), ("", "drop")])
def test_an_unknown_rule_is_refused(rules, label, hint):
    with pytest.raises(mirlog.Error, match=hint):
        mirlog.Pipeline(rules, disable=[label])
