// Prints what LLVM knows about a target's opcodes, registers and CPUs, one tab-separated record to a line.
// making.py runs this program, and ir/target.py describes the records. It compiles with LLVM 19 and later.
//
//     dump_target TRIPLE

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

#include <map>
#include <set>

namespace llvm {
// The back end's own headers are not installed, but its static library has these. They are weak, as an LLVM may be
// built without AMDGPU.
struct SIInstrInfo {
  __attribute__((weak)) bool hasUnwantedEffectsWhenEXECEmpty(const MachineInstr &) const;
  __attribute__((weak)) bool isNeverCoissue(MachineInstr &) const;
  __attribute__((weak)) static bool isKillTerminator(unsigned);
  __attribute__((weak)) int pseudoToMCOpcode(int) const;
};
namespace AMDGPU {
__attribute__((weak)) int getVOPe32(uint16_t), getVOPe64(uint16_t), getCommuteRev(uint16_t), getCommuteOrig(uint16_t);
__attribute__((weak)) int getSOPKOp(uint16_t), getVCMPXOpFromVCMP(uint16_t);
__attribute__((weak)) uint8_t getOperandIdxName(uint16_t, int16_t);
} // namespace AMDGPU
namespace RISCV {
__attribute__((weak)) uint8_t getOperandIdxName(uint16_t, int16_t);
} // namespace RISCV
} // namespace llvm

using namespace llvm;

#if LLVM_VERSION_MAJOR < 20
using CodeGenMachine = LLVMTargetMachine;
#else
using CodeGenMachine = TargetMachine;
#endif

// The triple as the registry of targets takes it.
#if LLVM_VERSION_MAJOR < 21
static std::string forRegistry(const Triple &Target) { return Target.str(); }
#else
static const Triple &forRegistry(const Triple &Target) { return Target; }
#endif

// An empty function for one CPU, through which the code generator can be asked questions.
struct Probe {
  LLVMContext Context;
  Module IR{"probe", Context};
  std::unique_ptr<TargetMachine> Machine;
  std::unique_ptr<MachineModuleInfo> Functions;
  MachineFunction *MF;
  MachineBasicBlock *Block;
  const TargetInstrInfo *Instrs;
  const TargetRegisterInfo *Registers;
  TargetSchedModel Schedule;

  Probe(const Triple &Target, StringRef CPU, StringRef Features = "") {
    std::string Error;
    if (Target.isAArch64())
      Features = "+sve,+sme2"; // Their state registers are reserved only then.
    if (Target.isX86())
      Features = "+avx512f,+egpr"; // Without these, their registers count as reserved.
    const llvm::Target *Backend = TargetRegistry::lookupTarget(forRegistry(Target), Error);
    if (!Backend) {
      errs() << "it has no back end for this triple\n";
      exit(1);
    }
    Machine.reset(Backend->createTargetMachine(forRegistry(Target), CPU, Features, {}, std::nullopt));
    IR.setDataLayout(Machine->createDataLayout());
    auto *Type = FunctionType::get(Type::getVoidTy(Context), false);
    Functions = std::make_unique<MachineModuleInfo>(static_cast<CodeGenMachine *>(Machine.get()));
    Function *F = Function::Create(Type, Function::ExternalLinkage, "f", IR);
    if (Target.isAMDGCN()) { // A small kernel may use every register, and sets none aside for a stack.
      F->setCallingConv(CallingConv::AMDGPU_KERNEL);
      F->addFnAttr("amdgpu-flat-work-group-size", "1,32");
    }
    MF = &Functions->getOrCreateMachineFunction(*F);
    MF->getFrameInfo().setMaxCallFrameSize(0); // Until that is known, AArch64 reserves its frame pointer.
    MF->push_back(Block = MF->CreateMachineBasicBlock());
    Instrs = MF->getSubtarget().getInstrInfo();
    Registers = MF->getSubtarget().getRegisterInfo();
    Schedule.init(&MF->getSubtarget());
  }

