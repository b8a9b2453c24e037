"""What a rule leaves unsaid is carried over, kept true or refused. LLVM verifies every result."""

import re
from pathlib import Path

import pytest

import mirlog

import llvm
from helpers import function

EDITS = Path(__file__).with_name("edits")
TRACKED = "tracksRegLiveness: true\n"


def given(name):
    return (EDITS / name).read_text()


@pytest.fixture
def edit(tmp_path):
    def run(rules, text):
        (path := tmp_path / "pass.dl").write_text(rules)
        target = {} if "x86_64" in text else {"mcpu": "gfx900"}
        result = mirlog.Pipeline(path).run(mirlog.parse(text, **target)).module.text()
        if "body:" in text:
            llvm.normalized(result, **target)
        return " / ".join(line.strip() for line in result.split("\n"))

    return run


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sub_register.mir", "COPY %0.sub1"),
        ("memory_operand.mir", "GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec :: (volatile load (s32), addr"),
        ("kill_flag.mir", "1, %0, implicit $exec / %3:vgpr_32 = V_ADD_U32_e32 %2, killed %0"),
        ("kill_twice.mir", "1, $vgpr0, implicit $exec / $vgpr1 = V_ADD_U32_e32 killed $vgpr0"),
        ("live_ins.mir", "bb.1: / liveins: $sgpr4 / $sgpr5 ="),
        ("bundle_header.mir", "BUNDLE implicit-def $vgpr0, implicit-def $vgpr5, implicit $vgpr2_vgpr3"),
        ("bypass.mir", "PHI %2, %bb.2, %0, %bb.0"),
        ("add_call.ll", "call void @hit(), !dbg !DILocation(line: 0, scope: !14)"),
        ("add_zero.ll", "{ / ret i32 %x / }"),
        ("same_load.ll", "load atomic volatile i32, ptr %p seq_cst, align 4 / %v = load <4 x i32>, ptr %q, align 1"),
    ],
)
def test_what_is_unsaid_stays_true(edit, name, expected):
    assert expected in edit(given(name.partition(".")[0] + ".dl"), given(name))


@pytest.mark.parametrize(
    ("rules", "name", "message"),
    [
        ("clobber_scc", "clobber_scc.mir", "S_LSHL_B32 also defines $scc, which is live here: S_CSELECT_B32 reads it"),
        ("tied", "tied.mir", "operand 3 of V_MAC_F32_e32 is tied to operand 0"),
        ("never_defined", "never_defined.mir", "nothing defines %1"),
        ("misspelt_flag", "misspelt_flag.mir", "'nofpexept' is not a flag"),
        ("wrong_cpu", "add_e64.mir", "gfx900 has no instruction V_LDEXP_F32_e32"),
        ("split_edges", "indirect.ll", "branches indirectly"),
    ],
)
def test_a_wrong_edit_names_its_rule(edit, rules, name, message):
    with pytest.raises(mirlog.Error, match=rf"pass.dl:\d cannot be applied: .*{re.escape(message)}"):
        edit(given(f"{rules}.dl"), given(name))


@pytest.mark.parametrize(
    ("rules", "name", "options", "expected"),
    [
        ("copies", "inline_asm.ll", ["-stop-after=finalize-isel"], "%0(tied-def 3)"),
        ("split_call", "split_call.ll", ["-stop-after=finalize-isel"], "call-frame-size 16):"),
        (
            "increment",
            "increment.ll",
            ["-stop-after=finalize-isel"],
            "1, implicit-def dead $eflags, debug-instr-number 1",
        ),
        ("test_to_cmp", "debug_phi.ll", ["-stop-after=machine-cp,1"], "CMP32ri"),
        ("generic", "generic.ll", ["-global-isel", "-mcpu=gfx900", "-stop-after=irtranslator"], ":_(s32) = G_ADD"),
    ],
)
def test_on_what_llc_prints(edit, rules, name, options, expected):
    assert expected in edit(given(f"{rules}.dl"), llvm.llc(given(name), *options, "-o", "-").stdout)


