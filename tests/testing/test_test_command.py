"""`mirlog test`. Above all, a test that is wrong must fail."""

import pytest

import llvm
from helpers import function, run

RULES = '@[name = "drop"] erase(I) :- I ~ `S_NOP 0`.\n@[name = "idle"] erase(I) :- I ~ `S_NOP 9`.\n'
RUN = "# RUN: mirlog rewrite -p p.dl %s | FileCheck %s\n"
CODE = function("bb.0:\n  S_NOP 0 ; goes\n  S_NOP 1\n\nbb.1:\n  ; S_SLEEP is only named here\n  S_ENDPGM 0")
OUTPUT = "---\nname: f\nbody: |\n  bb.0:\n    ; goes\n    S_NOP 1\n\n  bb.1:\n    S_ENDPGM 0\n...\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a b").mkdir()
    (tmp_path / "a b" / "p.dl").write_text(RULES)
    return tmp_path / "a b"


def outcome(folder, text, *options, name="t.mir"):
    (folder / name).write_bytes(text.encode())
    done = run("test", folder, *options)
    assert done.exit_code == done.stdout.startswith("FAIL")
    return done.stdout


def commented(*lines):
    return "".join(f"# {line}\n" for line in lines)


@pytest.mark.parametrize(
    "checks",
    [
        ["CHECK: S_NOP 1"],
        ["CHECK: S_NOP 0"],
        ["CHECK: S_SLEEP"],
        ["CHECK-NOT: S_NOP 0"],
        ["CHECK-NOT: S_ENDPGM"],
        ["CHECK: S_ENDPGM", "CHECK: S_NOP"],
        ["CHECK-DAG: S_ENDPGM", "CHECK-DAG: S_NOP"],
        ["CHECK: bb.1:", "CHECK-NEXT: S_ENDPGM"],
        ["CHECK: bb.0:", "CHECK-NEXT: S_ENDPGM"],
        ["CHECK-LABEL: name: f", "CHECK-NEXT: bb.0"],
        ["CHECK-LABEL: bb.0", "CHECK: S_ENDPGM", "CHECK-LABEL: bb.1"],
        ["CHECK: S_NOP [[N:[0-9]+]]", "CHECK: bb.[[N]]:"],
        ["CHECK: S_NOP [[N:[0-9]+]]", "CHECK: S_ENDPGM [[N]]"],
        ["CHECK: S_NOP 1", "CHECK-EMPTY:"],
        ["CHECK: bb.1:", "CHECK-EMPTY:"],
        ["CHECK-COUNT-2: S_NOP"],
        ["CHECK: S_NOP", "CHECK-SAME: 0"],
        ["CHECK: S_NOP", "CHECK: COMPARE CHECK"],
        ["CHECK: S_NOP", "COM: CHECK: nothing"],
    ],
    ids=" ".join,
)
def test_the_verdict_is_llvms_filechecks(folder, checks):
    ours = outcome(folder, RUN + commented(*checks) + CODE)
    theirs = llvm.tool("FileCheck-22", folder / "t.mir", text=OUTPUT, check=False)
    assert ours.startswith("FAIL" if theirs.returncode else "PASS")


def test_a_check_beside_an_instruction_does_not_match_itself(folder):
    assert "fails this check" in outcome(folder, RUN + CODE.replace("; goes", "; CHECK: S_NOP 7"))