  MachineInstr &build(unsigned Opcode) {
    MachineInstrBuilder Built = BuildMI(Block, DebugLoc(), Instrs->get(Opcode));
    if (Built->isInlineAsm())
      Built.addExternalSymbol("").addImm(0);
    return *Built;
  }

  std::string name(MCRegister Reg) const { return "$" + StringRef(Registers->getName(Reg)).lower(); }
};

// Many opcodes have the same operands, and many registers the same classes. Each such list is printed once, as a record
// whose name is a number. This gives the number.
static unsigned sharedRecord(const char *Kind, const std::string &Fields) {
  static std::map<std::string, std::map<std::string, unsigned>> Numbers;
  auto &OfKind = Numbers[Kind];
  auto [Entry, IsNew] = OfKind.emplace(Fields, OfKind.size());
  if (IsNew)
    outs() << Kind << "\t" << Entry->second << "\t" << Fields << "\n";
  return Entry->second;
}

static std::string className(const TargetRegisterInfo &TRI, const TargetRegisterClass *Class) {
  return StringRef(TRI.getRegClassName(Class)).lower();
}

// The libraries know the names and types of operands only as numbers, which hold for one release.
#if LLVM_VERSION_MAJOR == 22
static const std::vector<const char *> AMDGPUOperandNames = {
    "vdst", "src0", "vdata", "vaddr", "srsrc", "soffset", "offset", "cpol", "vdata_in", "swz", "saddr", "addr",
    "data0", "gds", "addr_in", "data1", "waitvdst", "waitvsrc", "attr", "attrchan", "offset0", "offset1", "vdst_in",
    "tgt", "src1", "src2", "src3", "vm", "compr", "en", "src0_modifiers", "clamp", "omod", "op_sel", "round", "dst",
    "callee", "mask", "fpdiff", "exec", "numvgprs", "fbexec", "fbcallee", "src", "idx", "val", "data", "orig_exec",
    "sdst", "simm16", "sdata", "sbase", "sdst_in", "imm", "format", "vaddr0", "vaddr1", "vaddr2", "vaddr3", "r128",
    "old", "dpp_ctrl", "row_mask", "bank_mask", "bound_ctrl", "src1_modifiers", "dst_sel", "dst_unused", "src0_sel",
    "src1_sel", "src2_modifiers", "bitop3", "byte_sel", "scale_sel", "op_sel_hi", "neg_lo", "neg_hi", "waitexp",
    "high", "cbsz", "blgp", "abid", "scale_src0", "scale_src1", "src0_out", "fi", "vdst1", "srcTiedDef",
    "index_key_16bit", "matrix_a_reuse", "matrix_b_reuse", "index_key_8bit", "index_key_32bit", "matrix_a_fmt",
    "matrix_b_fmt", "matrix_a_scale", "matrix_b_scale", "matrix_a_scale_fmt", "matrix_b_scale_fmt", "rsrc", "dmask",
    "dim", "a16", "tfe", "unorm", "lwe", "da", "vaddr4", "vaddr5", "vaddr6", "vaddr7", "vaddr8", "vaddr9", "vaddr10",
    "vaddr11", "ray_origin_out", "ray_dir_out", "ssamp", "d16", "samp", "dpp8", "vdstX", "vdstY", "src0X_modifiers",
    "src0X", "vsrc1X_modifiers", "vsrc1X", "src0Y_modifiers", "src0Y", "vsrc1Y_modifiers", "vsrc1Y", "vsrc2Y",
    "src2Y", "vsrc2Y_modifiers", "vsrc2X", "src2X", "immX", "vsrc2X_modifiers"};