def test_the_edge_to_a_target_of_asm_goto_cannot_be_split(edit):
    text = llvm.compile_to(given("asm_goto.ll"), "-stop-after=finalize-isel")
    with pytest.raises(mirlog.Error, match="marked inlineasm-br-indirect-target"):
        edit(given("split_edges.dl"), text)


def test_a_pass_that_doubles_the_function_stops_at_the_limit_on_memory():
    pipeline = mirlog.Pipeline(EDITS / "runaway.dl", limits=mirlog.Limits(memory=8 << 20))
    with pytest.raises(mirlog.Error, match="takes the IR past 8 MB"):
        pipeline.run(mirlog.parse(function("bb.0:\n  S_WAITCNT 0")))


CARRY = function(
    """
    bb.0:
      liveins: $sgpr4, $sgpr5
      S_CMP_EQ_U32 $sgpr4, 0, implicit-def $scc
      $sgpr6 = S_ADD_U32 $sgpr4, $sgpr5, implicit-def $scc
      $sgpr7 = S_ADDC_U32 $sgpr4, 0, implicit-def dead $scc, implicit $scc
      $sgpr4 = S_MOV_B32 1
      S_ENDPGM 0, implicit $sgpr4, implicit $sgpr7
    """,
    fields=TRACKED,
)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("erase(I) :- I ~ `S_ADD_U32`.", "takes away the definition of $scc that S_ADDC_U32 reads"),
        ("set_operand(X, `1`) :- I ~ `S_ADDC_U32`, operand(X, I, 4).", "must have the operand `implicit $scc`"),
        ("erase(I) :- I ~ `S_ADDC_U32`.", "nothing defines $sgpr7 before S_ENDPGM reads it"),
        ("move_before(I, I - 1) :- I ~ `S_MOV_B32`.", "S_ADDC_U32 reads another definition of $sgpr4"),
        ("set_register(X, `$vgpr0`) :- _ ~ `{X} = S_ADD_U32`.", "must be in the class sreg_32, which $vgpr0 is not"),
    ],
)
def test_reads_keep_their_definitions(edit, rules, message):
    with pytest.raises(mirlog.Error, match=re.escape(message)):
        edit(rules, CARRY)


VECTOR = function(
    """
    bb.0:
      liveins: $sgpr4, $sgpr5, $vgpr0, $vgpr1
      $vgpr2 = V_ADD_U32_e64 $sgpr4, $vgpr1, 0, implicit $exec
      $m0 = S_MOV_B32 1
      $vgpr3 = DS_READ_B32 $vgpr0, 0, 0, implicit $m0, implicit $exec :: (load (s32), addrspace 3)
      $sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 1, implicit-def $exec, implicit-def dead $scc, implicit $exec
      $vgpr4 = V_MOV_B32_e32 0, implicit $exec
    """,
    fields=TRACKED,
)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("set_register(X, `$sgpr5`) :- _ ~ `V_ADD_U32_e64 src1: {X}`.", "only one scalar register or literal"),
        ("set_operand(X, `100`) :- _ ~ `V_ADD_U32_e64 src0: {X}`.", "cannot be a literal"),
        ("replace(I, `$sgpr8 = COPY $vgpr0`) :- I ~ `V_ADD_U32_e64`.", "cannot take a vector register to a scalar"),
        ('set_opcode(I, "V_ADD_U32_e64") :- I ~ `DS_READ_B32`.', "is not may_load"),
        ("move_before(I, I - 2) :- I ~ `DS_READ_B32`.", "DS_READ_B32 reads another definition of $m0"),
        ("move_after(I, I - 2) :- I ~ `V_MOV_B32_e32`.", "V_MOV_B32_e32 reads another definition of $exec"),
        ("erase(I) :- I ~ `S_AND_SAVEEXEC_B64`.", "takes away the definition of $exec"),
        ("remove_live_in(B, `$vgpr0`) :- entry(B).", "nothing defines $vgpr0"),
    ],
)
def test_vector_code_keeps_to_the_rules_of_amdgpu(edit, rules, message):
    with pytest.raises(mirlog.Error, match=re.escape(message)):
        edit(rules, VECTOR)


