"""Standard streams that are closed or full."""

import os
import subprocess
import sys

import pytest

from kernels import GROW, fill, kernel


@pytest.fixture
def shell(tmp_path):
    fill(tmp_path, {"a.mir": kernel(0), "grow.dl": GROW, "one.dl": ".decl a(n: number)\na(1).\n.output a\n"})

    def run_line(line):
        command = ["sh", "-c", f'"$0" -P -m mirlog {line}', sys.executable]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run_line


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize("command", ["--help", "rewrite -p grow.dl a.mir", "run one.dl -D-"])
def test_results_that_cannot_be_printed_are_an_error(shell, command, redirection):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    done = shell(f"{command} {redirection}")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: cannot write to standard output: ")
    assert done.stderr.count("\n") == 1


def test_a_command_that_needs_no_stream_works_without_them(shell, tmp_path):
    fill(tmp_path, {"b.mir": kernel(1)})
    assert shell("rewrite -p grow.dl -i a.mir b.mir <&- >&- 2>&-").returncode == 0
    assert (tmp_path / "a.mir").read_text() == kernel(0, 1)


def test_a_closed_standard_input_is_an_error(shell):
    assert shell("rewrite -p grow.dl - <&-").stderr == "-: error: cannot read this file: Bad file descriptor\n"