static const std::vector<const char *> RISCVOperandNames = {"rd", "rs1", "rs2", "frm", "rs3"};
static const std::vector<const char *> AMDGPUOperandTypes = {
    "reg_imm_int32", "reg_imm_int64", "reg_imm_int16", "reg_imm_fp32", "reg_imm_fp64", "reg_imm_bf16", "reg_imm_fp16",
    "reg_imm_v2bf16", "reg_imm_v2fp16", "reg_imm_v2fp16_splat", "reg_imm_v2int16", "reg_imm_noinline_v2fp16",
    "reg_imm_v2int32", "reg_imm_v2fp32", "reg_inline_c_int16", "reg_inline_c_int32", "reg_inline_c_int64",
    "reg_inline_c_bf16", "reg_inline_c_fp16", "reg_inline_c_fp32", "reg_inline_c_fp64", "reg_inline_c_v2int16",
    "reg_inline_c_v2bf16", "reg_inline_c_v2fp16", "inline_split_barrier_int32", "kimm32", "kimm16", "kimm64",
    "reg_inline_ac_int32", "reg_inline_ac_fp32", "reg_inline_ac_fp64", "inline_c_av64_pseudo", "input_mods",
    "sdwa_vopc_dst"};
static const std::vector<const char *> RISCVOperandTypes = {
    "uimm1", "uimm2", "uimm2_lsb0", "uimm3", "uimm4", "uimm5", "uimm5_nonzero", "uimm5_gt3", "uimm5_plus1",
    "uimm5_ge6_plus1", "uimm5_lsb0", "uimm5_slist", "uimm6", "uimm6_lsb0", "uimm7", "uimm7_lsb00", "uimm7_lsb000",
    "uimm8_lsb00", "uimm8", "uimm8_lsb000", "uimm8_ge32", "uimm9_lsb000", "uimm9", "uimm10", "uimm10_lsb00_nonzero",
    "uimm11", "uimm12", "uimm14_lsb00", "uimm16", "uimm16_nonzero", "uimmlog2xlen", "uimmlog2xlen_nonzero", "uimm32",
    "uimm48", "uimm64", "three", "four", "imm5_zibi", "simm5", "simm5_nonzero", "simm5_plus1", "simm6", "simm6_nonzero",
    "simm8_unsigned", "simm10", "simm10_lsb0000_nonzero", "simm10_unsigned", "simm11", "simm12_lsb00000", "simm16",
    "simm16_nonzero", "simm20_li", "simm26", "clui_imm", "vtypei10", "vtypei11", "rvkrnum", "rvkrnum_0_7",
    "rvkrnum_1_10", "rvkrnum_2_14", "rlist", "rlist_s0", "stackadj", "frmarg", "rtzarg", "cond_code", "atomic_ordering",
    "vec_policy", "sew", "sew_mask", "vec_rm", "xsfmm_vtype", "xsfmm_twiden", "uimm20_lui", "uimm20_auipc", "simm12_lo",
    "bare_simm32", "avl", "vmask"};
static const std::vector<const char *> X86OperandTypes = {"rounding", "condition"};

static const char *operandName(const Triple &Target, unsigned Opcode, unsigned Index) {
  auto Name = [](auto &Names, unsigned Number) { return Number < Names.size() ? Names[Number] : ""; };
  if (Target.isAMDGCN())
    return Name(AMDGPUOperandNames, AMDGPU::getOperandIdxName(Opcode, Index));
  return Target.isRISCV() ? Name(RISCVOperandNames, RISCV::getOperandIdxName(Opcode, Index)) : "";
}

static const char *targetOperandType(const Triple &Target, unsigned Number) {
  if (Target.isRISCV())
    return RISCVOperandTypes[Number];
  return Target.isAMDGCN() ? AMDGPUOperandTypes[Number] : Target.isX86() ? X86OperandTypes[Number] : "target";
}
#else
static const char *operandName(const Triple &, unsigned, unsigned) { return ""; }
static const char *targetOperandType(const Triple &, unsigned) { return "target"; }
#endif

#if LLVM_VERSION_MAJOR >= 22
static int operandClass(Probe &P, const MCOperandInfo &Operand) { return P.Instrs->getOpRegClassID(Operand); }
#else
static int operandClass(Probe &, const MCOperandInfo &Operand) {
  return Operand.isLookupPtrRegClass() ? -1 : Operand.RegClass;
}
#endif

