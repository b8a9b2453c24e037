"""`compile`, `llc-readable` and `rewrite --verify`, against llc."""

import re

import pytest

import mirlog

import llvm
from helpers import function, pipeline, run
from kernels import LOOP, contents, fill

PEEPHOLE, LOWER = "si-pre-emit-peephole", "si-lower-control-flow"

AWKWARD = r"""target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @"k: x"(i32 %n, ptr addrspace(1) %p) {
"en try":
  %"s l" = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %"s l"
  br label %"std::v<a, (b>;\22x.exit"
"std::v<a, (b>;\22x.exit":
  %i = phi i32 [0, %"en try"], [%j, %"std::v<a, (b>;\22x.exit"]
  %j = add i32 %i, 1
  %v = load volatile i32, ptr addrspace(1) %p
  fence syncscope("workgroup") release, !mmra !0
  %c = icmp eq i32 %j, %v
  br i1 %c, label %"\C3\A9", label %"std::v<a, (b>;\22x.exit"
"\C3\A9":
  ret void
}
!0 = !{!"some", !"tag"}
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    llvm.tool("llc-22", "--version")
    fill(tmp_path, {"k.ll": LOOP, "idle.dl": 'erase(I) :- opcode(I, "NONE").'})


def compiled(*args):
    done = run("compile", *args)
    assert (done.exit_code, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("cpu", ["gfx900", "gfx1030"])
@pytest.mark.parametrize(("name", "resume"), [(PEEPHOLE, PEEPHOLE), (LOWER, "phi-node-elimination")])
def test_our_pass_in_place_of_llvms_gives_the_same_assembly(name, resume, cpu):
    stopped = llvm.compile_to(LOOP, f"-stop-before={name}", mcpu=cpu)
    expected = llvm.llc(stopped, "-x=mir", f"-start-before={resume}", "-o", "-", mcpu=cpu).stdout
    assert compiled("-p", name, "--instead-of", name, "k.ll", "--mcpu", cpu) == expected


def test_instead_of_leaves_llvms_pass_out():
    def skips(side):
        return compiled("-p", "idle.dl", side, PEEPHOLE, "k.ll", "--mcpu", "gfx900").count("s_cbranch_execz")

    assert skips("--instead-of") > skips("--before") == skips("--after")


@pytest.mark.parametrize(
    ("side", "name", "present", "absent", "level"),
    [
        ("--before", "phi-node-elimination", "PHI", "S_CBRANCH_EXECZ", "-O2"),
        ("--after", "phi-node-elimination", "SI_IF", "PHI", "-O2"),
        ("--before", LOWER, "SI_IF", "PHI", "-O2"),
        ("--after", LOWER, "S_CBRANCH_EXECZ", "SI_IF", "-O2"),
        ("--after", "livevars", "PHI", "S_CBRANCH_EXECZ", "-O2"),
        ("--before", "si-wqm", "S_MOV_B64_term", "S_AND_SAVEEXEC_B64", "-O2"),
        ("--before", "si-wqm", "S_MOV_B64_term", "S_AND_SAVEEXEC_B64", "-O0"),
        ("--after", "virtregrewriter,2", "S_MOV_B64_term", "S_WAITCNT", "-O2"),
        ("--before", "structurizecfg", "icmp", "extractvalue", "-O2"),
        ("--after", "si-annotate-control-flow", "extractvalue", "SI_IF", "-O2"),
    ],
)
def test_the_passes_see_the_point_and_llc_goes_on_from_it(tmp_path, side, name, present, absent, level):
    fill(tmp_path, {"p.dl": 'report_function(F, "note", Name) :- opcode(I, Name), instr_function(I, F).'})
    done = run("compile", "-p", "p.dl", side, name, "k.ll", "--mcpu", "gfx900", "--llc-args", level)
    seen = set(re.findall(r"note: (\w+)", done.stderr))
    assert (done.exit_code, present in seen, absent in seen) == (0, True, False)
    straight = llvm.llc(LOOP, level, "-o", "-", mcpu="gfx900").stdout
    assert re.sub(r" *; %.*", "", done.stdout) == re.sub(r" *; %.*", "", straight)  # New blocks may get other names.


def test_an_edit_of_llvm_ir_reaches_the_assembly_of_another_target(tmp_path):
    text = 'target triple = "x86_64-linux-gnu"\ndefine i32 @f() {\n  ret i32 7\n}\n'
    fill(
        tmp_path, {"a b.ll": "\ufeff" + text.replace("\n", "\r\n"), "p.dl": "set_operand(X, `8`) :- operand_imm(X, 7)."}
    )
    ours = compiled("-p", "p.dl", "--after", "codegenprepare", "a b.ll")
    assert "+  ret i32 8" in compiled("-p", "p.dl", "--after", "codegenprepare", "a b.ll", "--diff")
    fill(tmp_path, {"a b.ll": text.replace("7", "8")})
    assert ours == compiled("-p", "idle.dl", "--after", "prologepilog", "a b.ll")
    assert ours == llvm.tool("llc-22", "a b.ll", "-o", "-").stdout


def test_a_folder_becomes_objects(tmp_path):
    fill(tmp_path / "in", {"a.ll": LOOP, "a.mir": "", "bad.ll": "define void @f() {\n  nothing\n}\n"})
    llvm.tool("opt-22", "-o", "in/b.gfx900.bc", text=LOOP)
    done = run(
        "compile", "-p", PEEPHOLE, "--instead-of", PEEPHOLE, "in", "-o", "out", "--filetype=obj", "--mcpu=gfx900"
    )
    skipped, failure = done.stderr.splitlines()[:2]
    assert skipped.startswith("in: note: skipped in/a.mir")
    assert failure.startswith(f"in/bad.ll:2:3: error: llc fails on its way to {PEEPHOLE}: expected instruction")
    llvm.llc(LOOP, "-filetype=obj", "-o", "straight.o", mcpu="gfx900")
    objects = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert objects == dict.fromkeys(["a.o", "b.gfx900.o"], (tmp_path / "straight.o").read_bytes())


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["--after", "si-pre-emit-peepole"], 2, f"did you mean '{PEEPHOLE}'?"),
        (["--after", "x86-cf-opt"], 1, "llc does not run 'x86-cf-opt' for this target"),
        (["--after", PEEPHOLE, "--llc-args=-O0"], 1, f"llc does not run '{PEEPHOLE}'"),
        (["--after", f"{PEEPHOLE},1"], 1, "count from 0, and llc runs only 1"),
        (["--after", "machinedomtree"], 1, "only for the sake of another pass"),
        (["--after", "tti"], 1, "only for the sake of another pass"),
        (["--after", "greedy"], 1, "does not hold the allocation yet"),
        (["--after", PEEPHOLE, "--llc-args=-no-such-option"], 2, "no-such-option"),
        (["--after", PEEPHOLE, "--before", LOWER], 2, "give one of"),
        (["--after", PEEPHOLE, "-o", "k.ll"], 2, "would overwrite the input"),
    ],
)
def test_a_wrong_point_is_refused(args, status, message):
    done = run("compile", "-p", "idle.dl", "k.ll", *args)
    assert (done.exit_code, done.stdout) == (status, "")
    assert message in done.stderr


def test_llc_reads_its_own_output_after_llc_readable():
    printed = llvm.llc(AWKWARD, f"-stop-before={LOWER}", "-o", "-", mcpu="gfx1030").stdout
    late = llvm.llc(AWKWARD, f"-stop-before={PEEPHOLE}", "-o", "-", mcpu="gfx1030").stdout
    results = [pipeline("llc-readable").run(mirlog.parse(text)) for text in (printed, late)]
    assert set(results[0].firings + results[1].firings) == set(pipeline("llc-readable").rules) - {"scavenging-slot"}
    for text, result in zip((printed, late), results, strict=True):
        assert llvm.llc(text, "-x=mir", "-run-pass=none", "-o", "-", check=False).returncode
        again = llvm.llc(result.module.text(), "-x=mir", "-run-pass=none", "-o", "-").stdout
        assert re.findall(r"(?m)^  bb\..*", again) == re.findall(r"(?m)^  bb\..*", text)
        assert not pipeline("llc-readable").run(result.module).changed


def test_the_scavenging_slot_is_named_by_its_position_once():
    stack = "".join(f"  - {{ id: {number}, size: {size} }}\n" for number, size in [(0, 8), (2, 16), (5, 4)])
    text = function("bb.0:\n  S_ENDPGM 0", fields=f"stack:\n{stack}machineFunctionInfo:\n  scavengeFI: '%stack.5'\n")
    mended = pipeline("llc-readable", "llc-readable").run(mirlog.parse(text)).module.text()
    assert mended == text.replace("%stack.5", "%stack.2")
    loaded = llvm.llc(mended, "-x=mir", "-run-pass=none", "-o", "-").stdout
    assert re.search(r"(?s)id: 2,[^}]*size: 4,.*scavengeFI: +'%stack.2'", loaded)


def test_verify_keeps_what_llc_rejects_from_being_written(tmp_path):
    def body(source):
        return f"bb.0:\n  $sgpr0 = S_MOV_B32 1\n  $sgpr1 = S_MOV_B32 {source}\n  S_ENDPGM 0"

    files = {f"{name}.mir": function(body(source), fields="tracksRegLiveness: true\n") for name, source in
             [("broken", "$sgpr0"), ("fine", "2"), ("never", "$sgpr9")]}  # fmt: skip
    fill(tmp_path / "in", files)
    fill(tmp_path, {"p.dl": "erase(I) :- I ~ `S_MOV_B32 1`."})
    done = run("rewrite", "-p", "p.dl", "-i", "in", "--verify", "--mcpu", "gfx900")
    assert contents(tmp_path / "in") == files | {"fine.mir": re.sub(r" +\$sgpr0 = .*\n", "", files["fine.mir"])}
    assert "nothing defines $sgpr0 before S_MOV_B32 reads it" in done.stderr
    assert done.stderr.count("Using an undefined physical register") == 1
    assert re.findall(r"(\S+): note: the input is rejected too", done.stderr) == ["in/never.mir"]
