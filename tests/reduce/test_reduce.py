"""llc, opt and FileCheck judge the results."""

import subprocess
from pathlib import Path

import pytest

import mirlog

import llvm
from helpers import ask, function, query, run

KERNELS = Path(__file__).parents[2] / "examples" / "kernels"
IMAGE = KERNELS / "image.mir"


@pytest.fixture(autouse=True)
def _needs_llvm():
    for name in ("llc-22", "llvm-reduce-22", "FileCheck-22"):
        llvm.tool(name, "--version")


def opcodes(module):
    return [row.Name for row in query("opcode(I, Name)").run(module).rows]


def passes_under_llvm(test):
    """Runs a test's RUN line as lit would."""
    line = test.read_text().partition("RUN: ")[2].partition("\n")[0].replace("%s", str(test))
    tool, _, rest = line.replace("FileCheck", "FileCheck-22").partition(" ")
    return subprocess.run(["bash", "-o", "pipefail", "-c", f"{tool}-22 {rest}"], capture_output=True).returncode == 0


def test_a_row_keeps_only_what_it_needs_and_its_target():
    reduced = mirlog.Reducer().run(mirlog.read(IMAGE), query('must_retain_execz(Skip, "wait")'))
    assert opcodes(reduced) == ["S_CBRANCH_EXECZ", "S_WAITCNT"]
    assert ask(reduced, "function_target(_, _, Cpu)") == {"gfx900"}
    assert llvm.normalized(reduced.text())


def test_any_function_can_be_the_test_and_phis_follow_the_edges():
    def has_loop_with_phi(module):
        return ask(module, 'is(I, "phi"), instr{id: I, block: B}, back_edge(_, B), opcode(_, "V_FMA_F32_e64")')

    text = llvm.compile_to((KERNELS / "image.ll").read_text(), "-stop-after=finalize-isel")
    reduced = mirlog.Reducer().run(mirlog.parse(text), has_loop_with_phi)
    assert has_loop_with_phi(reduced)
    assert len(opcodes(reduced)) <= 4
    assert llvm.normalized(reduced.text())


def test_bundles_and_lost_definitions():
    body = """
    bb.0:
      $vgpr0 = V_MOV_B32_e32 0, implicit $exec
      BUNDLE implicit-def $vgpr1, implicit-def $vgpr2, implicit $vgpr0, implicit $exec {
        $vgpr1 = V_NOT_B32_e32 $vgpr0, implicit $exec
        $vgpr2 = V_BFREV_B32_e32 killed $vgpr0, implicit $exec
      }
      S_ENDPGM 0
    """
    module = mirlog.parse(function(body, fields="tracksRegLiveness: true\n"), mcpu="gfx900")
    reduced = mirlog.Reducer(mcpu="gfx900").run(module, query("bundled(I, _), I ~ `V_BFREV_B32_e32`"))
    assert opcodes(reduced) == ["BUNDLE", "V_BFREV_B32_e32"]
    assert "V_BFREV_B32_e32 undef $vgpr0" in reduced.text()


def test_a_finding_in_llvm_ir_becomes_a_test_for_opt(tmp_path):
    test = tmp_path / "test.ll"
    done = run("reduce", KERNELS / "image.ll", "-r", "structure", "--match", "repeats its loop", "--lit", "-o", test)
    assert done.exit_code == 0, done.stderr
    [finding] = mirlog.Checker("structure").run(mirlog.read(test))
    assert "repeats its loop" in finding.message
    assert len(opcodes(mirlog.read(test))) <= 4
    assert passes_under_llvm(test)


def test_a_test_of_the_pass_that_adds_a_row_passes_and_can_fail(tmp_path):
    source, test = tmp_path / "before.mir", tmp_path / "test.mir"
    source.write_text(llvm.compile_to((KERNELS / "image.ll").read_text(), "-stop-before=si-lower-control-flow"))
    done = run(
        "reduce", source, "-e", "I ~ `S_CBRANCH_EXECZ`", "--run-pass", "si-lower-control-flow", "--lit", "-o", test
    )
    assert done.exit_code == 0, done.stderr
    assert opcodes(mirlog.read(test)) in (["SI_IF"], ["SI_IF", "S_BRANCH"])  # Its skip needs a way on.
    assert "[[COPY:%[0-9]+]]" in test.read_text()
    assert passes_under_llvm(test)
    test.write_text(test.read_text().replace("-run-pass=si-lower-control-flow", "-run-pass=none"))
    assert not passes_under_llvm(test)


def test_a_firing_gives_a_test_that_llvm_fails_until_it_does_the_same(tmp_path):
    rules, test = tmp_path / "rules.dl", tmp_path / "test.mir"
    rules.write_text("insert_after(I, `S_NOP 3`) :- I ~ `S_WAITCNT`.")
    done = run("reduce", IMAGE, "-p", rules, "--run-pass", "si-pre-emit-peephole", "--lit", "-o", test)
    assert "it fails until LLVM does the same" in done.stderr
    assert opcodes(mirlog.read(test)) == ["S_WAITCNT"]
    assert "CHECK-NEXT:   S_NOP 3" in test.read_text()
    assert not passes_under_llvm(test)


def test_an_input_that_the_verifier_rejects_is_reduced_with_its_fault(tmp_path):
    body = "bb.0:\n  $sgpr1 = S_MOV_B32 0\n  $sgpr0 = S_MOV_B32 $sgpr7\n  S_ENDPGM 0"
    (source := tmp_path / "a.mir").write_text(function(body, fields="tracksRegLiveness: true\n"))
    done = run("reduce", source, "-r", "undefined-register", "--mcpu=gfx900")
    assert "verifier rejects this input" in done.stderr
    assert [line.strip() for line in done.stdout.splitlines() if "S_" in line] == ["$sgpr0 = S_MOV_B32 $sgpr7"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a check with -r, a query with -e, or passes with -p"),
        (["-e", "I ~ `S_SLEEP`"], "there is no row to keep"),
        (["-e", "I ~ `S_WAITCNT`", "--match", "nowhere"], "there is no row with 'nowhere' in it"),
        (["-e", "I ~ `S_WAITCNT`", "-o", IMAGE], "would overwrite this input"),
        (["-e", "I ~ `S_WAITCNT`", "--run-pass", "no-such-pass"], "no-such-pass"),
    ],
)
def test_refusals(arguments, message):
    done = run("reduce", IMAGE, *arguments)
    assert done.exit_code
    assert message in done.stderr


def test_an_alias_or_a_block_s_address_keeps_no_function():
    ir = """target triple = "aarch64-linux-gnu"
        @labels = constant ptr blockaddress(@jumps, %there)
        @other_name = alias void (ptr), ptr @jumps
        define void @jumps(ptr %to) {
          indirectbr ptr %to, [label %there]
        there:
          ret void
        }
        define i32 @divides(i32 %a, i32 %b) {
          %q = udiv i32 %a, %b
          ret i32 %q
        }"""
    module = mirlog.parse(llvm.llc(ir, "-stop-after=virtregrewriter", "-o", "-").stdout)
    reduced = mirlog.Reducer().run(module, query("I ~ `UDIVWr`"))
    assert [each.name for each in reduced.functions] == ["divides"]
    assert "jumps" not in reduced.text()