static std::string operandType(const Triple &Target, const MCOperandInfo &Operand) {
  static const char *Common[] = {"unknown", "immediate", "register", "memory", "pcrel"};
  if (Operand.OperandType >= MCOI::OPERAND_FIRST_TARGET)
    return targetOperandType(Target, Operand.OperandType - MCOI::OPERAND_FIRST_TARGET);
  if (Operand.isGenericType())
    return "type" + utostr(Operand.getGenericTypeIndex());
  return Operand.isGenericImm() ? "immediate" : Common[Operand.OperandType];
}

using Probes = std::vector<std::unique_ptr<Probe>>;

// Each operand as NAME:TYPE:CLASSES:TIE:EARLY_CLOBBER. It has a class for each hardware mode, or one for all.
static std::string describeOperands(const Triple &Target, Probes &Modes, const MCInstrDesc &Desc) {
  std::string Text;
  for (auto [Index, Operand] : enumerate(Desc.operands())) {
    std::vector<std::string> Classes;
    for (auto &Mode : Modes) {
      int Class = operandClass(*Mode, Operand);
      Classes.push_back(Class < 0 ? "" : className(*Mode->Registers, Mode->Registers->getRegClass(Class)));
    }
    int Tie = Desc.getOperandConstraint(Index, MCOI::TIED_TO);
    bool IsEarlyClobber = Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) != -1;
    Text += join_items(":", operandName(Target, Desc.getOpcode(), Index), operandType(Target, Operand),
                       all_equal(Classes) ? Classes[0] : join(Classes, "|"), Tie < 0 ? "" : itostr(Tie),
                       IsEarlyClobber ? "1 " : " ");
  }
  return Text;
}

// The other opcodes that do the same as one of AMDGPU's, each after the name of its form.
static std::string describeForms(Probe &P, unsigned Opcode) {
  static const std::pair<const char *, int (*)(uint16_t)> Maps[] = {
      {"e32", AMDGPU::getVOPe32},           {"e64", AMDGPU::getVOPe64},           {"sopk", AMDGPU::getSOPKOp},
      {"commuted", AMDGPU::getCommuteRev},  {"commuted", AMDGPU::getCommuteOrig}, {"cmpx", AMDGPU::getVCMPXOpFromVCMP}};
  std::string Text;
  for (auto [Form, Map] : Maps)
    if (int Other = Map ? Map(Opcode) : -1; Other >= 0 && Other != UINT16_MAX)
      Text += join_items("", Form, ":", P.Instrs->getName(Other), " ");
  return Text;
}

// Tells whether an AMD GPU has an instruction that its generation can encode. The libraries keep no list of what an
// opcode requires, but the disassembler applies it.
struct RoundTrip {
  Probe &P;
  MCContext Context;
  std::unique_ptr<MCCodeEmitter> Emitter;
  std::unique_ptr<MCDisassembler> Disassembler;
  std::unique_ptr<MCInstPrinter> Printer;

  RoundTrip(const Triple &Target, Probe &P)
      : P(P), Context(Target, P.Machine->getMCAsmInfo(), P.Registers, &P.MF->getSubtarget()) {
    const llvm::Target &Backend = P.Machine->getTarget();
    Emitter.reset(Backend.createMCCodeEmitter(*P.Machine->getMCInstrInfo(), Context));
    Printer.reset(Backend.createMCInstPrinter(Target, 0, *P.Machine->getMCAsmInfo(), *P.Instrs, *P.Registers));
    if (P.MF->getSubtarget().checkFeatures("+gfx8-insts")) // There is none for older ones.
      Disassembler.reset(Backend.createMCDisassembler(P.MF->getSubtarget(), Context));
  }

  StringRef mnemonic(const MCInst &Inst) {
#if LLVM_VERSION_MAJOR >= 20
    return Printer->getMnemonic(Inst).first;
#else
    return Printer->getMnemonic(&Inst).first;
#endif
  }

