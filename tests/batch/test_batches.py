"""Order, failures, safe writes and resuming."""

import json
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from helpers import cli, function
from kernels import GROW, children, contents, fill, kernel, kernels, kill_while_writing, stalled_file, start, until


def test_output_is_the_same_for_any_number_of_workers(tmp_path):
    rules = GROW + 'report_function(F, "note", Name) :- function(F, Name).'
    files = {f"in/{n:02}.mir": kernel(n, length=3000 * (n % 5 == 0)) if n % 7 else "bad" for n in range(30)}
    fill(tmp_path, files | {"p.dl": rules})
    one, many = (cli("rewrite", "-p", "p.dl", "in", "--diff", "--json", f"{j}.json", "-j", j) for j in (1, 5))
    assert (one.returncode, one.stdout, one.stderr) == (1, many.stdout, many.stderr)
    assert one.stdout.count("+    S_NOP 7") == 25
    summary = json.loads((tmp_path / "5.json").read_text())
    assert summary == json.loads((tmp_path / "1.json").read_text())
    assert (summary["files"], summary["changed"], summary["failed"]) == (30, 25, 5)
    assert summary["firings"]["p.dl:1"] == 25
    error = "in/07.mir:1:1: error: expected a MIR function, with a 'name:'\nbad\n^"
    assert summary["failures"][1] == {"file": "in/07.mir", "error": error}


def test_an_error_in_a_rule_names_the_file(tmp_path):
    fill(tmp_path, {"a.mir": kernel(0), "p.dl": "erase(I) :- operand{id: X, instr: I}, operand_imm(X, N), 1 / N > 0."})
    assert "a.mir: note: while working on this file" in cli("rewrite", "-p", "p.dl", "a.mir").stderr


def test_a_terminal_gets_a_progress_bar(tmp_path, grow):
    fill(tmp_path / "in", kernels(4))
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=theirs, check=True)
    assert start("rewrite", "-p", grow, "in", "-o", "out", stderr=theirs).wait() == 0
    shown = os.read(ours, 1 << 16).decode()
    assert "| 0/4 [" in shown
    assert shown.endswith("\r4 files: 4 changed, 0 failed\r\n")


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_file_of_a_dead_worker_is_named_and_the_rest_finish(tmp_path, grow, jobs):
    fill(tmp_path / "in", kernels(6))
    has_reader = stalled_file(tmp_path / "in" / "k002x.mir")
    batch = start("rewrite", "-p", grow, "in", "-o", "out", "-j", jobs)
    until(has_reader)

    def readers():
        opened = ((pid, f"/proc/{pid}/fd/{fd}") for pid in children(batch.pid) for fd in os.listdir(f"/proc/{pid}/fd"))
        return [pid for pid, link in opened if os.path.realpath(link).endswith("k002x.mir")]

    os.kill(until(readers)[0], signal.SIGKILL)
    message = "in/k002x.mir: error: the worker process died on this file (Killed)\n7 files: 6 changed, 1 failed\n"
    assert (batch.communicate()[1], batch.returncode) == (message, 1)
    assert contents(tmp_path / "out") == kernels(6, 1)


def test_an_output_is_private_if_its_input_is_and_is_not_written_again(tmp_path, grow):
    fill(tmp_path / "in", kernels(2))
    (tmp_path / "in" / "k000.mir").chmod(0o600)
    statuses = []
    for _ in range(2):
        assert cli("rewrite", "-p", grow, "in", "-o", "out", umask=0o022).stderr == "2 files: 2 changed, 0 failed\n"
        statuses.append(
            [(s.st_mode & 0o777, s.st_ino, s.st_mtime_ns) for s in map(os.stat, sorted(tmp_path.glob("out/*")))]
        )
    assert statuses[0] == statuses[1]
    assert [mode for mode, _, _ in statuses[0]] == [0o600, 0o644]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["in/k000.mir", "-o", "p.dl"], "p.dl, which this command reads"),
        (["in", "-i", "--json", "in/k001.mir"], "would overwrite the report"),
        (["in", "--diff", "--json", "link/k001.mir"], "would overwrite this input"),
        (["@list", "--diff", "--json", "list"], "this report would overwrite"),
        (["in", "-o", "link"], "would overwrite the input"),
        (["in", "--diff", "--json", "-"], "give --json a file"),
        (["in", "-o", "list"], "this is not a folder"),
    ],
)
def test_nothing_that_is_read_is_overwritten(tmp_path, args, message):
    fill(tmp_path, {f"in/{name}": text for name, text in kernels(2).items()} | {"p.dl": GROW, "list": "in/k000.mir"})
    (tmp_path / "link").symlink_to("in")
    before, done = contents(tmp_path), cli("rewrite", "-p", "p.dl", *args)
    assert (done.returncode, contents(tmp_path)) == (2, before)
    assert message in done.stderr


