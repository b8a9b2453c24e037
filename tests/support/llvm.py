"""LLVM 22 as the oracle."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared" / "llvm-tests"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="LLVM's test inputs are not in ../shared/llvm-tests")


def tool(name, *args, text="", check=True):
    if not shutil.which(name):
        (pytest.fail if os.environ.get("MIRLOG_REQUIRE_LLVM") else pytest.skip)(f"{name} is not installed")
    done = subprocess.run([name, *args], input=text, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr[:3000]
    return done


def llc(text, *args, triple="", mcpu="", mattr="", check=True):
    if not triple and "target triple" not in text:
        triple = "amdgcn-amd-amdhsa"
    given = {"mtriple": triple, "mcpu": mcpu, "mattr": mattr}
    target = [f"-{option}={value}" for option, value in given.items() if value]
    return tool("llc-22", *target, *args, text=text, check=check)


def readable(text):
    """llc prints three things that it cannot read back."""
    text = re.sub(r"(implicit(?:-def)?(?: [a-z-]+)*) \$vcc_lo\b", r"\1 $vcc", text)
    return re.sub(r" +scavengeFI: .*\n", "", re.sub(r",? mmra !\d+", "", text))


def run_pass(text, name, **target):
    return readable(llc(text, "-x=mir", f"-run-pass={name}", "-o", "-", **target).stdout)


def normalized(text, **target):
    """Loading runs the verifier, so this also shows that the text is valid."""
    return run_pass(text, "none", **target)


def compile_to(ir, stop, **target):
    return readable(llc(ir, stop, "-o", "-", **target).stdout)


def bodies(text):
    """Each function's body, by its name."""
    documents = re.findall(r"\nname: +(\S+)(?=\n).*?\nbody: +\|\n(.*?)\n\.\.\.", text, re.DOTALL)
    assert documents
    return {name: [line.strip() for line in body.split("\n") if line.strip()] for name, body in documents}


def blocks(text):
    """Each block's lines, by its name as mirlog prints it."""
    found = {}
    for name, lines in bodies(text).items():
        for line in lines:
            if label := re.match(r"bb\.\d+", line):
                current = found[f"@{name}:{label[0]}"] = []
            else:
                current.append(line)
    return found


def _printed(text, analysis, heading, **target):
    output = llc(text, "-x=mir", f"-passes=print<{analysis}>", "-o", os.devnull, **target).stderr
    parts = re.split(rf"{heading} for machine function:? '?([^\s']+)", output)
    return zip(parts[1::2], parts[2::2], strict=True)


def tree_edges(text, post=False, **target):
    """The pairs of a block and its immediate dominator or post-dominator."""
    analysis, heading = (
        ("machine-post-dom-tree", "PostDominatorTree") if post else ("machine-dom-tree", "DominatorTree")
    )
    edges = set()
    for name, tree in _printed(text, analysis, heading, **target):
        path = {}
        for level, block in re.findall(r"\[(\d+)\] +(?:%(bb\.\d+)|<<exit node>>)", tree):
            path[int(level)] = block
            if path.get(int(level) - 1):
                edges.add((f"@{name}:{block}", f"@{name}:{path[int(level) - 1]}"))
    return edges


def loops(text, **target):
    """Each loop's header, with its depth and its blocks, each with roles such as <latch>."""
    found = {}
    for name, info in _printed(text, "machine-loops", "loop info", **target):
        for depth, listed in re.findall(r"Loop at depth (\d+) containing: (.*)", info):
            members = {f"@{name}:{block}": roles for block, roles in re.findall(r"%(bb\.\d+)[^,<]*([^,]*)", listed)}
            found[next(block for block, roles in members.items() if "<header>" in roles)] = int(depth), members
    return found