  bool survives(unsigned Opcode) {
    MCInst Inst, Decoded;
    Inst.setOpcode(Opcode);
    for (const MCOperandInfo &Operand : P.Instrs->get(Opcode).operands()) {
      int Class = operandClass(P, Operand);
      Inst.addOperand(Class < 0 ? MCOperand::createImm(0)
                                : MCOperand::createReg(P.Registers->getRegClass(Class)->getRegister(0)));
    }
    SmallString<32> Bytes;
    SmallVector<MCFixup> Fixups;
    Emitter->encodeInstruction(Inst, Bytes, Fixups, P.MF->getSubtarget());
    uint64_t Size;
    return Disassembler->getInstruction(Decoded, Size, arrayRefFromStringRef(Bytes), 0, nulls()) &&
           mnemonic(Decoded) == mnemonic(Inst);
  }
};

// For each of AMDGPU's opcodes, the CPUs that lack it. A failed round trip counts only where another CPU's succeeds.
static std::vector<std::string> findLackingCPUs(const Triple &Target, Probe &Main) {
  unsigned Count = Main.Instrs->getNumOpcodes();
  struct Failure {
    unsigned Opcode;
    int Encoded;
    StringRef CPU;
  };
  std::vector<Failure> Failures;
  BitVector Survived(Count);
  for (const SubtargetSubTypeKV &CPU : Main.MF->getSubtarget().getAllProcessorDescriptions()) {
    if (StringRef(CPU.Key).starts_with("generic"))
      continue;
    Probe P(Target, CPU.Key);
    RoundTrip Trip(Target, P);
    for (unsigned Opcode = 0; Opcode < Count; ++Opcode) {
      int Encoded = reinterpret_cast<const SIInstrInfo *>(P.Instrs)->pseudoToMCOpcode(Opcode);
      if (Encoded >= 0 && (unsigned(Encoded) == Opcode || !Trip.Disassembler))
        continue;
      if (Encoded >= 0 && Trip.survives(Encoded))
        Survived.set(Encoded);
      else
        Failures.push_back({Opcode, Encoded, CPU.Key});
    }
  }
  std::vector<std::string> Lacking(Count);
  for (auto [Opcode, Encoded, CPU] : Failures)
    if (Encoded < 0 || Survived[Encoded])
      Lacking[Opcode] += CPU.str() + " ";
  return Lacking;
}

static const std::map<unsigned, const char *> GeneralFlags = {
    {MCID::Variadic, "variadic"},   {MCID::Pseudo, "pseudo"},
    {MCID::Meta, "meta"},           {MCID::Return, "return"},
    {MCID::Call, "call"},           {MCID::Barrier, "barrier"},
    {MCID::Branch, "branch"},       {MCID::IndirectBranch, "indirect_branch"},
    {MCID::Compare, "compare"},     {MCID::Terminator, "terminator"},
    {MCID::MayLoad, "may_load"},    {MCID::MoveImm, "move_immediate"},
    {MCID::MayStore, "may_store"},  {MCID::UnmodeledSideEffects, "side_effects"},
    {MCID::MoveReg, "move"},        {MCID::Commutable, "commutable"},
    {MCID::Convergent, "convergent"}, {MCID::MayRaiseFPException, "may_raise_fp_exception"},
    {MCID::PreISelOpcode, "generic"}, {MCID::Rematerializable, "rematerializable"}};

static const std::map<unsigned, const char *> AMDGPUFlags = {
    {0, "salu"},   {1, "valu"},   {2, "sop1"},    {3, "sop2"},     {4, "sopc"},   {5, "sopk"},  {6, "sopp"},
    {7, "vop1"},   {8, "vop2"},   {9, "vopc"},    {10, "vop3"},    {12, "vop3p"}, {16, "trans"}, {17, "mubuf"},
    {18, "mtbuf"}, {19, "smrd"},  {20, "mimg"},   {21, "vimage"},  {22, "vsample"}, {23, "exp"}, {24, "flat"},
    {25, "ds"},    {26, "spill"}, {54, "mai"},    {55, "dot"},     {59, "wmma"},  {61, "never_uniform"}, {62, "gws"},
    {13, "vintrp"}, {14, "sdwa"}, {15, "dpp"},    {28, "ldsdir"},  {29, "vinterp"}, {32, "vm_cnt"}, {33, "exp_cnt"},
    {34, "lgkm_cnt"}, {40, "fixed_size"}, {51, "flat_global"}, {56, "flat_scratch"}, {57, "atomic_no_return"},
    {58, "atomic_return"}};

