"""The expected numbers are read from objects that llc makes on its own, or follow from an instruction's encoding."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

import mirlog

import llvm
from helpers import run
from kernels import fill
from objects import object_measures

IMAGE = Path(__file__).parents[2] / "examples" / "kernels" / "image.ll"
PEEPHOLE = "si-pre-emit-peephole"

# The callee comes last, so llc gives the kernel's registers as formulas. Twelve VGPRs make the second kernel spill.
CALLS = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @caller(ptr %p) #0 {
  call void @callee(ptr %p)
  call void @elsewhere()
  ret void
}
define amdgpu_kernel void @spills(ptr addrspace(1) %p) #0 "amdgpu-num-vgpr"="12" {
  %v = load volatile <32 x i32>, ptr addrspace(1) %p
  store volatile <32 x i32> %v, ptr addrspace(1) %p
  ret void
}
declare void @elsewhere()
define void @callee(ptr %p) #0 {
  %slot = alloca [5 x i32], addrspace(5)
  store volatile i32 1, ptr addrspace(5) %slot
  ret void
}
attributes #0 = { "target-cpu"="gfx900" }
"""
FRAME = """target triple = "{}"
declare void @g(ptr)
define void @f() {{
  %buffer = alloca [1000 x i8]
  call void @g(ptr %buffer)
  ret void
}}
"""


@pytest.fixture(autouse=True)
def _needs_llvm():
    llvm.tool("llc-22", "--version")


def straight(text, *arguments):
    llvm.llc(text, *arguments, "-filetype=obj", "-o", "straight.o")
    return sum(map(Counter, object_measures("straight.o").values()), Counter()), object_measures("straight.o")


def test_bytes_and_registers_are_those_of_the_object(tmp_path):
    fill(tmp_path, {"p.dl": "insert_before(I, `$vgpr99 = V_MOV_B32_e32 0`) :- I ~ `S_ENDPGM`."})
    found = mirlog.Comparer([], ["p.dl"], point=("after", PEEPHOLE)).run(mirlog.parse(CALLS)).data()
    totals, expected = straight(CALLS, "-mcpu=gfx900", "-enable-ipra=0")  # A resumed llc does without that.
    assert (found["measures"]["bytes"]["a"], found["measures"]["spills"]["a"]) == (totals["bytes"], totals["spills"])
    assert totals["spills"] > 0
    assert [change["function"] for change in found["largest"]].count("callee") == 0
    for change in found["largest"]:
        wanted = expected[change["function"]]
        assert {name: change["a"][name] for name in wanted} == wanted
        assert (change["b"]["bytes"], change["b"]["vgprs"]) == (wanted["bytes"] + 4, 100)
        assert change["b"]["occupancy"] == 256 // 100
    assert [found["measures"]["occupancy"][key] for key in ("down", "hurt", "helped")] == [2, 2, 0]


@pytest.mark.parametrize("name", [PEEPHOLE, "si-lower-control-flow"])
def test_our_pass_in_the_place_of_llcs_changes_nothing(name):
    found = json.loads(run("compare", "-b", name, "--instead-of", name, IMAGE, "--json", "-").stdout)
    assert (found["a"], found["functions"], found["changed_functions"]) == ("llc as it is", 2, 0)
    assert found["measures"]["bytes"]["b"] == straight(IMAGE.read_text(), "-mcpu=gfx900")[0]["bytes"]


@pytest.mark.parametrize(
    ("triple", "stack"),
    [
        ("x86_64-unknown-linux-gnu", 1000),  # The return address brings that to a multiple of 16.
        ("powerpc64le-unknown-linux-gnu", 1040),  # The linkage area has 32 bytes. There is no table for this target.
    ],
)
def test_other_targets_have_bytes_and_stack(triple, stack, tmp_path):
    fill(tmp_path, {"p.dl": 'erase(I) :- opcode(I, Name), Name in ["call", "alloca"].'})
    text = FRAME.format(triple)
    measures = (
        mirlog.Comparer([], ["p.dl"], point=("before", "codegenprepare")).run(mirlog.parse(text)).data()["measures"]
    )
    assert (measures["stack"]["a"], measures["stack"]["b"]) == (stack, 0)
    assert measures["bytes"]["a"] == straight(text)[0]["bytes"]
    assert measures["bytes"]["b"] == straight(re.sub(r"  (call|%buffer) .*", "", text))[0]["bytes"]
    assert "vgprs" not in measures


def test_the_terminal_and_the_page_show_assembly_and_idle_rules(tmp_path):
    rules = (
        '@[name = "nap"] insert_before(I, `S_SLEEP 1`) :- I ~ `S_ENDPGM`. @[name = "idle"] erase(I) :- I ~ `S_TRAP`.'
    )
    fill(tmp_path, {"p.dl": rules})
    done = run("compare", "-b", "p.dl", "--after", PEEPHOLE, IMAGE, "--diff", "--cycles", "--html", "report.html")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert rows.count(["+", "s_sleep", "1"]) == 2
    assert ["B", "idle"] in rows
    assert [row[-2:] for row in rows if row[:1] == ["bytes"]][:2] == [["2", "0"], ["0", "2"]]
    assert any(row[:1] == ["cycles"] and int(row[1]) > 50 for row in rows)
    page = (tmp_path / "report.html").read_text()
    assert "+  s_sleep 1" in page
    assert page.partition("<figcaption>bytes, in 2 functions")[2].partition("</svg>")[0].count('class="hurt"') == 2


def test_a_failure_names_its_side_and_its_rule(tmp_path):
    fill(tmp_path, {"p.dl": '@[name = "wrong"] insert_before(I, `$sgpr0 = S_MOV_B32 $vgpr0`) :- I ~ `S_ENDPGM`.'})
    done = run("compare", "-b", "p.dl", "--after", PEEPHOLE, IMAGE)
    assert done.exit_code == 1
    assert "this is in side B, p.dl" in done.stderr
    assert "wrong" in done.stderr
