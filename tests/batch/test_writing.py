"""Nothing that others save is overwritten, and nothing that we write is more open than its input."""

import fcntl
import os
import stat
import struct
from pathlib import Path

import pytest

from mirlog.batch import RewriteWork

from helpers import cli, run
from kernels import contents, fill, kernel, kernels, start


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def meanwhile(monkeypatch, change):
    """Makes a change after a file has been read, and before its result is written."""
    rewrite = RewriteWork.__call__

    def interrupted(self, job):
        done = rewrite(self, job)
        change(Path(job.source))
        return done

    monkeypatch.setattr(RewriteWork, "__call__", interrupted)


def save_over(path):
    """With the same size and time, so that only the content tells."""
    before = path.stat()
    path.write_text(kernel(1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def save_by_renaming(path):
    Path("new").write_text(kernel(1))
    os.replace("new", path)


@pytest.mark.parametrize(
    ("change", "left"), [(save_over, {"a.mir": kernel(1)}), (save_by_renaming, {"a.mir": kernel(1)}), (os.remove, {})]
)
def test_what_is_saved_during_a_rewrite_stays(tmp_path, grow, monkeypatch, change, left):
    fill(tmp_path, {"a.mir": kernel(0)})
    meanwhile(monkeypatch, change)
    done = run("rewrite", "-p", grow, "-i", "a.mir")
    assert "a.mir: error: this file changed while mirlog worked on it" in done.stderr
    assert (done.exit_code, contents(tmp_path)) == (1, left)


def test_a_pipe_cannot_be_rewritten_in_place(grow):
    done = cli("rewrite", "-p", grow, "-i", "/dev/stdin", input=kernel(0))
    assert (done.returncode, "not a regular file" in done.stderr) == (1, True)


def test_a_file_that_another_run_is_replacing_is_left_to_it(tmp_path, grow):
    fill(tmp_path, {"a.mir": kernel(0)})
    with open("a.mir") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert "has locked this file" in run("rewrite", "-p", grow, "-i", "a.mir").stderr
    assert contents(tmp_path) == {"a.mir": kernel(0)}


def test_of_two_passes_at_once_each_edit_stays_or_is_reported(tmp_path):
    fill(tmp_path / "in", kernels(60))
    fill(tmp_path, {f"{n}.dl": f"prepend(B, `S_NOP {n}`) :- entry(B)." for n in (5, 6)})
    batches = {n: start("rewrite", "-p", f"{n}.dl", "-i", "in", "-j1") for n in (5, 6)}
    errors = {n: batch.communicate()[1] for n, batch in batches.items()}
    for name, text in contents(tmp_path / "in").items():
        for n in batches:
            assert (f"S_NOP {n}" in text) != (f"{name}: error" in errors[n])


def test_a_source_that_changes_during_its_job_is_not_skipped_on_resuming(tmp_path, grow, monkeypatch):
    fill(tmp_path / "in", {"a.mir": kernel(0), "b.mir": kernel(0)})
    with monkeypatch.context() as patch:
        meanwhile(patch, lambda path: path.write_text(kernel(10)))
        run("rewrite", "-p", grow, "in", "-o", "out", "-j1")
    run("rewrite", "-p", grow, "in", "-o", "out", "--resume")
    assert contents(tmp_path / "out") == {"a.mir": kernel(10, 1), "b.mir": kernel(10, 1)}


WRITERS = {
    "out.mir": "rewrite -p {pass} in/a.mir -o out.mir",
    "summary.json": "rewrite -p {pass} in --diff --json summary.json",
    "report.html": "compare -b {pass} in --html report.html",
    "drawing.dot": "graph in -f k0 -o drawing.dot",
    "corpus.db": "db add corpus.db in",
    "a.csv": "run copy.dl -F in",
}


@pytest.mark.parametrize("output", WRITERS)
def test_what_is_written_is_no_more_open_than_its_input(tmp_path, grow, output):
    fill(tmp_path, {"in/a.mir": kernel(0), "in/b.mir": kernel(1), "in/a.facts": "1\n"})
    fill(tmp_path, {"copy.dl": ".decl a(n: number)\n.input a\n.output a\n"})

    def written(file_mode, folder_mode=0o755):
        for path in ("in/a.mir", "in/a.facts"):
            os.chmod(path, file_mode)
        os.chmod("in", folder_mode)
        assert run(*(word.replace("{pass}", str(grow)) for word in WRITERS[output].split())).exit_code == 0
        return mode(output)

    assert [written(0o644), written(0o640), written(0o600), written(0o644)] == [0o644, 0o640, 0o600, 0o600]
    os.remove(output)
    assert written(0o600) == 0o600
    os.remove(output)
    assert written(0o644, folder_mode=0o700) == 0o600


def test_standard_input_from_a_private_file_gives_a_private_output(tmp_path, grow):
    fill(tmp_path, {"a.mir": kernel(0)})
    os.chmod("a.mir", 0o600)
    with open("a.mir") as file:
        cli("rewrite", "-p", grow, "-", "-o", "out.mir", stdin=file)
    assert mode("out.mir") == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")
def test_what_one_group_may_read_does_not_go_to_another(tmp_path, grow):
    fill(tmp_path, {"a.mir": kernel(0)})
    os.chown("a.mir", -1, 4242)
    os.chmod("a.mir", 0o640)
    run("rewrite", "-p", grow, "a.mir", "-o", "out.mir")
    run("rewrite", "-p", grow, "-i", "a.mir")
    assert (mode("out.mir"), mode("a.mir"), os.stat("a.mir").st_gid) == (0o600, 0o640, 4242)


def test_an_access_list_is_kept_and_its_mask_is_not_given_to_the_group(tmp_path, grow):
    fill(tmp_path, {"a.mir": kernel(0)})
    owner, one_user, group, mask, others = (1, 6, -1), (2, 4, 4242), (4, 0, -1), (16, 4, -1), (32, 0, -1)
    entries = b"".join(struct.pack("<HHi", *entry) for entry in (owner, one_user, group, mask, others))
    access_list = struct.pack("<I", 2) + entries
    try:
        os.setxattr("a.mir", "system.posix_acl_access", access_list)
    except (OSError, AttributeError):
        pytest.skip("this file system has no POSIX access lists")
    run("rewrite", "-p", grow, "a.mir", "-o", "out.mir")
    run("rewrite", "-p", grow, "-i", "a.mir")
    assert (mode("out.mir"), os.getxattr("a.mir", "system.posix_acl_access")) == (0o600, access_list)