static const bool HasNeverCoissue = &SIInstrInfo::isNeverCoissue != nullptr;

static void printProperties(Probe &P, MachineInstr &MI, bool AMDGPU) {
  const MCInstrDesc &Desc = MI.getDesc();
  auto Flag = [](bool Holds, const char *Name) { outs() << (Holds ? Name : "") << (Holds ? " " : ""); };
  for (auto [Bit, Name] : GeneralFlags)
    Flag(Desc.getFlags() >> Bit & 1, Name);
  Flag(Desc.isConditionalBranch(), "conditional_branch");
  Flag(Desc.isUnconditionalBranch(), "unconditional_branch");
  Flag(MI.isPHI(), "phi");
  Flag(MI.isPosition(), "label");
  Flag(MI.isDebugInstr(), "debug");
  Flag(MI.isInlineAsm(), "inline_asm");
  if (!AMDGPU)
    return;
  for (auto [Bit, Name] : AMDGPUFlags)
    Flag(Desc.TSFlags >> Bit & 1, Name);
  auto *SI = reinterpret_cast<const SIInstrInfo *>(P.Instrs);
  Flag(SI->hasUnwantedEffectsWhenEXECEmpty(MI), "unsafe_without_lanes");
  Flag(HasNeverCoissue && SI->isNeverCoissue(MI), "never_coissue");
  Flag(SIInstrInfo::isKillTerminator(MI.getOpcode()), "kill");
}

// The latency and the cycles that the first resource is busy, or "?" where they depend on the operands.
static void printTiming(Probe &P, unsigned Opcode) {
  MachineInstr &MI = P.build(Opcode);
  const MCSchedClassDesc *Class = P.Schedule.getMCSchedModel()->getSchedClassDesc(MI.getDesc().getSchedClass());
  if (Class->isVariant() || MI.isBundle()) {
    outs() << "? ";
  } else {
    bool Busy = Class->isValid() && Class->NumWriteProcResEntries;
    outs() << P.Schedule.computeInstrLatency(&MI) << ":"
           << (Busy ? P.Schedule.getWriteProcResBegin(Class)->ReleaseAtCycle : 0) << " ";
  }
  MI.eraseFromParent();
}

static void printOpcodes(const Triple &Target, Probe &P, Probes &Models, Probes &Modes) {
  bool AMDGPU = Target.isAMDGCN();
  std::vector<std::string> Lacking = AMDGPU ? findLackingCPUs(Target, P) : std::vector<std::string>();
  for (unsigned Opcode = 0; Opcode < P.Instrs->getNumOpcodes(); ++Opcode) {
    MachineInstr &MI = P.build(Opcode);
    const MCInstrDesc &Desc = MI.getDesc();
    unsigned Operands = sharedRecord("operands", describeOperands(Target, Modes, Desc));
    unsigned CPUs = sharedRecord("lacking", AMDGPU ? Lacking[Opcode] : "");
    outs() << "opcode\t" << P.Instrs->getName(Opcode) << "\t" << Desc.getNumDefs() << "\t" << Desc.getNumOperands();
    outs() << "\t";
    printProperties(P, MI, AMDGPU);
    for (ArrayRef<MCPhysReg> Implicit : {Desc.implicit_defs(), Desc.implicit_uses()}) {
      outs() << "\t";
      for (MCPhysReg Reg : Implicit)
        outs() << P.name(Reg) << " ";
    }
    outs() << "\t";
    for (auto &Model : Models)
      printTiming(*Model, Opcode);
    outs() << "\t" << Operands << "\t" << CPUs << "\t" << Desc.getSize() << "\t";
    outs() << (AMDGPU ? describeForms(P, Opcode) : "");
    outs() << "\n";
    MI.eraseFromParent();
  }
  P.Instrs->insertUnconditionalBranch(*P.Block, P.Block, DebugLoc());
  if (!P.Block->empty())
    outs() << "jump\t" << P.Instrs->getName(P.Block->back().getOpcode()) << "\n";
}

