"""A real Dask scheduler and two workers, on loopback. The workers cannot see the batch's files."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

from helpers import cli
from kernels import GROW, contents, fill, kernel, kernels, start, until

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def cluster(folder, **settings):
    processes = []

    def launch(program, *args):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOCAL, *args]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)} | settings
        with open(folder / f"{len(processes)}.log", "w") as log:
            processes.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=log))

    def address():
        text = (folder / "address").read_text() if (folder / "address").exists() else ""
        return text.endswith("}") and json.loads(text)["address"]

    try:
        launch("scheduler", "--port", "0", "--scheduler-file", "address")
        for _ in range(2):
            launch("worker", until(address), "--nthreads", "1", "--no-nanny")
        until(lambda: (folder / "0.log").read_text().count("Starting worker compute stream") == 2)
        yield address(), processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_batch_in_place_outlives_a_worker(tmp_path, tmp_path_factory):
    rules = {"p.dl": '#include "lib/a.dl"\n', "lib/a.dl": '.import "b.dl"\n', "lib/b.dl": GROW}
    fill(tmp_path, rules | {"in/bad.mir": "bad"})
    fill(tmp_path / "in", kernels(60, length=500))
    with cluster(tmp_path_factory.mktemp("cluster")) as (address, workers):
        command = ("compare", "-b", "p.dl", "in", "--json", "-")
        local, remote = cli(*command), cli(*command, "--scheduler", address)
        assert (remote.stdout, remote.stderr) == (local.stdout, local.stderr)

        os.mkfifo(gate := tmp_path / "in" / "k020x.mir")  # The main process waits here to read it.
        batch = start("rewrite", "-p", "p.dl", "-i", "in", "--scheduler", address)
        with open(gate, "w") as stream:
            workers[0].send_signal(signal.SIGKILL)
            stream.write("bad")
        errors = batch.communicate()[1]
    gate.unlink()
    assert (batch.returncode, errors.split("\n")[-2]) == (1, "62 files: 60 changed, 2 failed")
    assert contents(tmp_path / "in") == kernels(60, 1, 500) | {"bad.mir": "bad"}


def test_a_file_that_kills_its_worker_is_reported(tmp_path, tmp_path_factory, grow):
    fill(tmp_path, {"a.mir": kernel(0), "llc": "#!/bin/sh\nkill -9 $PPID\n"})
    (tmp_path / "llc").chmod(0o755)
    with cluster(tmp_path_factory.mktemp("cluster"), DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="1") as (address, _):
        done = cli("rewrite", "-p", grow, "a.mir", "--verify", "--llc", tmp_path / "llc", "--scheduler", address)
    assert done.returncode == 1
    assert done.stderr.endswith("a.mir: error: every worker that was given this file died\n")


def test_a_scheduler_that_is_not_there_is_reported(tmp_path, grow):
    fill(tmp_path, {"a.mir": kernel(0)})
    done = cli("rewrite", "-p", grow, "a.mir", "--scheduler", "nonsense://127.0.0.1")
    assert done.returncode == 1
    assert done.stderr.startswith("nonsense://127.0.0.1: error: cannot connect to this scheduler: ")