def test_a_later_phase_sees_true_flags(edit):
    body = "bb.0:\n  dead $sgpr4 = S_MOV_B32 1\n  dead $sgpr5 = S_MOV_B32 2\n  S_ENDPGM 0"
    rules = """
        .phase read
        insert_before(I, `S_CMP_EQ_U32 $sgpr4, 0`) :- I ~ `S_ENDPGM`.
        .phase sweep
        erase(I) :- I ~ `dead _ = S_MOV_B32 _`.
    """
    assert "bb.0: / $sgpr4 = S_MOV_B32 1 / S_CMP_EQ_U32" in edit(rules, function(body, fields=TRACKED))


def test_a_definition_that_the_template_spells_may_be_read(edit):
    rules = "insert_before(I, `S_CMP_LG_U32 0, 1, implicit-def $scc`) :- I ~ `S_ADDC_U32`."
    assert "S_CMP_LG_U32 0, 1, implicit-def $scc / $sgpr7" in edit(rules, CARRY)


def test_replaced_uses_follow_chains_and_compose_sub_registers(edit):
    body = """
        bb.0:
          %0:sgpr_128 = IMPLICIT_DEF
          %1:sgpr_64 = COPY %0.sub2_sub3
          %2:sgpr_32 = COPY killed %1.sub1
          S_ENDPGM 0, implicit %2
    """
    rules = "replace_uses(R, `{S}`), erase(I) :- I ~ `{R:reg} = COPY {S}`."
    assert "IMPLICIT_DEF / S_ENDPGM 0, implicit %0.sub3" in edit(rules, function(body, fields=TRACKED))


def test_erasing_the_definition_of_a_lane_that_is_read_is_refused(edit):
    body = "bb.0:\n  undef %0.sub0:sgpr_64 = S_MOV_B32 1\n  %0.sub1:sgpr_64 = S_MOV_B32 2\n  S_ENDPGM 0, implicit %0"
    with pytest.raises(mirlog.Error, match="definition of a part of %0 that S_ENDPGM reads"):
        edit("erase(I) :- I ~ `S_MOV_B32 2`.", function(body, fields=TRACKED))


def test_a_physical_register_cannot_cross_blocks_before_phis_are_eliminated(edit):
    text = function("bb.0:\n  $sgpr4 = S_MOV_B32 1\n  S_ENDPGM 0, implicit $sgpr4", fields=TRACKED + "noPhis: false\n")
    with pytest.raises(mirlog.Error, match="sgpr4 would be live into this block"):
        edit("split_block(I, new Block(I)) :- I ~ `S_MOV_B32`.", text)


def test_the_sunk_copy_of_an_argument_is_blamed(edit):
    body = """
        bb.0:
          liveins: $sgpr4
          %0:sgpr_32 = COPY $sgpr4
        bb.1:
          S_NOP 0
        bb.2:
          S_NOP 1
          S_ENDPGM 0, implicit %0
    """
    with pytest.raises(mirlog.Error, match=r"move_before by the rule .*sgpr4 would be live.*\n.*COPY \$sgpr4"):
        edit("move_before(I, J) :- I ~ `COPY`, J ~ `S_ENDPGM`.", function(body, fields=TRACKED + "noPhis: false\n"))


def test_a_phi_does_not_define_its_inputs_for_its_block(edit):
    rules = "insert_after(I, `S_CMP_EQ_U32 {X}, 0`) :- I ~ `PHI _, _, {X}, _`."
    with pytest.raises(mirlog.Error, match="nothing defines %1 before S_CMP_EQ_U32"):
        edit(rules, given("bypass.mir"))