static const char *bank(const TargetRegisterClass &Class, bool AMDGPU) {
  static const char *Banks[] = {"", "vgpr", "agpr", "av", "sgpr", "", "", ""};
  return AMDGPU ? Banks[Class.TSFlags >> 2 & 7] : "";
}

// Only AMDGPU names a base class for each register. An x86 vector register is also in the classes of scalars.
static const TargetRegisterClass *widestClass(const TargetRegisterInfo &TRI, MCRegister Reg) {
  const TargetRegisterClass *Widest = nullptr;
  auto Bits = [&](const TargetRegisterClass *Class) { return TRI.getRegSizeInBits(*Class).getKnownMinValue(); };
  for (const TargetRegisterClass *Class : TRI.regclasses())
    if (Class->contains(Reg) && (!Widest || Bits(Class) > Bits(Widest)))
      Widest = Class;
  return Widest;
}

static void printRegisters(Probe &P, const BitVector &Reserved, bool AMDGPU) {
  const TargetRegisterInfo &TRI = *P.Registers;
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    outs() << "class\t" << className(TRI, Class) << "\t" << bank(*Class, AMDGPU) << "\t"
           << TRI.getRegSizeInBits(*Class).getKnownMinValue() << "\n";
    outs() << "subclasses\t" << className(TRI, Class) << "\t";
    for (const TargetRegisterClass *Other : TRI.regclasses())
      if (Class->hasSubClassEq(Other))
        outs() << className(TRI, Other) << " ";
    outs() << "\n";
  }
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    outs() << "index\t" << TRI.getSubRegIndexName(Index) << "\t" << int16_t(TRI.getSubRegIdxOffset(Index)) << "\t"
           << int16_t(TRI.getSubRegIdxSize(Index)) << "\t"
           << utohexstr(TRI.getSubRegIndexLaneMask(Index).getAsInteger()) << "\n";
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
    std::string Containing;
    for (const TargetRegisterClass *Class : TRI.regclasses())
      if (Class->contains(Reg))
        Containing += className(TRI, Class) + " ";
    unsigned Classes = sharedRecord("classes", Containing);
    const TargetRegisterClass *Class = AMDGPU ? TRI.getPhysRegBaseClass(Reg) : widestClass(TRI, Reg);
    outs() << "register\t" << P.name(Reg) << "\t" << (Class ? bank(*Class, AMDGPU) : "") << "\t"
           << (Class ? TRI.getRegSizeInBits(*Class).getKnownMinValue() : 0) << "\t" << Reserved[Reg] << "\t";
    for (MCRegUnitMaskIterator Unit(Reg, &TRI); Unit.isValid(); ++Unit)
      outs() << unsigned((*Unit).first) << ":" << utohexstr((*Unit).second.getAsInteger()) << " ";
    outs() << "\t";
    std::set<unsigned> Indirect;
    for (MCPhysReg Part : TRI.subregs(Reg))
      for (MCPhysReg Inner : TRI.subregs(Part))
        Indirect.insert(Inner);
    for (MCSubRegIndexIterator Part(Reg, &TRI); Part.isValid(); ++Part)
      if (!Indirect.count(Part.getSubReg()))
        outs() << TRI.getSubRegIndexName(Part.getSubRegIndex()) << ":" << P.name(Part.getSubReg()) << " ";
    outs() << "\t" << Classes << "\t" << TRI.isConstantPhysReg(Reg) << "\n";
  }
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks())) {
    std::set<unsigned> Preserved;
    for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
      if (!MachineOperand::clobbersPhysReg(Mask, Reg))
        for (MCRegUnit Unit : TRI.regunits(Reg))
          Preserved.insert(unsigned(Unit));
    outs() << "mask\t" << StringRef(Name).lower() << "\t";
    for (unsigned Unit : Preserved)
      outs() << Unit << " ";
    outs() << "\t";
    // The upper half of an x86 vector register has no unit, so units cannot say that it alone is lost.
    for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
      if (MachineOperand::clobbersPhysReg(Mask, Reg) &&
          all_of(TRI.regunits(Reg), [&](MCRegUnit Unit) { return Preserved.count(unsigned(Unit)); }))
        outs() << P.name(Reg) << " ";
    outs() << "\n";
  }
}