def test_outputs_among_the_inputs_do_not_become_inputs(tmp_path, grow):
    fill(tmp_path, kernels(2))
    for _ in range(2):
        assert cli("rewrite", "-p", grow, ".", "-o", "out").stderr == "2 files: 2 changed, 0 failed\n"
    assert contents(tmp_path / "out") == kernels(2, 1) | {".mirlog-output": ""}
    (tmp_path / "out" / ".mirlog-output").unlink()
    assert "would overwrite the input out/k000.mir" in cli("rewrite", "-p", grow, ".", "-o", "out").stderr


def test_after_kill_9_every_file_is_whole_and_no_pass_is_applied_twice(tmp_path, grow):
    old, new = (kernels(150, applied, 300) for applied in (0, 1))
    fill(tmp_path / "in", old)
    command = ("rewrite", "-p", grow, "-i", "in")
    for delay in (0, 0.001, 0.003, 0.005, 0.008):
        kill_while_writing(tmp_path / "in", command, delay)
        assert all((tmp_path / "in" / name).read_text() in (old[name], new[name]) for name in old)
    assert contents(tmp_path / "in") not in (old, new)
    assert "done earlier" in cli(*command).stderr
    assert contents(tmp_path / "in") == new


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_mirror_goes_on_but_redoes_what_has_changed(tmp_path, grow, ending):
    fill(tmp_path / "in", kernels(6))
    has_reader = stalled_file(stalled := tmp_path / "in" / "k003x.mir")
    batch = start("rewrite", "-p", grow, "in", "-o", "out", "-j1", start_new_session=True)
    until(has_reader)
    until(
        lambda: sum(path.read_text().count("k00") for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*.open")) == 4
    )
    os.killpg(batch.pid, ending)
    assert "Traceback" not in batch.communicate()[1]
    stalled.unlink()
    fill(tmp_path, {"in/k003x.mir": kernel(9), "in/k000.mir": kernel(8), "out/k001.mir": "spoilt"})
    assert cli("rewrite", "-p", grow, "in", "-o", "out").stderr.endswith(
        "7 files: 5 changed, 0 failed, 2 done earlier\n"
    )
    assert contents(tmp_path / "out") == kernels(6, 1) | {"k003x.mir": kernel(9, 1), "k000.mir": kernel(8, 1)}


def test_a_failed_batch_in_place_is_finished_by_running_it_again(tmp_path):
    def run(*args):
        done = cli("rewrite", "-p", "p.dl", "-i", *args)
        return done.returncode, [(tmp_path / "in" / name).read_text().count("S_NOP 7") for name in kernels(3)]

    fill(tmp_path, {"p.dl": GROW})
    fill(tmp_path / "in", kernels(3) | {"k002.mir": "bad"})
    assert run("in") == (1, [1, 1, 0])
    assert run("in/*.mir") == (1, [1, 1, 0])
    fill(tmp_path, {"in/k000.mir": kernel(0), "in/k002.mir": kernel(2)})
    assert run("in/k002.mir") == (0, [0, 1, 1])
    fill(tmp_path, {"p.dl": GROW + "// Edited."})
    assert run("in") == (2, [0, 1, 1])
    assert run("in", "--resume") == (0, [1, 1, 1])
    assert run("in", "--resume") == (0, [1, 1, 1])
    assert run("in") == (0, [2, 2, 2])


def test_restart_forgets_an_unfinished_batch(tmp_path, grow):
    fill(tmp_path / "in", {"a.mir": kernel(0), "b.mir": "bad"})
    for option in ([], ["--restart"], []):
        cli("rewrite", "-p", grow, "-i", "in", *option)
    assert (tmp_path / "in" / "a.mir").read_text() == kernel(0, 2)


def test_the_same_batch_cannot_run_twice_at_once(tmp_path, grow):
    fill(tmp_path / "in", kernels(1))
    has_reader = stalled_file(tmp_path / "in" / "a.mir")
    first = start("rewrite", "-p", grow, "-i", "in", "-j1", start_new_session=True)
    until(has_reader)
    second = cli("rewrite", "-p", grow, "-i", "in", timeout=60)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    assert "the same batch is running in another process" in second.stderr


def test_without_a_journal_nothing_is_replaced(tmp_path, grow, monkeypatch):
    fill(tmp_path / "in", kernels(2))
    monkeypatch.setenv("XDG_STATE_HOME", str(grow))
    assert "cannot record the progress" in cli("rewrite", "-p", grow, "-i", "in").stderr
    assert contents(tmp_path / "in") == kernels(2)
    assert cli("rewrite", "-p", grow, "in", "-o", "out").returncode == 0


def test_a_write_that_runs_out_of_room_leaves_the_old_file(tmp_path, grow):
    large = function("bb.0:\n" + "  S_NOP 0\n" * 9000)
    fill(tmp_path / "in", kernels(2) | {"big.mir": large})
    done = cli(
        "rewrite", "-p", grow, "-i", "in", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2)
    )
    assert done.stderr == "in/big.mir: error: cannot write this file: File too large\n3 files: 2 changed, 1 failed\n"
    assert contents(tmp_path / "in") == kernels(2, 1) | {"big.mir": large}
    assert cli("rewrite", "-p", grow, "-i", "in").returncode == 0
    assert [text.count("S_NOP 7") for text in contents(tmp_path / "in").values()] == [1, 1, 1]
