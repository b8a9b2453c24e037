import csv
import io
import json
import shutil
from pathlib import Path

import pytest

import llvm
from helpers import cli, function

EXAMPLE = Path(__file__).parents[2] / "examples" / "skips.mir"
PASS = ("rewrite", "-p", "remove-execz-branches", "--mcpu", "gfx900")
SKIP = "    S_CBRANCH_EXECZ %bb.2, implicit $exec\n"
REWRITTEN = EXAMPLE.read_text().replace(SKIP, "").replace("%bb.1, %bb.2", "%bb.1(0x80000000)")


@pytest.fixture
def kernels(tmp_path):
    (tmp_path / "in" / "sub dir").mkdir(parents=True)
    shutil.copy(EXAMPLE, tmp_path / "in" / "a.mir")
    shutil.copy(EXAMPLE, tmp_path / "in" / "sub dir" / "a.mir")
    (tmp_path / "in" / "plain.mir").write_text(function("bb.0:\n  S_ENDPGM 0"))
    return tmp_path


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_is_mirrored(kernels, jobs):
    done = cli(*PASS, "in", "-o", "out", "-j", jobs, cwd=kernels)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "3 files: 2 changed, 0 failed\n")
    assert contents(kernels / "out") == contents(kernels / "in") | {"a.mir": REWRITTEN, "sub dir/a.mir": REWRITTEN}


def test_llc_accepts_the_result():
    assert llvm.normalized(cli(*PASS, "-", input=EXAMPLE.read_text()).stdout).count("EXECZ") == 3


def test_in_place_follows_links_keeps_modes_and_leaves_unchanged_files_alone(kernels):
    real, plain = kernels / "in" / "a.mir", kernels / "in" / "plain.mir"
    real.chmod(0o640)
    (kernels / "link.mir").symlink_to(real)
    inode = plain.stat().st_ino
    assert cli(*PASS, "-i", "link.mir", plain, cwd=kernels).returncode == 0
    assert (real.read_text(), real.stat().st_mode & 0o777, plain.stat().st_ino) == (REWRITTEN, 0o640, inode)
    assert (kernels / "link.mir").is_symlink()


def test_a_file_that_two_names_lead_to_is_rewritten_once(kernels):
    (kernels / "in" / "link.mir").symlink_to("a.mir")
    (kernels / "add.dl").write_text("prepend(B, `S_NOP 7`) :- entry(B).")
    assert cli("rewrite", "-p", "add.dl", "-i", "in", "-j", 1, cwd=kernels).returncode == 0
    assert (kernels / "in" / "a.mir").read_text().count("S_NOP 7") == 1


def test_a_bad_file_is_located_and_its_output_untouched_while_the_rest_finish(kernels):
    (kernels / "in" / "plain.mir").write_text(function("bb.0:\n  S_NOP 0 1"))
    (kernels / "out").mkdir()
    (kernels / "out" / "plain.mir").write_text("old")
    done = cli(*PASS, "in", "-o", "out", cwd=kernels)
    message = "in/plain.mir:5:13: error: expected a comma or the end of the instruction\n    S_NOP 0 1\n            ^\n"
    assert (done.returncode, done.stderr) == (1, message + "3 files: 2 changed, 1 failed\n")
    assert contents(kernels / "out") == {"plain.mir": "old", "a.mir": REWRITTEN, "sub dir/a.mir": REWRITTEN}


