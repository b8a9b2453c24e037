"""`mirlog repl`, through a pipe and on a terminal."""

import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest
from prompt_toolkit.document import Document

from mirlog.workbench.corpus import Corpus
from mirlog.workbench.prompt import SessionCompleter
from mirlog.workbench.session import Session

from helpers import run

SKIPS = Path(__file__).parents[2] / "examples" / "skips.mir"


def repl(*entries, options=()):
    return run("repl", SKIPS, *options, input="\n".join(entries))


def test_rules_and_facts_stay_and_a_bad_entry_changes_nothing():
    done = repl(
        'slow("S_WAITCNT").',
        "waits(B) :-",
        "  slow(Op), opcode(I, Op),",
        "  instr(I, B, _).",
        "x(A) :- nope(A).",
        "waits(B).",
        ":rules",
    )
    assert done.stdout.split("\n")[:5] == ["B", "-----------", "@shade:bb.3", "(1 row)", 'slow("S_WAITCNT").']
    assert "nope" not in done.stdout
    assert (done.exit_code, done.stderr.split(";")[0]) == (1, "<session>:5:9: error: unknown relation 'nope'")


def test_actions_can_be_tried_undone_and_saved(tmp_path):
    saved, before = tmp_path / "p.dl", SKIPS.read_bytes()
    done = repl(
        "erase(I) :- I ~ `S_WAITCNT`.", ":diff", f":save {saved}", ":undo", ":diff", f":save {saved}", ":quit", "oops("
    )
    assert "\n-    S_WAITCNT 3952\n" in done.stdout
    assert done.stdout.endswith("Nothing would change.\n")
    assert done.stderr == f"{saved}: error: cannot write a new file here: File exists\n"
    assert (saved.read_text(), SKIPS.read_bytes()) == ("erase(I) :- I ~ `S_WAITCNT`.\n", before)


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["ends(B) :- block{id: B}, !edge(B, _).", ":why ends(B)"], "ends(@shade:bb.8)  [<session>:1]"),
        ([":why-not needless(@shade:bb.2:2, _, _, _)"], "fails at !must_retain_execz(@shade:bb.2:2, _)"),
        ([":limit 2", "edge(A, B)"], "@shade:bb.0  @shade:bb.2\n(13 rows, of which :limit shows 2)"),
        ([":diff"], "-    S_CBRANCH_EXECZ %bb.2"),
        ([":list latch"], "loop_latch(header: Block, latch: Block)"),
        (["entry(@shade:bb.0)."], "true"),
        ([":wyh x"], "did you mean ':why'"),
    ],
)
def test_commands(entries, expected):
    assert expected in repl(*entries, options=["-r", "remove-execz-branches"]).output


@pytest.mark.parametrize(
    ("typed", "choices"),
    [
        ("edge(A, B), loop_l", ["loop_latch"]),
        ("min", ["mine"]),
        (":why", [":why", ":why-not"]),
        ("entry(@sh", ["@shade"]),
        ("entry(@shade:bb.7", ["@shade:bb.7"]),
        ("I ~ `S_CBR", ["S_CBRANCH_EXECZ", "S_CBRANCH_VCCZ"]),
    ],
)
def test_completion(typed, choices):
    session = Session(Corpus([str(SKIPS)], {}), [], {})
    session.enter("mine(1).")
    assert [each.text for each in SessionCompleter(session).get_completions(Document(typed), None)] == choices


def on_a_terminal(state, *exchanges):
    """Types each text, and waits for the one that follows it."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"XDG_STATE_HOME": str(state), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    command = [sys.executable, "-P", "-m", "mirlog", "repl", SKIPS]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        try:
            for typed, awaited in [("", "?-"), *exchanges]:
                os.write(ours, typed.encode())
                seen = b""
                while awaited.encode() not in seen:
                    assert select.select([ours], [], [], 60)[0], seen
                    seen += os.read(ours, 1)
            os.write(ours, b"\x04")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_tab_completes_and_history_outlives_the_session(tmp_path):
    on_a_terminal(tmp_path, ("loop_lat\t", "ch"), ("(H,\r_)\r", "(1 row)"), ("", "?-"))
    on_a_terminal(tmp_path, ("\x1b[A", "loop_latch"), ("\r", "@shade:bb.7"), ("", "?-"))
