"""LLVM 22's opt as the oracle for LLVM IR."""

import re

import llvm

AMDGPU = "-mtriple=amdgcn-amd-amdhsa"

_LABEL = r'%(?:"[^"]*"|[-\w$.]+)'


def run(text, passes, *options):
    """Reading and writing both verify."""
    return llvm.tool("opt-22", "-S", f"-passes={passes}", *options, text=text).stdout


def _printed(text, analysis, heading, *options):
    output = llvm.tool("opt-22", "-disable-output", f"-passes=print<{analysis}>", *options, text=text).stderr
    parts = re.split(rf"{heading} for function:? '?([^\s']+)", output)
    return zip(parts[1::2], parts[2::2], strict=True)


def dominators(text):
    edges = set()
    for name, tree in _printed(text, "domtree", "DominatorTree"):
        path = {}
        for level, block in re.findall(rf"\[(\d+)\] +({_LABEL})", tree):
            path[int(level)] = block
            if int(level) > 1:
                edges.add((f"@{name}:{block}", f"@{name}:{path[int(level) - 1]}"))
    return edges


def loop_blocks(text):
    """Each header with each block of its loop."""
    pairs = set()
    for name, info in _printed(text, "loops", "Loop info"):
        for listed in re.findall(r"Loop at depth \d+ containing: (.*)", info):
            header = re.search(rf"({_LABEL})<header>", listed)[1]
            pairs |= {(f"@{name}:{header}", f"@{name}:{block}") for block in re.findall(_LABEL, listed)}
    return pairs


def divergent(text, *options):
    """The divergent values as (function, name), and the blocks with a divergent terminator."""
    values, branches = set(), set()
    for name, info in _printed(text, "uniformity", "UniformityInfo", *options):
        head, *blocks = info.split("\nBLOCK ")
        arguments = head.partition("DIVERGENT ARGUMENTS:")[2].partition("CYCLES")[0].partition("TEMPORAL")[0]
        values |= {(f"@{name}", value) for value in re.findall(rf"DIVERGENT: .*({_LABEL})$", arguments, re.MULTILINE)}
        for block in blocks:
            values |= {(f"@{name}", value) for value in re.findall(rf"DIVERGENT: +({_LABEL}) = ", block)}
            if re.search(r"TERMINATORS\n +DIVERGENT: +(br|switch)", block):
                branches.add(f"@{name}:%{block.split()[0].removeprefix('%')}")
    return values, branches


def annotations(text):
    """The control-flow intrinsics of each block in order, by the block's function and position."""
    found = {}
    for name, body in re.findall(r"^define [^@]*@(\S+?)\((.*?)^}", text, re.MULTILINE | re.DOTALL):
        blocks = re.split(r"^(?:[-\w$.]+):.*", body, flags=re.MULTILINE)
        for position, block in enumerate(blocks):
            if calls := re.findall(r"call .*@llvm\.amdgcn\.((?:if|else|loop|end\.cf)\.[\w.]+)", block):
                found[name, position] = calls
    return found


def count_blocks(text):
    return len(re.findall(r"^  (?:br|ret|switch|unreachable)\b", text, re.MULTILINE))
