"""What llc loses when it is stopped: `compile` gives what a straight run gives, or refuses."""

import re
import subprocess
from pathlib import Path

import pytest

import interfaces
import llvm
from helpers import run
from kernels import fill

INPUTS = Path(__file__).parent / "inputs"

THROWS = """
extern "C" int printf(const char *, ...);
struct Guard { int n; ~Guard() { printf("drop%d ", n); } };
__attribute__((noinline)) int fail(int k, int, int, int, int, int, int a, int b) {
  if (k == 1) throw a + b;
  if (k == 2) throw 0.5;
  return k;
}
__attribute__((noinline)) int middle(int k) {
  Guard guard{k};
  try { return fail(k, 0, 0, 0, 0, 0, 3, 4); } catch (double) { return fail(1, 0, 0, 0, 0, 0, 5, 6); }
}
int main() {
  for (int k = 0; k < 3; k++)
    try { printf("ok%d ", middle(k)); } catch (int n) { printf("caught%d ", n); }
}
"""
SHARES_A_SLOT = """
void g(int *);
void f(int c) { if (c) { int first[8]; g(first); } else { int second[8]; g(second); g(second); } }
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    llvm.tool("llc-22", "--version")
    nops = {"gpu.dl": "S_NOP 7", "x86.dl": "NOOP"}
    fill(tmp_path, {name: f'insert_before(I, `{nop}`) :- is(I, "return").' for name, nop in nops.items()})
    fill(tmp_path, {"idle.dl": 'erase(I) :- opcode(I, "NONE").'})


def compiled(*args):
    done = run("compile", *args)
    assert done.exit_code == 0, done.stderr
    return done.stdout


def refusal(*args):
    done = run("compile", *args)
    assert (done.exit_code, done.stdout) == (1, "")
    return done.stderr


def from_clang(source, language, target):
    arguments = ["-g", "-O2", "-fPIC", "-S", "-emit-llvm", f"--target={target}-linux-gnu", "-x", language, "-"]
    llvm.tool("clang-22", *arguments, "-o", "in.ll", text=source)
    return "in.ll"


def assert_same_interface(path, cpu, *point):
    compiled("-p", "gpu.dl", *point, "--mcpu", cpu, path, "-o", "ours.o")
    llvm.tool("llc-22", f"-mcpu={cpu}", path, "-filetype=obj", "-o", "plain.o")
    assert ("s_nop", "7") in [each for code in interfaces.code("ours.o", cpu).values() for each in code]
    ours, plain = interfaces.interface("ours.o"), interfaces.interface("plain.o")
    assert ours == plain
    return ours


@pytest.mark.parametrize(
    ("name", "cpu", "point"),
    [
        ("user_sgprs", "gfx1100", "--before=si-pre-emit-peephole"),
        ("user_sgprs", "gfx1100", "--after=finalize-isel"),
        ("dynamic_lds", "gfx942", "--before=si-pre-emit-peephole"),
        ("stack_size", "gfx90a", "--after=prologepilog"),
    ],
)
def test_a_kernels_descriptor_and_metadata_are_llcs(name, cpu, point):
    assert_same_interface(INPUTS / f"{name}.ll", cpu, point)


def test_spills_are_still_counted(tmp_path):
    clobbers = ",".join([*(f"~{{s{n}}}" for n in range(102)), *(f"~{{v{n}}}" for n in range(1, 64))])
    text = f"""define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
      %v = load volatile <4 x i32>, ptr addrspace(1) %p
      %s = call i32 asm sideeffect "", "=s"()
      call void asm sideeffect "", "{clobbers}"()
      call void asm sideeffect "", "s"(i32 %s)
      store volatile <4 x i32> %v, ptr addrspace(1) %p
      ret void\n}}"""
    fill(tmp_path, {"k.ll": f'target triple = "amdgcn-amd-amdhsa"\n{text}'})
    found = assert_same_interface("k.ll", "gfx900", "--after=prologepilog")
    assert found["kernel k .sgpr_spill_count"] > 0
    assert found["kernel k .vgpr_spill_count"] > 0


def test_a_callee_saves_what_its_caller_keeps():
    path = INPUTS / "callee_clobber.ll"
    compiled("-p", "gpu.dl", "--before=si-pre-emit-peephole", "--mcpu=gfx90a", path, "-o", "ours.o")
    assert not interfaces.clobbered_across_calls(interfaces.code("ours.o", "gfx90a"))

    stopped = llvm.compile_to(path.read_text(), "-stop-before=si-pre-emit-peephole", mcpu="gfx90a")
    llvm.llc(stopped, "-x=mir", "-start-before=si-pre-emit-peephole", "-filetype=obj", "-o", "naive.o", mcpu="gfx90a")
    assert interfaces.clobbered_across_calls(interfaces.code("naive.o", "gfx90a")) == {41}


@pytest.mark.parametrize("point", ["finalize-isel", "prologepilog"])
def test_exceptions_are_caught(point):
    path = from_clang(THROWS, "c++", "x86_64")
    compiled("-p", "x86.dl", "--after", point, "--llc-args=-relocation-model=pic", path, "-o", "ours.o")
    llvm.tool("clang++-22", "ours.o", "-o", "program")
    printed = subprocess.run(["./program"], capture_output=True, text=True, check=True).stdout
    assert printed == "drop0 ok0 drop1 caught7 drop2 caught11 "


@pytest.mark.parametrize("target", ["aarch64", "riscv64"])
def test_other_targets_get_exception_tables_and_their_abi(target):
    path = from_clang(THROWS, "c++", target)
    compiled("-p", "idle.dl", "--after=prologepilog", path, "-o", "ours.o")
    llvm.tool("llc-22", path, "-filetype=obj", "-o", "plain.o")
    ours, plain = (llvm.tool("llvm-readelf-22", "-h", "-s", name).stdout for name in ("ours.o", "plain.o"))
    pattern = r"Flags:.*|(?:GLOBAL|WEAK) +\w+|\S+personality\S+"
    assert sorted(re.findall(pattern, ours)) == sorted(re.findall(pattern, plain))
    assert ".gcc_except_table" in llvm.tool("llvm-readelf-22", "-S", "--wide", "ours.o").stdout


def test_a_pass_that_breaks_up_the_labels_of_a_call_is_refused(tmp_path):
    fill(tmp_path, {"p.dl": 'erase(I) :- I = min First : opcode(First, "EH_LABEL").'})
    said = refusal("-p", "p.dl", "--after=finalize-isel", from_clang(THROWS, "c++", "x86_64"))
    assert "as the passes have changed its EH_LABELs" in said


@pytest.mark.parametrize("point", ["finalize-isel", "machine-scheduler", "prologepilog"])
def test_variables_that_share_a_slot_keep_their_locations(point):
    compiled("-p", "x86.dl", "--after", point, from_clang(SHARES_A_SLOT, "c", "x86_64"), "-o", "ours.o")
    for name in ("first", "second"):
        described = llvm.tool("llvm-dwarfdump-22", f"--name={name}", "ours.o").stdout
        assert re.search(r"DW_OP_(fbreg |breg7 RSP)\+0", described)


def test_debug_information_is_not_dropped_in_the_middle_of_allocation():
    path = from_clang("int g(int); int f(int a) { int b = g(a); return g(0) + b; }", "c", "riscv64")
    assert "that ends with virtregrewriter,1" in refusal("-p", "idle.dl", "--after=virtregrewriter", path)
    assert "DEBUG_VALUE: f:b" in compiled("-p", "idle.dl", "--after=virtregrewriter,1", path)


def test_a_loss_that_changes_the_frame_is_refused(tmp_path):
    """Under tailcc a function pops its arguments, and only instruction selection knows how many bytes those are."""
    parameters = ", ".join(["i64"] * 12)
    text = f'target triple = "aarch64-linux-gnu"\ndefine tailcc void @f({parameters}) {{\n  ret void\n}}'
    fill(tmp_path, {"f.ll": text})
    assert re.search(
        "cannot be resumed after finalize-isel.*'f'", refusal("-p", "idle.dl", "--after=finalize-isel", "f.ll")
    )
    assert compiled("-p", "idle.dl", "--after=prologepilog", "f.ll") == llvm.tool("llc-22", "f.ll", "-o", "-").stdout


def test_each_object_is_labelled_with_its_functions_cpu(tmp_path):
    def kernel(name, cpu):
        return f'define amdgpu_kernel void @{name}() #{len(name)} {{\n  ret void\n}}\nattributes #{len(name)} = {{ "target-cpu"="{cpu}" }}\n'

    fill(tmp_path / "in", {f"{cpu}.ll": kernel("k", cpu) for cpu in ("gfx90a", "gfx1200")})
    compiled("-p", "gpu.dl", "--after=prologepilog", "in", "-o", "out", "--filetype=obj", "-j1")
    for cpu in ("gfx90a", "gfx1200"):
        assert re.search(f"Flags:.*{cpu}", llvm.tool("llvm-readelf-22", "-h", f"out/{cpu}.o").stdout)

    fill(tmp_path, {"mixed.ll": kernel("k", "gfx90a") + kernel("kk", "gfx1200")})
    assert "for gfx1200 and gfx90a; give --mcpu" in refusal("-p", "gpu.dl", "--after=prologepilog", "mixed.ll")


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("block_named_bb", "si-annotate-control-flow", "si-annotate-control-flow"),
        ("shared_header", "si-annotate-control-flow", "si-annotate-control-flow"),
        ("uniform_exits", "structurizecfg", "structurizecfg"),
        ("endpgm", "structurize", "structurizecfg"),
    ],
)
def test_instead_of_takes_what_llcs_pipeline_hands_it(name, ours, theirs):
    path = INPUTS / f"{name}.ll"
    code = compiled("-p", ours, "--instead-of", theirs, "--mcpu=gfx900", "--llc-args=-verify-machineinstrs", path)
    plain = llvm.tool("llc-22", "-mcpu=gfx900", path, "-o", "-").stdout
    assert sorted(code.split("\n")) == sorted(plain.split("\n"))  # Two masks may be cleared in another order.


def test_the_function_that_cannot_be_handled_is_named(tmp_path):
    divergent = """define void @hard(i1 %c) {
      callbr void asm "", "!i"() to label %a [label %b]\na:\n  br i1 %c, label %b, label %end\nend:\n  ret void\nb:\n  ret void\n}"""
    fill(tmp_path, {"k.ll": f"define void @easy() {{\n  ret void\n}}\n{divergent}"})
    said = refusal("-p", "structurizecfg", "--instead-of=structurizecfg", "--mcpu=gfx900", "k.ll")
    assert "this is in the function @hard" in said
    assert "@easy" not in said


def test_callees_are_still_compiled_first(tmp_path):
    """The callee also has an argument on the stack, whose alignment must not become that of its frame."""
    text = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k() {\n  call void @f(<32 x i32> zeroinitializer)\n  ret void\n}
define void @f(<32 x i32> %v) {
  %slot = alloca i32, addrspace(5)\n  %last = extractelement <32 x i32> %v, i32 31
  store volatile i32 %last, ptr addrspace(5) %slot\n  ret void\n}
"""
    fill(tmp_path, {"k.ll": text})
    ours = compiled("-p", "idle.dl", "--after=finalize-isel", "--mcpu=gfx900", "k.ll")
    assert ours == llvm.tool("llc-22", "-mcpu=gfx900", "-enable-ipra=0", "k.ll", "-o", "-").stdout
