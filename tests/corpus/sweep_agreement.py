"""Counts the functions in which a shipped pass on MIR gives what llc's pass of the same name gives.

    python tests/corpus/sweep_agreement.py PASS FILE.mir...

Only functions that either side changes are counted, and each that differs is printed. A file with RUN lines is one of
LLVM's tests. It is taken once for each RUN line that runs the pass, with that line's target, CPU and features.
"""

import argparse
import difflib
import itertools
import re
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import mirlog

import llvm
from agreement import sort_live_ins
from helpers import rewrite

SHOWN_LINES = 12


def option(run_line, name):
    return ",".join(re.findall(rf"-{name}[= ]\"?([^\s\"]+)", run_line))


def inputs(path, name):
    """Each text to run the pass on, with the CPU and the features for it."""
    text = path.read_text()
    run_lines = re.findall(r"# *RUN: *llc (.*)", text)
    if not run_lines:
        yield text, {"mcpu": "", "mattr": ""}
    targets = {
        (option(line, "mtriple"), option(line, "mcpu"), option(line, "mattr"))
        for line in run_lines
        if name in option(line, "run-pass").split(",")
    }
    for triple, mcpu, mattr in sorted(targets):
        target = {"mcpu": mcpu, "mattr": mattr}
        loaded = llvm.llc(text, "-x=mir", "-run-pass=none", "-o", "-", **target, triple=triple)
        yield llvm.readable(loaded.stdout), target


def bodies(text, target):
    """Each function's body, after one more load by llc."""
    found = llvm.bodies(llvm.normalized(text, **target))
    return {function: sort_live_ins(lines) for function, lines in found.items()}


def compare(text, name, target):
    """Yields each function that either side changes, with both results. Every text is loaded by llc twice."""
    before = bodies(llvm.normalized(text, **target), target)
    theirs = bodies(llvm.run_pass(text, name, **target), target)
    ours = bodies(llvm.normalized(rewrite(text, name, **target), **target), target)
    for function, lines in before.items():
        if lines != theirs[function] or lines != ours[function]:
            yield function, theirs[function], ours[function]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", metavar="PASS")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()

    counts = Counter()
    for path in options.files:
        try:
            for text, target in inputs(path, options.name):
                for function, theirs, ours in compare(text, options.name, target):
                    counts["equal" if theirs == ours else "different"] += 1
                    difference = difflib.unified_diff(theirs, ours, f"llc {path.name} {target}", function, n=0)
                    for line in itertools.islice(difference, SHOWN_LINES):
                        print(line.rstrip())
        except (mirlog.Error, AssertionError) as error:
            counts["files that mirlog or llc refuses"] += 1
            print(f"{path}: {error}")
    print(dict(counts))


if __name__ == "__main__":
    main()
