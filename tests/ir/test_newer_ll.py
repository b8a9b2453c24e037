"""LLVM IR in spellings that LLVM 22 lacks, or seldom prints."""

import shutil

import pytest

import mirlog

from helpers import ask, pipeline

CONSTANTS = ["-inf", "+inf", "+qnan", "-nan(0x3)", "+snan(0x200000)", "f0x3FB8AA3B", "-0x1.8p-126", "1.000000e-01"]
BYTES = "%b = bitinsert b32 0, float %x, i32 0\n  %y = bitextract float, b32 %b, i32 0"
NEGATE = "replace(I, `{R} = fneg float {X}`) :- I ~ `{R} = fsub float _, {X}`."
MISTYPE = "replace(I, `{R} = fneg double {X}`) :- I ~ `{R} = fsub float _, {X}`."


@pytest.fixture(autouse=True)
def no_opt(monkeypatch):
    monkeypatch.setenv("MIRLOG_OPT", "no-such-program")


def module_with(lines, after=""):
    text = f"define float @f(float %x) #0 {{\n  {lines}\n  %z = fsub float 0.0, %y\n  ret float %z\n}}\n{after}"
    return mirlog.parse(text, "in.ll")


def run(rules, module, folder):
    (folder / "pass.dl").write_text(rules)
    return mirlog.Pipeline(folder / "pass.dl").run(module)


@pytest.mark.parametrize("constant", CONSTANTS)
def test_a_newer_constant_is_one_operand(constant):
    module = module_with(f"%y = call float @llvm.maxnum.f32(float noundef {constant}, float %x)")
    assert ask(module, "_ ~ `call float _(float {C:text}, float _)`") == {constant}


def test_bytes():
    types = ask(module_with(BYTES), "opcode(_I, Op), result_type(_I, Type)")
    assert types == {("bitinsert", "b32"), ("bitextract", "float"), ("fsub", "float")}


@pytest.mark.parametrize("attribute", ["denormal_fpenv(float: preservesign)", "from_the_future"])
def test_a_newer_attribute(attribute):
    module = module_with("%y = fneg float %x", f'attributes #0 = {{ {attribute} "target-cpu"="gfx90a" }}')
    assert ask(module, "function_target(_, _, Cpu)") == {"gfx90a"}
    assert attribute.partition("(")[0] in ask(module, "function_attribute(_, Name, _)")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("%y = fadd float %w, -inf", r"2:\d+: error: use of undefined value '%w'"),
        (f"{BYTES}\n  br label %nowhere", r"4:12: error: use of undefined value '%nowhere'"),
        (f"{BYTES}\n  %b = fneg float %x", "error: %b is defined twice"),
        (f"{BYTES}\nnext:", "error: %0 has no terminator"),
        (f"{BYTES}\n  {{", "1:1: error: this function's '{' is never closed"),
        (f"{BYTES}\n:", "4:1: error: .*unknown opcode ':'"),
        (f"{BYTES}\n  %m = extractvalue {{ i8 }} poison, 1", "4:3: error: this names no member"),
        (f"{BYTES}\n  %m = extractvalue %pair poison, 1", "4:3: error: .*undefined type '%pair'"),
        ("%y = faddd float %x, -inf", "error: .*unknown opcode 'faddd'"),
        ("%y = fadd float %x, inf ; not -inf", "2:23: error: expected value token(?s:.*)MIRLOG_OPT"),
    ],
)
def test_a_fault_in_a_newer_file_is_still_found(lines, message):
    with pytest.raises(mirlog.Error, match=message):
        module_with(lines)


@pytest.mark.parametrize(
    ("lines", "warning"),
    [("%y = fadd float %x, -inf", "verified except for its floating-point"), (BYTES, "the result is not verified")],
)
def test_an_edit_says_what_was_left_unchecked(lines, warning, tmp_path):
    result = run(NEGATE, module_with(lines), tmp_path)
    assert f"{lines}\n  %z = fneg float %y\n" in result.module.text()
    assert [warning in report.message for report in result.reports] == [True]


def test_a_wrong_edit_beside_a_newer_constant_is_refused(tmp_path):
    with pytest.raises(mirlog.Error, match=r"after the pass .*'%y' defined with type 'float'"):
        run(MISTYPE, module_with("%y = fadd float %x, -inf"), tmp_path)


@pytest.mark.skipif(not shutil.which("opt-22"), reason="needs opt-22")
def test_the_users_opt_reads_and_verifies(tmp_path, monkeypatch):
    """The newer opt is played by one that drops a flag which LLVM 22 lacks."""
    newer_opt = tmp_path / "opt"
    newer_opt.write_text('#!/bin/sh\nsed s/future// | opt-22 "$@"\n')
    newer_opt.chmod(0o755)
    monkeypatch.setenv("MIRLOG_OPT", str(newer_opt))
    module = module_with("%y = fneg future float %x")
    assert not run(NEGATE, module, tmp_path).reports
    with pytest.raises(mirlog.Error, match=r"after the pass .*'%y' defined with type 'float'"):
        run(MISTYPE, module, tmp_path)


@pytest.mark.parametrize(("spelt", "value"), [("u0x10", 16), ("s0x10", -16), ("s0x0001", -1), ("s0x0", 0), ("007", 7)])
def test_every_spelling_of_an_integer_is_a_number(spelt, value):
    module = mirlog.parse(f"define i32 @f() {{\n  ret i32 {spelt}\n}}\n")
    assert ask(module, "_ ~ `ret i32 {N:imm}`") == {value}


@pytest.mark.parametrize("case", ["u0x10", "zeroinitializer", "add (i32 2, i32 3)"])
def test_lower_switch_keeps_a_case_however_it_is_spelt(case):
    text = f"""define i32 @f(i32 %x) {{
      switch i32 %x, label %d [ i32 1, label %a  i32 {case}, label %b ]
    a: ret i32 1
    b: ret i32 2
    d: ret i32 3
    }}"""
    lowered = pipeline("lower-switch").run(mirlog.parse(text)).module
    assert ask(lowered, "_ ~ `icmp eq i32 _, {Value:text}`") == {"1", case}


@pytest.mark.parametrize("name", ["ds.fadd.f32", "ds.fmax.f32", "atomic.inc.i32.p3", "atomic.dec.i32.p3"])
def test_a_former_intrinsic_is_as_divergent_as_its_atomic(name):
    type = "float" if name.endswith("f32") else "i32"
    text = f"""declare {type} @llvm.amdgcn.{name}(ptr addrspace(3), {type}, i32, i32, i1)
    define amdgpu_kernel void @k(ptr addrspace(3) %p, {type} %v) {{
      %old = call {type} @llvm.amdgcn.{name}(ptr addrspace(3) %p, {type} %v, i32 0, i32 0, i1 false)
      ret void
    }}"""
    assert ask(mirlog.parse(text), "divergence_source(_I), opcode(_I, Op)") == {"call"}
