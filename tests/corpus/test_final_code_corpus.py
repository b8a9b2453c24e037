"""`compare` against the objects of straight runs of llc."""

import re

import mirlog

import llvm
from objects import object_measures

PEEPHOLE = "si-pre-emit-peephole"


def check_file(path, folder):
    """Gives the numbers of functions and of kernels that were held against the object."""
    text, code, rules = path.read_text(), folder / "straight.o", folder / "nap.dl"
    cpu = re.search(r'"target-cpu"="(\w+)"', text)[1]
    llvm.llc(text, "-enable-ipra=0", "-save-temp-labels", "-filetype=obj", "-o", str(code), mcpu=cpu)
    expected = {name.removeprefix(".L"): measures for name, measures in object_measures(code).items()}

    # An edit of every function makes the report list them all.
    rules.write_text("prepend(B, `S_NOP 0`) :- entry(B).")
    found = mirlog.Comparer([], [rules], point=("after", PEEPHOLE)).run(path).data()
    measured = {change["function"]: change["a"] for change in found["largest"]}
    assert {name: {key: measured[name][key] for key in each} for name, each in expected.items()} == expected

    same = mirlog.Comparer([], [PEEPHOLE], point=("instead-of", PEEPHOLE), cycles=True).run(path).data()
    assert same["changed_functions"] == 0
    return len(expected), sum("vgprs" in each for each in expected.values())


def test_bytes_and_registers_are_those_of_the_objects_and_equal_sides_are_equal(any_ll, tmp_path):
    assert check_file(any_ll, tmp_path)[0]
