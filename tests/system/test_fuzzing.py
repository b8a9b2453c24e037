import os
import subprocess
import sys
from pathlib import Path

import pytest

import llvm
from kernels import LOOP, fill

ROOT = Path(__file__).parents[2]


@pytest.mark.system
def test_the_readers_survive_fuzzing(tmp_path):
    points = ["-stop-after=finalize-isel", "-stop-before=si-pre-emit-peephole"]
    fill(tmp_path, {f"{n}.mir": llvm.compile_to(LOOP, point, mcpu="gfx1030") for n, point in enumerate(points)})
    fill(tmp_path, {"loop.ll": LOOP})
    llvm.tool("opt-22", "-o", tmp_path / "loop.bc", text=LOOP)
    options = ["--seconds", os.environ.get("MIRLOG_FUZZ", "100"), "--keep", ROOT / "build" / "fuzz"]
    command = [sys.executable, ROOT / "tools" / "fuzz_readers.py", tmp_path, ROOT / "examples", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert all(f"{suffix} read" in done.stdout for suffix in (".mir", ".ll", ".bc"))
