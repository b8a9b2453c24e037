"""`compile` and `compare` on real kernels. Run with `make test-corpus`."""

import json

import llvm
from helpers import cli

PEEPHOLE = "si-pre-emit-peephole"


def statements(assembly):
    return [line for line in (line.partition(";")[0].strip() for line in assembly.split("\n")) if line]


def test_our_peephole_gives_the_assembly_of_a_straight_run(any_ll):
    cpu = any_ll.suffixes[-2][1:]
    ours = cli("compile", "-p", PEEPHOLE, "--instead-of", PEEPHOLE, any_ll, "--mcpu", cpu)
    theirs = llvm.llc(any_ll.read_text(), "-enable-ipra=0", "-o", "-", mcpu=cpu)
    assert ours.returncode == 0, ours.stderr
    assert "s_endpgm" in ours.stdout or "s_setpc" in ours.stdout
    assert statements(ours.stdout) == statements(theirs.stdout)


def test_the_documented_experiment(pytestconfig):
    folder = pytestconfig.getoption("corpus") / "pre-emit"
    found = json.loads(cli("compare", "-p", PEEPHOLE, "--set-b", "in_loops=skip", folder, "--json", "-").stdout)
    assert (found["files"], found["functions"], found["failed"]) == (172, 2058, 0)
    assert 0 < found["changed_functions"] < 0.02 * found["functions"]
    # Each fold that is left alone keeps one conditional branch.
    kept, folds = found["measures"]["conditional branches"], found["firings"]["lost-edge"]
    assert kept["b"] - kept["a"] == folds["a"] - folds["b"]
