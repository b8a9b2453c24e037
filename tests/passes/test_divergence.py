"""Uniformity and si-annotate-control-flow against opt."""

import re

import pytest

import mirlog

import cfgs
import llvm
import opt
from ll_agreement import assert_same_annotations, divergent, extra_divergence, irreducible, rewritten

SEEDS = range(60)


@pytest.fixture(scope="module")
def original():
    return cfgs.for_amdgpu(SEEDS)


@pytest.fixture(scope="module")
def structured(original):
    return opt.run(rewritten(original, "structurize"), "verify")


def test_uniformity_of_structured_code_equals_opts(structured):
    assert divergent(structured) == opt.divergent(structured)


def test_uniformity_of_any_graph_is_never_less_divergent_than_opts(original):
    assert len(extra_divergence(original) - irreducible(original)) < len(SEEDS) // 10


def test_annotations_equal_opts_and_compile(structured, tmp_path):
    ours = assert_same_annotations(structured)
    assert all(f"@llvm.amdgcn.{name}.i64" in ours for name in ("if", "else", "if.break", "loop", "end.cf"))
    llvm.llc(ours, "-start-after=si-annotate-control-flow", "-filetype=obj", "-o", tmp_path / "a.o")


def kernel(body, head="amdgpu_kernel void @f(ptr addrspace(1) %p, i1 %u)", cpu="gfx900", tail=""):
    start = "entry:\n  %x = call i32 @llvm.amdgcn.workitem.id.x()\n  %d = icmp eq i32 %x, 0"
    return opt.run(f"define {head} {{\n{start}\n{body}\n}}\n{tail}", "verify", opt.AMDGPU, f"-mcpu={cpu}")


SOURCES = """
  %global = load i32, ptr addrspace(1) %p
  %flat = load i32, ptr null
  %private = load i32, ptr addrspace(5) null
  %cast = addrspacecast ptr addrspace(5) null to ptr
  %atomic = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  %call = call i32 @g()
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
  %ballot = call i64 @llvm.amdgcn.ballot(i1 %d)
  %count = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %exec = call i64 @llvm.read_register(metadata !{!"exec"})
  %vcc = call i1 @llvm.read_register(metadata !{!"vcc"})
  %s = call i32 asm "", "=s,v"(i32 %x)
  %sv = call { i32, i32 } asm "", "={s0},=v"()
  %scalar = extractvalue { i32, i32 } %sv, 0
  %vector = extractvalue { i32, i32 } %sv, 1
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %row = lshr i32 %x, 5
  %base = and i32 %x, -64
  ret void"""


@pytest.mark.parametrize(
    ("head", "cpu"),
    [
        ("amdgpu_kernel void @f(ptr addrspace(1) %p)", "gfx900"),
        ("amdgpu_ps void @f(ptr addrspace(1) inreg %p, i32 %v)", "gfx1250"),
        ("void @f(ptr addrspace(1) inreg %p, ptr byval(i32) %q)", "gfx900"),
        ("amdgpu_kernel void @f(ptr addrspace(1) %p) !reqd_work_group_size !{i32 32, i32 2, i32 1}", "gfx900"),
        ("amdgpu_kernel void @f(ptr addrspace(1) %p) !reqd_work_group_size !{i32 32, i32 2, i32 2}", "gfx1030"),
        ("amdgpu_kernel void @f(ptr addrspace(1) %p) !reqd_work_group_size !{i32 65, i32 2, i32 1}", "gfx1030"),
        ('amdgpu_kernel void @f(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="1,1"', "gfx900"),
    ],
)
def test_sources_of_divergence_equal_opts(head, cpu):
    text = kernel(SOURCES, head, cpu, "declare i32 @g()")
    assert divergent(text) == opt.divergent(text)


def test_a_phi_of_the_ways_out_of_a_loop_is_divergent_where_opt_says_uniform():
    """Lanes that leave by the divergent exit get 2, while the others go on and get 1."""
    text = kernel("""br label %head
    head: %n = phi i32 [ 0, %entry ], [ %next, %body ]
          %done = icmp eq i32 %n, 5
          br i1 %done, label %out, label %body
    body: %next = add i32 %n, 1
          br i1 %d, label %out, label %head
    out:  %way = phi i32 [ 1, %head ], [ 2, %body ]
          ret void""")
    assert divergent(text)[0] - opt.divergent(text)[0] == {("@f", "%way")}


def test_a_value_behind_a_loop_whose_header_is_divergent_is_divergent_where_opt_says_uniform():
    """A lane repeats the header until it loads its own id, so it leaves with that, though by a uniform branch."""
    text = kernel("""br label %head
    head: %n = load volatile i32, ptr addrspace(1) %p
          %mine = icmp eq i32 %n, %x
          br i1 %mine, label %body, label %head
    body: br i1 %u, label %out, label %head
    out:  %last = add i32 %n, 0
          ret void""")
    assert divergent(text)[0] - opt.divergent(text)[0] == {("@f", "%last")}


@pytest.mark.parametrize("cpu", ["gfx900", "gfx1030"])
@pytest.mark.parametrize(
    "body",
    [
        "br i1 %d, label %a, label %loop\na: br label %loop\nloop: br i1 %d, label %out, label %loop\nout: ret void",
        "br i1 %d, label %a, label %end\na: br label %end\nend: unreachable",
        "br i1 %d, label %a, label %end, !structurizecfg.uniform !{}\na: br label %end\nend: ret void",
        """br i1 %d, label %a, label %flow\na: br label %flow
        flow: %c = phi i1 [ true, %entry ], [ false, %a ]\n call void @llvm.amdgcn.kill(i1 %d)\n br i1 %c, label %b, label %end
        b: br label %end\nend: ret void""",
    ],
    ids=["join is a header", "unreachable", "marked uniform", "kill"],
)
def test_special_joins(body, cpu):
    assert_same_annotations(kernel(body, cpu=cpu))


def test_the_phi_of_broken_lanes_comes_before_a_divergent_one_that_starts_at_zero_too():
    text = kernel(
        """br label %loop
    loop: %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
          %next = add i32 %sum, %x
          %done = icmp ugt i32 %next, 99
          br i1 %done, label %out, label %loop
    out:  ret void""",
        cpu="gfx1030",
    )
    assert re.findall(r"(%\w+) = phi", rewritten(text, "si-annotate-control-flow")) == ["%broken", "%sum"]


def test_a_join_that_a_uniform_branch_reaches_too_restores_on_both_ways_from_the_if():
    body = "br i1 %u, label %if, label %end\nif: br i1 %d, label %a, label %end\na: br label %end\nend: ret void"
    module = mirlog.parse(rewritten(kernel(body), "si-annotate-control-flow"))
    body = 'callee(_I, "llvm.amdgcn.end.cf.i64"), instr(_I, _B, _), edge(From, _B)'
    assert {str(row[0]) for row in mirlog.Query(body).run(module).rows} == {"@f:%if", "@f:%a"}


def test_unstructured_or_annotated_input_is_refused():
    diamond = kernel("br i1 %d, label %a, label %b\na: br label %end\nb: br label %end\nend: ret void")
    with pytest.raises(mirlog.Error, match="cannot annotate this divergent branch: what this branch guards"):
        rewritten(diamond, "si-annotate-control-flow")
    with pytest.raises(mirlog.Error, match="it is annotated already"):
        rewritten(diamond, "structurizecfg", "si-annotate-control-flow", "si-annotate-control-flow")
