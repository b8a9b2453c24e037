"""The passes that are expected here are those whose documented job it is, or those that `llc -stop-after` shows."""

import json
from pathlib import Path

import pytest

import mirlog

import llvm
from helpers import query, run

IMAGE = Path(__file__).parents[2] / "examples" / "kernels" / "image.ll"

X86 = """target triple = "x86_64-unknown-linux-gnu"
declare void @g()
define void @f(ptr %p) "target-features"="+avx" {
  %v = load <8 x float>, ptr %p
  %w = fadd <8 x float> %v, %v
  store <8 x float> %w, ptr %p
  call void @g()
  ret void
}
"""


@pytest.fixture(autouse=True)
def _needs_llc():
    llvm.tool("llc-22", "--version")


def story(changes):
    """Each change as its pass, with a sign, and the last value in its rows."""
    signed = (("+", each.added, each.name) for each in changes), (("-", each.removed, each.name) for each in changes)
    return {(row.text.split()[-1], sign + name) for part in signed for sign, rows, name in part for row in rows}


def test_each_opcode_comes_and_goes_with_the_pass_that_makes_and_lowers_it():
    names = '["switch", "SI_IF", "PHI", "S_AND_SAVEEXEC_B64", "S_WAITCNT", "atomicrmw"]'
    changes = mirlog.Bisector(query(f"opcode(_I, Name), Name in {names}")).run(IMAGE)
    assert story(changes) == {
        ("atomicrmw", "+"),
        ("atomicrmw", "-amdgpu-isel"),
        ("SI_IF", "+amdgpu-isel"),
        ("SI_IF", "-si-lower-control-flow"),
        ("PHI", "+amdgpu-isel"),
        ("PHI", "-phi-node-elimination"),
        ("S_AND_SAVEEXEC_B64", "+si-optimize-exec-masking"),
        ("S_WAITCNT", "+si-insert-waitcnts"),
    }


def test_quick_passes_over_what_comes_and_goes_but_not_over_what_stays():
    changes = mirlog.Bisector(query('opcode(_I, Name), Name in ["SI_IF", "S_WAITCNT"]'), quick=True).run(IMAGE)
    assert ("S_WAITCNT", "+si-insert-waitcnts") in story(changes)
    assert mirlog.Bisector(query("I ~ `SI_IF`"), quick=True).run(IMAGE) == []


def test_a_pass_without_a_name_is_not_taken_for_its_neighbour():
    [change] = mirlog.Bisector(query("I ~ `VZEROUPPER`"), quick=True).run(mirlog.parse(X86))
    assert "vzeroupper inserter" in change.name
    assert "VZEROUPPER" in change.after.text().split("\n")[change.added[0].line - 1]


def test_a_check_is_shown_with_the_lines_that_the_pass_changed():
    done = run("bisect", IMAGE, "-r", "structure", "--quick")
    heads = [line.partition(": ")[2] for line in done.stdout.splitlines() if line.startswith(str(IMAGE))]
    assert heads == ["the input has 2 findings", "structurizecfg removes 2 findings, which leaves 0"]
    assert "      -  br i1 %white, label %done, label %tally\n" in done.stdout
    assert done.exit_code == 0


def test_a_fault_that_a_spliced_pass_plants_is_blamed_on_it(tmp_path):
    point = "--after=machine-scheduler"
    fault = tmp_path / "fault.dl"
    fault.write_text("insert_before(I, `S_SLEEP 1`) :- I ~ `S_ENDPGM`.")
    done = run(
        "bisect", IMAGE, "-e", 'opcode(_I, Name), Name in ["S_SLEEP", "S_WAITCNT"]', "-p", fault, point, "--quick"
    )
    heads = [line.partition(": ")[2] for line in done.stdout.splitlines() if line.startswith(str(IMAGE))]
    assert heads == [f"{fault} adds 1 row, which leaves 1", "si-insert-waitcnts adds 1 row, which leaves 2"]


def test_a_folder_is_counted_by_pass_and_outlives_a_bad_file(tmp_path):
    for name in ("a.ll", "b.ll"):
        (tmp_path / name).write_text(IMAGE.read_text())
    (tmp_path / "bad.ll").write_text("define void @f() {\n  nonsense\n}\n")
    done = run("bisect", tmp_path, "-e", "I ~ `S_WAITCNT`", "--quick", "-j1", "--json", tmp_path / "summary.json")
    waits = llvm.llc(IMAGE.read_text(), "-o", "-").stdout.count("s_waitcnt")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["passes"] == {"si-insert-waitcnts": {"added": 2 * waits, "removed": 0, "files": 2}}
    assert "bad.ll:2:3: error" in done.stderr
    assert done.exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([IMAGE], "give a check with -r, or a query with -e"),
        ([IMAGE, "-r", "structure", "-p", "sink-end-cf"], "give one of --before, --after and --instead-of"),
        ([IMAGE.with_suffix(".mir"), "-r", "successors"], "bisect starts from LLVM IR"),
    ],
)
def test_misuse(arguments, message):
    done = run("bisect", *arguments)
    assert done.exit_code
    assert message in done.stderr
