"""A batch in place on real kernels, killed at random and on a full disk. Run with `make test-corpus`."""

import hashlib
import random
import shutil
import subprocess

import pytest

from helpers import cli
from kernels import GROW, kill_while_writing


def digests(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


@pytest.fixture
def batch(tmp_path, pytestconfig, monkeypatch):
    """The inputs, a command without its folder, and the digests before and after it."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "grow.dl").write_text(GROW)
    inputs = pytestconfig.getoption("corpus") / "pre-emit"
    command = ("rewrite", "-p", tmp_path / "grow.dl")
    assert cli(*command, inputs, "-o", tmp_path / "new").returncode == 0
    return inputs, (*command, "-i"), digests(inputs), digests(tmp_path / "new")


def states(folder, old, new):
    now = digests(folder)
    return {"old" if now[name] == old[name] else "new" if now[name] == new[name] else name for name in old}


def test_kill_9(tmp_path, batch):
    (inputs, command, old, new), rng = batch, random.Random(0)
    folder, kills = shutil.copytree(inputs, tmp_path / "in"), 0
    while kill_while_writing(folder, (*command, folder, "--resume"), rng.expovariate(30)):
        assert states(folder, old, new) <= {"old", "new"}
        kills += 1
    print(f"{kills} kills")
    assert kills > 10
    assert digests(folder) == new


@pytest.mark.parametrize("journal_too", [False, True])
def test_a_full_disk(tmp_path, batch, monkeypatch, journal_too):
    inputs, command, old, new = batch
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=240m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("this user cannot mount a small file system")
    try:
        if journal_too:
            monkeypatch.setenv("XDG_STATE_HOME", str(disk / "state"))
        folder = shutil.copytree(inputs, disk / "in")
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 600_000))
        done = cli(*command, folder)
        assert (done.returncode, states(folder, old, new)) == (1, {"old", "new"})
        assert "No space left on device" in done.stderr
        with open(disk / "filler", "ab", buffering=0) as filler:
            filler.write(bytes(shutil.disk_usage(disk).free))
        assert (cli(*command, folder).returncode, states(folder, old, new)) == (1, {"old", "new"})
        (disk / "filler").unlink()
        assert cli(*command, folder).returncode == 0
        assert digests(folder) == new
    finally:
        subprocess.run(["umount", disk], check=True)
