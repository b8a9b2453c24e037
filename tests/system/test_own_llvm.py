"""Tables from another LLVM, and the manual's recipe for Triton."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import llvm
from helpers import cli

pytestmark = pytest.mark.system

ROOT = Path(__file__).parents[2]
CALLS = """target triple = "s390x-unknown-linux-gnu"
declare void @g()
define void @f() {
  call void @g()
  call void @g()
  ret void
}
"""


def test_llvm_19_and_a_target_that_is_not_shipped(tmp_path):
    llvm.tool("llvm-config-19", "--link-static", "--libs", "codegen")
    environment = os.environ | {"MIRLOG_TARGETS": str(tmp_path)}
    done = cli("target", "add", "--llvm-config=llvm-config-19", "amdgcn-amd-amdhsa", "s390x-linux", env=environment)
    assert done.returncode == 0, done.stderr

    stopped = llvm.tool("llc-19", "-stop-after=prologepilog", "-o", "-", text=CALLS).stdout
    calls = ["query", "-", "-e", 'N = count : is(_, "call")', "--format=tsv"]
    assert cli(*calls, input=stopped, env=environment).stdout == "N\n2\n"
    assert "no table for s390x" in cli(*calls, input=stopped).stderr

    # LLVM 22 has neither this CPU nor this opcode.
    old = "---\nname: f\nbody: |\n  bb.0:\n    S_SINGLEUSE_VDST 1\n...\n"
    scalar = ["query", "-", "--mcpu=gfx940", "-e", 'is(I, "sopp"), scheduled_cpu("gfx940")', "--format=tsv"]
    assert cli(*scalar, input=old, env=environment).stdout == "I\n@f:bb.0:0\n"
    assert "mirlog target add" in cli(*scalar, input=old).stderr

    move = "---\nname: f\nbody: |\n  bb.0:\n    $vgpr0 = V_MOV_B32_e32 7, implicit $exec\n...\n"
    source = ["query", "-", "-e", 'named_operand(_, "src0", _X), operand_imm(_X, N)', "--format=tsv"]
    assert cli(*source, input=move, env=environment).stdout == "N\n7\n"

    name, kernel = "si-lower-control-flow", ROOT / "examples" / "kernels" / "image.ll"
    done = cli("compare", "--llc=llc-19", "--instead-of", name, "-b", name, kernel, env=environment)
    assert (re.search(r"functions +2 +(\d+)", done.stdout)[1], done.stderr) == ("0", "")


def test_the_recipe_for_triton(tmp_path):
    if not (python := os.environ.get("MIRLOG_TRITON_PYTHON")):
        pytest.skip("MIRLOG_TRITON_PYTHON does not name a Python that has Triton")
    blocks = dict(re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", (ROOT / "docs" / "targets.md").read_text()))
    (tmp_path / "softmax.py").write_text(blocks["python"])
    (tmp_path / "priority.dl").write_text(blocks["prolog"])
    path = os.pathsep.join([str(Path(python).parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "TRITON_HOME": str(tmp_path), "TRITON_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run(["sh", "-ec", blocks["sh"]], cwd=tmp_path, env=environment, check=True)
    before, after = ((tmp_path / name).read_text() for name in ("before.s", "after.s"))
    assert "s_setprio" not in before
    assert after.count("s_setprio 1") == after.count("global_load") > 0