def test_a_bad_rule_is_located_and_nothing_is_written(kernels):
    (kernels / "bad.dl").write_text("// A pass.\nerase(I) :- opcod(I, _).\n")
    done = cli("rewrite", "-p", "bad.dl", "in", "-o", "out", cwd=kernels)
    message = "bad.dl:2:13: error: unknown relation 'opcod'; did you mean 'opcode'?\nerase(I) :- opcod(I, _).\n            ^\n"
    assert (done.returncode, done.stderr) == (1, message)
    assert not (kernels / "out").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((*PASS, "in"), "give -o FOLDER, -i or --diff"),
        ((*PASS, "in", "-i", "--diff"), "only one of"),
        ((*PASS, "missing.mir"), "does not exist"),
        ((*PASS, "in", "-o", "in"), "would overwrite the input in/a.mir; use -i"),
        ((*PASS, "in/a.mir", "in/sub dir/a.mir", "-o", "out"), "would overwrite the output for in/a.mir"),
        ((*PASS, "in/a.mir", "--set", "threshold"), "NAME=VALUE"),
        (
            ("rewrite", "-p", "remove-short-exec-branches", "in/a.mir", "--set", "treshold=1"),
            "did you mean 'threshold'?",
        ),
        (("rewrite", "-p", "remove-execz-branch", "in/a.mir"), "did you mean 'remove-execz-branches'?"),
        (("check", "-r", "sucessors", "in"), "did you mean 'successors'?"),
    ],
)
def test_misuse_exits_with_2_and_writes_nothing(kernels, args, message):
    before, done = contents(kernels), cli(*args, cwd=kernels)
    assert (done.returncode, contents(kernels)) == (2, before)
    assert message in done.stderr


def test_passes_run_in_order_with_their_settings():
    done = cli("rewrite", "-p", "remove-short-exec-branches,si-late-branch-lowering", EXAMPLE, "--set", "threshold=1")
    assert done.stdout == EXAMPLE.read_text()
    assert cli("rewrite", "-p", "remove-short-exec-branches", EXAMPLE).stdout == REWRITTEN


def test_tsv_has_a_file_column_for_several_inputs_and_aggregates_span_them(kernels):
    def tsv(body, *inputs):
        return cli("query", *inputs, "-e", body, "--format", "tsv", cwd=kernels).stdout

    assert tsv("back_edge(From, To)", "in/a.mir") == "From\tTo\n@shade:bb.7\t@shade:bb.7\n"
    assert tsv("back_edge(B, _)", "in") == "file\tB\nin/a.mir\t@shade:bb.7\nin/sub dir/a.mir\t@shade:bb.7\n"
    assert tsv("N = count : function(_, _)", "in") == "file\tN\n\t3\n"
    assert tsv("back_edge(_, _)", "in/plain.mir") == "false\n"


def test_names_stay_text_in_every_format():
    text, name = function("bb.0:", '"=a,\\"b\\"\\t\\nc"'), '=a,"b"\t\nc'

    def answer(format):
        return cli("query", "-", "-e", "function(F, Name), N = -1", "--format", format, input=text).stdout

    assert json.loads(answer("json")) == [{"F": f"@{name}", "Name": name, "N": -1}]
    assert list(csv.reader(io.StringIO(answer("csv")))) == [["F", "Name", "N"], [f"'@{name}", f"'{name}", "-1"]]
    assert answer("tsv") == 'F\tName\tN\n@=a,"b"\\t\\nc\t=a,"b"\\t\\nc\t-1\n'


def test_check_prints_findings_and_exits_with_1(kernels):
    assert cli("check", "in", cwd=kernels).returncode == 0
    (kernels / "mine.dl").write_text('@[name = "no-loads"]\nreport(I, "warning", "a load") :- is(I, "may_load").')
    done = cli("check", "in/a.mir", "-r", "mine.dl", cwd=kernels)
    assert (done.returncode, done.stdout) == (1, "in/a.mir:32:5: warning: a load [no-loads]\n")


def test_a_pass_for_amdgpu_says_so_on_another_target(kernels):
    done = cli(*PASS, "in/a.mir", "--mtriple", "x86_64-linux", cwd=kernels)
    assert done.returncode == 1
    assert "x86_64" in done.stderr


@pytest.mark.parametrize(
    ("stage", "expected"),
    [("syntax", "Rule([Atom(r"), ("checked", "r(X) :- e(X"), ("plan", "in all rows"), ("llvm", "define i64")],
)
def test_each_stage_can_be_printed(tmp_path, stage, expected):
    (tmp_path / "p.dl").write_text("e(1, 2). r(X) :- e(X, _).\n.output r")
    assert expected in cli("run", "p.dl", "--show", stage, cwd=tmp_path).stdout


def test_help_loads_no_heavy_library():
    done = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "click" in done.stderr
    assert not any(name in done.stderr for name in ("llvmlite", "lark", "tabulate", "yaml"))
