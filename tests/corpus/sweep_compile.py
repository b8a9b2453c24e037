"""Compiles a random sample of files with a pass that edits, and compares each object's interface with plain llc's.

    python tests/corpus/sweep_compile.py edit|replace SEED COUNT FILE...

A file is one of LLVM's AMDGPU tests, which gets the target of its first RUN line, or is named NAME.CPU.ll. Each file is
compiled at one of the points, in turn. With `replace`, the shipped passes take the place of LLVM's, and the code may
differ, so only refusals are of interest. A line is printed for each, and the totals at the end.
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import interfaces
from helpers import run

REPLACED = [("--instead-of", "structurizecfg"), ("--instead-of", "si-annotate-control-flow")]
POINTS = [
    ("--after", "structurizecfg"),
    ("--after", "finalize-isel"),
    ("--before", "si-lower-control-flow"),
    ("--after", "machine-scheduler"),
    ("--after", "virtregrewriter"),
    ("--after", "virtregrewriter,2"),
    ("--after", "prologepilog"),
    ("--before", "si-pre-emit-peephole"),
]
# The edit goes at the start of each function, where it does not keep llc from simplifying anything.
EDIT = "prepend(B, `{}`) :- entry(B)."


def target(path):
    """The options that name the file's target, or None if it is no test of llc for GCN."""
    if re.search(r"\.gfx\w+\.ll$", path.name) and "RUN:" not in path.read_text():
        return {"mcpu": path.suffixes[-2][1:]}
    line = re.search(r"RUN: *llc (.*-mtriple[= ]amdgcn[^|\n]*)", path.read_text(errors="replace"))
    if not line:
        return None
    options = dict(re.findall(r"-(mtriple|mcpu|mattr)[= ]([^\s'\"]+)", line[1]))
    selector = re.findall(r"-(?:global-isel|new-reg-bank-select)\S*", line[1])
    return options | {"llc-args": " ".join(selector)} if selector else options


def plain(path, options, output, *arguments):
    """Plain llc, which is told the CPU that the file's functions name."""
    cpus = set(re.findall(r'"target-cpu"="(\w+)"', path.read_text(errors="replace")))
    options = options | ({"mcpu": cpus.pop()} if len(cpus) == 1 else {})
    flags = [*options.pop("llc-args", "").split(), *(f"-{name}={value}" for name, value in options.items())]
    return not subprocess.run(
        ["llc-22", *flags, *arguments, "-filetype=obj", path, "-o", output], capture_output=True
    ).returncode


def differences(ours, theirs):
    return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]


def verdict(path, options, point, folder):
    """A kind of outcome, and its details."""
    rules = folder / ("ir.dl" if point[1] == "structurizecfg" else "mir.dl")
    rules = point[1] if point in REPLACED else rules
    flags = [f"--{name}={value}" for name, value in options.items()]
    done = run("compile", "-p", str(rules), *point, *flags, str(path), "-o", str(folder / "ours.o"))
    if done.exit_code:
        return "refused", " ".join(done.stderr.split())[:400] or repr(done.exception)
    warned = " (warned)" * ("warning: being resumed" in done.stderr)
    ours, theirs = interfaces.interface(folder / "ours.o"), interfaces.interface(folder / "plain.o")
    code = interfaces.code(folder / "ours.o", options.get("mcpu"))
    if (
        code
        and point not in REPLACED
        and ("s_nop", "7") not in [each for function in code.values() for each in function]
    ):
        return "DIFFERENT", "the edit is missing"
    if clobbered := interfaces.clobbered_across_calls(code):
        clobbered -= interfaces.clobbered_across_calls(interfaces.code(folder / "plain.o", options.get("mcpu")))
    if clobbered or interfaces.undeclared_registers(ours, code):
        return "DIFFERENT", f"clobbered {clobbered}, undeclared in {interfaces.undeclared_registers(ours, code)}"
    if not differences(ours, theirs):
        return "equal", ""
    plain(path, options, folder / "no-ipra.o", "-enable-ipra=0")
    without_ipra = interfaces.interface(folder / "no-ipra.o")
    if not (names := differences(ours, without_ipra)):
        return "equal to llc -enable-ipra=0", ""
    run("compile", "-p", folder / "idle.dl", *point, *flags, path, "-o", folder / "idle.o")
    if interfaces.interface(folder / "idle.o") in (theirs, without_ipra) and all(map(interfaces.COUNTS.search, names)):
        return "equal but for the register counts that the edit changes", ""
    theirs = min(theirs, without_ipra, key=lambda reference: len(differences(ours, reference)))
    if not (names := [name for name in differences(ours, theirs) if not interfaces.COUNTS.search(name)]):
        return "equal but for register counts" + warned, ""
    return "DIFFERENT" + warned, "; ".join(
        f"{name}: {theirs.get(name)} -> {ours.get(name)}"[:200] for name in names[:4]
    )


def main(mode, seed, count, *files):
    paths = sorted(map(Path, files))
    random.Random(int(seed)).shuffle(paths)
    points = REPLACED if mode == "replace" else POINTS
    totals = Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "mir.dl").write_text(EDIT.format("S_NOP 7"))
        (folder / "ir.dl").write_text(EDIT.format('call void asm sideeffect "s_nop 7", ""()'))
        (folder / "idle.dl").write_text('report_function(F, "note", "") :- function(F, "").')
        for path in paths:
            if totals.total() == int(count):
                break
            options = target(path)
            if options is None or not plain(path, options, folder / "plain.o"):
                continue
            point = points[totals.total() % len(points)]
            kind, details = verdict(path, options, point, folder)
            totals[kind] += 1
            print(kind, path, *point, *(f"--{name}={value}" for name, value in options.items()), details, flush=True)
    print(dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])