def test_an_explicit_operand_cannot_follow_an_implicit_one(edit):
    text = function("bb.0:\n  S_NOP 0, implicit $exec, implicit $mode")
    with pytest.raises(mirlog.Error, match="S_NOP takes 1 explicit operands"):
        edit("set_operand(X, `1`) :- operand(X, _, 2).", text)


def test_overlapping_firings_take_turns_in_a_phase_that_repeats(edit):
    rule = "replace(I, `S_NOP {C}`), erase(J) :- I ~ `S_NOP {A:imm}`, next_instr(I, J), J ~ `S_NOP {B:imm}`, C = 2 * A + B."
    text = function("bb.0:\n  S_NOP 1\n  S_NOP 2\n  S_NOP 3")
    assert "bb.0: / S_NOP 11 / ..." in edit(f".phase merge until stable\n{rule}", text)


def test_an_access_to_another_address_keeps_what_it_demands(edit):
    rules = "replace(I, `{R} = load {T}, ptr null`) :- I ~ `{R} = load {T}, ptr _`."
    expected = "load atomic volatile i32, ptr null seq_cst, align 4 / %v = load <4 x i32>, ptr null, align 1"
    assert expected in edit(rules, given("same_load.ll"))


def test_volatility_is_dropped_only_on_purpose(edit):
    body = ":- I ~ `{R} = load volatile i32, ptr _`."
    with pytest.raises(mirlog.Error, match="has no load to carry that over to"):
        edit(f"replace(I, `{{R}} = add i32 0, 0`) {body}", given("same_load.ll"))
    drops = 'clear_instr_flag(I, "volatile"), clear_instr_flag(I, "atomic")'
    assert "%a = add i32 0, 0" in edit(f"replace(I, `{{R}} = add i32 0, 0`), {drops} {body}", given("same_load.ll"))


def test_the_order_of_uses_goes_with_an_edit(edit):
    assert "uselistorder" not in edit('erase(I) :- result(I, R), value_name(R, "%b").', given("use_list.ll"))


def test_a_token_cannot_be_led_through_new_blocks():
    with pytest.raises(mirlog.Error, match="no PHI can carry a token"):
        mirlog.Pipeline("structurize").run(mirlog.parse(given("convergence.ll")))


def test_an_implicit_vcc_is_only_its_low_half_in_wave32():
    body = """
        bb.0:
          liveins: $vcc, $vgpr0
          $vgpr0 = V_CNDMASK_B32_e32 0, $vgpr0, implicit killed $vcc_lo, implicit $exec
          S_ENDPGM 0, implicit $vcc_hi
    """
    module = mirlog.parse(function(body, fields=TRACKED), mcpu="gfx1200")
    assert "implicit killed $vcc," in mirlog.Pipeline("llc-readable").run(module).module.text()


def test_every_instruction_can_be_built_again_from_its_pattern():
    text = llvm.compile_to(given("debug_phi.ll"), "-stop-after=prologepilog")
    result = mirlog.Pipeline(EDITS.parents[1] / "support" / "rebuild.dl").run(mirlog.parse(text))
    assert "CFI_INSTRUCTION offset" in text
    assert result.firings.total() > text.count("debug-location") - text.count("DBG_")
    assert result.module.text() == text


def test_rebuilding_a_branch_keeps_the_order_of_a_phis_inputs_from_parallel_edges():
    text = """define i32 @f(i32 %x) {
entry:
  switch i32 %x, label %other [
    i32 0, label %join
    i32 1, label %join
  ]
other:
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ 1, %other ], [ 0, %entry ]
  ret i32 %r
}
"""
    result = mirlog.Pipeline(EDITS.parents[1] / "support" / "rebuild.dl").run(mirlog.parse(text))
    assert result.firings.total() == 2
    assert result.module.text() == text