// A CPU's name and its aliases. Only AArch64 keeps those apart from its list of processors.
static std::set<StringRef> namesOf(StringRef CPU, const Triple &Target) {
  std::set<StringRef> Names = {CPU};
  if (!Target.isAArch64())
    return Names;
  SmallVector<StringRef> Candidates = {"apple-latest"}; // llc takes this one, but the list below hides it.
  AArch64::fillValidCPUArchList(Candidates);
  for (StringRef Name : Candidates)
    if (AArch64::resolveCPUAlias(Name) == CPU)
      Names.insert(Name);
  return Names;
}

int main(int, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllDisassemblers();
  Triple Target(Arguments[1]);
  bool AMDGPU = Target.isAMDGCN();
  // Only on gfx950 does isNeverCoissue give its full answer. LLVM 19 has neither.
  Probe Main(Target, !AMDGPU ? "" : LLVM_VERSION_MAJOR < 20 ? "gfx942" : "gfx950");
  const TargetSubtargetInfo &Subtarget = Main.MF->getSubtarget();

  auto PrintFeatures = [&](const FeatureBitset &Bits) {
    for (const SubtargetFeatureKV &Feature : Subtarget.getAllProcessorFeatures())
      if (Bits[Feature.Value])
        outs() << Feature.Key << " ";
    outs() << "\n";
  };
  for (const SubtargetFeatureKV &Feature : Subtarget.getAllProcessorFeatures()) {
    outs() << "feature\t" << Feature.Key << "\t";
    PrintFeatures(Feature.Implies.getAsBitset());
  }

  // Latencies are kept for AMDGPU only, once for each scheduling model. A register counts as reserved if it is on
  // every CPU that has such a model.
  Probes Models;
  std::map<const MCSchedModel *, int> ModelNumbers;
  BitVector Reserved = Main.Registers->getReservedRegs(*Main.MF);
  for (const SubtargetSubTypeKV &CPU : Subtarget.getAllProcessorDescriptions()) {
    bool Timed = AMDGPU && CPU.SchedModel->hasInstrSchedModel();
    if (Timed && ModelNumbers.emplace(CPU.SchedModel, Models.size()).second) {
      Probe &Model = *Models.emplace_back(std::make_unique<Probe>(Target, CPU.Key));
      Reserved &= Model.Registers->getReservedRegs(*Model.MF);
    }
    for (StringRef Name : namesOf(CPU.Key, Target)) {
      outs() << "cpu\t" << Name << "\t" << (Timed ? ModelNumbers[CPU.SchedModel] : -1) << "\t";
      PrintFeatures(CPU.Implies.getAsBitset());
    }
  }

  // On AMDGPU the class of an operand may depend on the hardware mode, which the CPU and the wave size select.
  Probes Modes;
  std::map<unsigned, unsigned> ModeNumbers;
  if (!AMDGPU)
    Modes.push_back(std::make_unique<Probe>(Target, ""));
  for (const SubtargetSubTypeKV &CPU : Subtarget.getAllProcessorDescriptions().take_front(AMDGPU ? SIZE_MAX : 0)) {
    outs() << "modes\t" << CPU.Key;
    for (StringRef Wave : {"+wavefrontsize32,-wavefrontsize64", "-wavefrontsize32,+wavefrontsize64"}) {
      bool HasChoice = StringRef(CPU.Key).starts_with("gfx1");
      auto Mode = std::make_unique<Probe>(Target, CPU.Key, HasChoice ? Wave : "");
      auto [Entry, IsNew] = ModeNumbers.emplace(Mode->MF->getSubtarget().getHwMode(), Modes.size());
      if (IsNew)
        Modes.push_back(std::move(Mode));
      outs() << "\t" << Entry->second;
    }
    outs() << "\n";
  }
  printOpcodes(Target, Main, Models, Modes);
  printRegisters(Main, Reserved, AMDGPU);
}
