"""Runs LLVM's reducer on LLVM IR, with a Python function as its test.

`mirlog reduce` shrinks MIR by itself, but leaves LLVM IR to llvm-reduce, including the module embedded in a MIR file.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..llvm import Tools

# llvm-reduce starts a program for each candidate. This one hands the file's name to mirlog, and waits for the verdict.
_RELAY = 'printf "%s\\n" "$2" >"$0" && read -r status <"$1" && exit "$status"'


def llvm_reduce(tools: Tools) -> str:
    """The path of the llvm-reduce that stands beside llc."""
    return tools.command("llvm-reduce", b"")[0]


def reduce_ir(tools: Tools, ir: str, attempt: Callable[[str], bool]) -> None:
    """Offers smaller and smaller modules to `attempt`, which keeps those that it accepts. They keep their triple."""
    with tempfile.TemporaryDirectory(prefix="mirlog-") as folder:
        source = Path(folder, "input.ll")
        source.write_text(ir, encoding="utf-8", errors="surrogateescape")
        names_in, names_out = os.pipe()
        verdicts_in, verdicts_out = os.pipe()
        relay = ["-c", _RELAY, f"/dev/fd/{names_out}", f"/dev/fd/{verdicts_in}"]
        command = [llvm_reduce(tools), "--skip-delta-passes=module-data", "--test=/bin/sh"]
        command += [*(f"--test-arg={argument}" for argument in relay), str(source), "-o", f"{folder}/reduced.ll"]

        with open(names_in, "rb") as names, open(verdicts_out, "wb", buffering=0) as verdicts:
            try:
                process = subprocess.Popen(
                    command,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=(names_out, verdicts_in),
                    env=os.environ | {"TMPDIR": folder, "LLVM_DISABLE_SYMBOLIZATION": "1"},
                )
            finally:
                os.close(names_out)
                os.close(verdicts_in)
            try:
                for name in names:
                    candidate = Path(os.fsdecode(name[:-1])).read_text(encoding="utf-8", errors="surrogateescape")
                    verdicts.write(b"0\n" if attempt(candidate) else b"1\n")
            finally:
                process.kill()
                process.wait()
