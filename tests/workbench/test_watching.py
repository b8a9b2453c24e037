"""`rewrite --trace`, `--stats` and `--profile`, and `mirlog list`."""

import re
from pathlib import Path

import pytest

from mirlog.language.catalog import documented_entries
from mirlog.language.library import shipped

from helpers import cli, function, run

RULES = """\
.phase count until stable
@[name = "less"] set_operand(X, `{Less}`) :- _ ~ `S_NOP {X}`, operand_imm(X, N), N > 0, Less = N - 1.
.phase sweep
erase(I) :- I ~ `S_NOP 0`.
@[name = "idle"] erase(I) :- I ~ `S_NOP 9`.
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.dl").write_text(RULES)
    Path("in").mkdir()
    for n in range(3):
        Path(f"in/{n}.mir").write_text(function(f"bb.0:\n  S_NOP {n}\n  S_ENDPGM 0"))


def test_the_trace_has_each_round_with_its_edits_and_its_diff():
    done = run("rewrite", "-p", "p.dl", "in/1.mir", "--trace")
    assert done.stdout == function("bb.0:\n  S_ENDPGM 0")
    assert [line for line in done.stderr.split("\n") if not re.match(r"@@| \S| $|   |$", line)] == [
        "in/1.mir: note: p.dl, phase count, round 1",
        "  line 5: set_operand(@f:bb.0:0:0, `0`) [less]",
        "-    S_NOP 1",
        "+    S_NOP 0",
        "in/1.mir: note: p.dl, phase sweep",
        "  line 5: erase(@f:bb.0:0) [p.dl:4]",
        "-    S_NOP 0",
    ]


def test_the_trace_leads_up_to_a_failure():
    Path("p.dl").write_text(RULES + "replace(I, `S_NOP 5`) :- I ~ `S_NOP 0`.")
    printed = run("rewrite", "-p", "p.dl", "in/1.mir", "--trace").stderr
    assert printed.index("round 1") < printed.index("contradict each other")


def test_workers_change_neither_the_trace_nor_the_counts():
    one, two = (cli("rewrite", "-p", "p.dl", "in", "--diff", "--trace", "--stats", "-j", n).stderr for n in (1, 2))
    assert one == two
    assert [line.split() for line in one.split("\n")[-5:-2]] == [
        ["less", "3", "2"],
        ["p.dl:4", "3", "3"],
        ["idle", "0", "0"],
    ]


def test_disable():
    assert "S_NOP 2" in run("rewrite", "-p", "p.dl", "in/2.mir", "--disable", "less").stdout


def test_the_profile_counts_the_rows_of_each_rule():
    """The closure of a path with 200 nodes has 19,900 pairs, each derived once. They are stored 64 to a word."""
    closure = 'link(N, N + 1) :- N = range(0, 199).\npath(A, B) :- link(A, B).\n@[name = "step"] path(A, C) :- link(A, B), path(B, C).\n'
    Path("p.dl").write_text(closure + "erase(I) :- I ~ `S_NOP`, path(0, 199).")
    done = run("rewrite", "-p", "p.dl", "in", "--diff", "--profile", "-j1")
    assert done.stdout.count("-    S_NOP") == 3
    table = [line.split(maxsplit=2) for line in done.stderr.split("\n\n")[0].split("\n")[2:]]
    rows = {" ".join(what.split()): int(count) for _, count, what in table}
    assert (rows["path p.dl:2"], rows["path step p.dl:3"], rows["opcode (from the IR)"]) == (
        3 * 199,
        3 * (19_900 - 199),
        6,
    )
    times = [float(ms) for ms, _, _ in table]
    assert times == sorted(times, reverse=True)


def test_list_has_everything_with_its_comment():
    text = run("list").stdout
    for name in [*shipped("passes"), *shipped("checks"), *(entry.signature for entry in documented_entries())]:
        assert re.search(rf"^{re.escape(name)}\n    \S", text, re.MULTILINE), name
    assert run("list", "relations", "Back_Edge").stdout == "back_edge(from: Block, to: Block)\n    To dominates From.\n"
    assert ".param in_loops" in run("list", "passes", "peephole").stdout
    assert run("list", "nonesuch").exit_code == 1