@pytest.mark.parametrize(
    ("check", "problem"),
    [
        ("CHECK-FIRED: drop", ""),
        ("CHECK-FIRED: drop 1", ""),
        ("CHECK-NOT-FIRED: idle", ""),
        ("CHECK-FIRED: drop 2", "'drop' fired 1 time"),
        ("CHECK-FIRED: idle", "'idle' did not fire"),
        ("CHECK-NOT-FIRED: drop", "'drop' fired 1 time"),
        ("CHECK-NOT-FIRED: dorp", "did you mean 'drop'"),
        ("CHECK-FIRED:", "expected a rule's name"),
        ("CHECK-NXET: S_NOP", "did you mean 'NEXT'"),
    ],
)
def test_firings(folder, check, problem):
    printed = outcome(folder, RUN + commented(check, "CHECK: S_NOP 1") + CODE)
    assert (problem in printed and "t.mir:2:3" in printed) if problem else printed.startswith("PASS")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            [
                "RUN: mirlog rewrite -p p.dl %s \\",
                "RUN:   -o %t && FileCheck %s < %t",
                "CHECK: S_NOP 1",
                "CHECK-FIRED: drop",
            ],
            "PASS",
        ),
        (["RUN: mirlog rewrite -p p.dl %s", "CHECK-FIRED: idle"], "did not fire"),
        (["RUN: mirlog query %s -e 'opcode(_, \"S_NOP\") ; false' | cat | FileCheck %s", "CHECK: true"], "PASS"),
        (["RUN: not mirlog rewrite -p nope %s 2>&1 | FileCheck %s --check-prefix=E", "E: none of the shipped"], "PASS"),
        (["RUN: not mirlog rewrite -p p.dl %s"], "succeeded, but has to fail"),
        (["RUN: mirlog rewrite -p gone.dl %s | FileCheck %s", "CHECK-NOT: x"], "cannot read gone.dl"),
        (["RUN: mirlog rewrite -p p.dl %s", "CHECK: S_NOP 1"], "no RUN line checks CHECK"),
        (["RUN: cat %s | FileCheck %s", "CHECK: S_NOP", "CHECK-FIRED: drop"], "has a 'mirlog rewrite'"),
        (["RUN: cat %s | FileCheck %s"], "there is no CHECK line"),
        (["RUN: cat %s | FileCheck %s other", "CHECK: S_NOP"], "takes one file"),
        (["RUN: no-such-program"], "no-such-program: No such file"),
        (["RUN: cat 'x"], "that nothing closes"),
        (["RUN: cat %s |"], "expected a command"),
        (["RUN: cat %s || true"], "'||' is not supported"),
        (["RUN: cat %s \\"], "no RUN line continues it"),
        (["REQUIRES: no-such-program", "RUN: no-such-program"], "SKIP"),
        (["REQUIRES: amdgpu-registered-target", "RUN: mirlog rewrite -p p.dl %s"], "PASS"),
        (["REQUIRES: amdgpu-registered-target", "RUN: llc-0 %s"], "SKIP"),
        (["REQUIRES: z80-registered-target", "RUN: true"], "needs z80-registered-target"),
        (["REQUIRES: no-such-program || cat && system-linux, !no-such-program", "RUN: true"], "PASS"),
        (["REQUIRES: cat && !cat", "RUN: true"], "SKIP"),
        (["REQUIRES: (cat)", "RUN: true"], "no brackets"),
    ],
)
def test_run_lines(folder, lines, expected):
    assert expected in outcome(folder, commented(*lines) + CODE)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_update_writes_checks_that_pass_and_can_fail(folder, ending):
    text = RUN + commented("CHECK-NOT-FIRED: idle", "CHECK: stale") + function("bb.0:\n  S_NOP 0\n  S_NOP 1")
    assert outcome(folder, text.replace("\n", ending), "--update").startswith("UPDATED")
    checks = "; CHECK-LABEL: name: f{{$}}\n; CHECK: bb.0:\n; CHECK-NEXT: S_NOP 1\n; CHECK-NEXT: ...\n"
    updated = (
        RUN
        + commented("CHECK-FIRED: drop 1", "CHECK-NOT-FIRED: idle")
        + function(checks + "bb.0:\n  S_NOP 0\n  S_NOP 1")
    )
    assert (folder / "t.mir").read_bytes().decode() == updated.replace("\n", ending)
    assert outcome(folder, updated, "--update").startswith("PASS")
    (folder / "p.dl").write_text(RULES + "append(B, `S_NOP 5`) :- entry(B).")
    assert outcome(folder, updated).startswith("FAIL")


@pytest.mark.parametrize(("target", "status"), [("amdgpu", "PASS"), ("x86", "PASS"), ("z80", "SKIP")])
def test_llc_is_asked_for_its_targets(folder, target, status):
    llvm.tool("llc-22", "--version")
    text = commented(f"REQUIRES: {target}-registered-target", "RUN: llc-22 --version")
    assert outcome(folder, text).startswith(status)


@pytest.mark.parametrize("has_llvm", [True, False])
def test_update_checks_blank_lines(folder, monkeypatch, has_llvm):
    if not has_llvm:
        monkeypatch.setenv("PATH", str(folder))
    (folder / "t.in").write_text("a \n  \nb\n\n \n\t\n\nc\n")
    text = commented("RUN: FileCheck %s --input-file t.in")
    assert outcome(folder, text, "--update").startswith("UPDATED")


def test_update_on_llvm_ir(folder):
    (folder / "p.dl").write_text('@[name = "drop"] erase(I) :- I ~ `fence ...`.')
    start = "; RUN: mirlog rewrite -p p.dl %s | FileCheck %s\n"
    text = start + "define void @f([2 x [2 x i8]] %a) {\n  fence acquire\n  ret void\n}\n"
    assert outcome(folder, text, "--update", name="t.ll").startswith("UPDATED")
    assert (folder / "t.ll").read_text().split("\n")[1:6] == [
        "; CHECK-FIRED: drop 1",
        "define void @f([2 x [2 x i8]] %a) {",
        "; CHECK-LABEL: define void @f([2 x [2 x i8]] %a) {",
        "; CHECK: ret void",
        "; CHECK-NEXT: }",
    ]


def test_update_follows_the_lines_that_it_shifts(folder):
    (folder / "c.dl").write_text('report(I, "note", "here") :- I ~ `S_ENDPGM`.')
    text = RUN + "# RUN: mirlog check -r c.dl %s | FileCheck %s --check-prefix=NOTE\n" + CODE
    assert outcome(folder, text, "--update").startswith("UPDATED")
    lines = (folder / "t.mir").read_text().split("\n")
    assert lines[-2] == f"# NOTE: t.mir:{lines.index('    S_ENDPGM 0') + 1}:5: note: here"


@pytest.mark.parametrize(
    "second", ["mirlog rewrite -p gone.dl %s", "mirlog rewrite -p p.dl --disable drop %s | FileCheck %s"]
)
def test_update_leaves_a_test_alone_if_it_cannot_finish(folder, second):
    text = RUN + commented(f"RUN: {second}", "CHECK: by hand") + CODE
    assert outcome(folder, text, "--update").startswith("FAIL")
    assert (folder / "t.mir").read_text() == text


def test_a_folder_without_tests_does_not_pass(folder):
    assert run("test", folder).exit_code == 2
    assert "has no RUN line" in run("test", folder / "p.dl").stdout
