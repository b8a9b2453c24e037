// Prints what LLVM knows about a target's opcodes, registers and CPUs, one tab-separated record to a line.
// make_target_table.py builds and runs this program; ir/target.py describes the records.
//
//     dump_target TRIPLE

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

#include <map>
#include <set>

namespace llvm {
// The back end's own headers are not installed, but its static library has these.
struct SIInstrInfo {
  bool hasUnwantedEffectsWhenEXECEmpty(const MachineInstr &) const;
  bool isNeverCoissue(MachineInstr &) const;
  static bool isKillTerminator(unsigned);
};
} // namespace llvm

using namespace llvm;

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

  Probe(const Triple &Target, StringRef CPU) {
    std::string Error;
    StringRef Features = Target.isAArch64() ? "+sve,+sme2" : ""; // Their state registers are reserved only then.
    const llvm::Target *Backend = TargetRegistry::lookupTarget(Target, Error);
    Machine.reset(Backend->createTargetMachine(Target, CPU, Features, {}, std::nullopt));
    IR.setDataLayout(Machine->createDataLayout());
    auto *Type = FunctionType::get(Type::getVoidTy(Context), false);
    Functions = std::make_unique<MachineModuleInfo>(Machine.get());
    Function *F = Function::Create(Type, Function::ExternalLinkage, "f", IR);
    if (Target.isAMDGCN()) { // A small kernel may use every register, and sets none aside for a stack.
      F->setCallingConv(CallingConv::AMDGPU_KERNEL);
      F->addFnAttr("amdgpu-flat-work-group-size", "1,32");
    }
    MF = &Functions->getOrCreateMachineFunction(*F);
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

static const std::map<unsigned, const char *> GeneralFlags = {
    {MCID::Variadic, "variadic"},   {MCID::Pseudo, "pseudo"},
    {MCID::Meta, "meta"},           {MCID::Return, "return"},
    {MCID::Call, "call"},           {MCID::Barrier, "barrier"},
    {MCID::Branch, "branch"},       {MCID::IndirectBranch, "indirect_branch"},
    {MCID::Compare, "compare"},     {MCID::Terminator, "terminator"},
    {MCID::MayLoad, "may_load"},    {MCID::MoveImm, "move_immediate"},
    {MCID::MayStore, "may_store"},  {MCID::UnmodeledSideEffects, "side_effects"},
    {MCID::MoveReg, "move"},        {MCID::Commutable, "commutable"},
    {MCID::Convergent, "convergent"}};

static const std::map<unsigned, const char *> AMDGPUFlags = {
    {0, "salu"},   {1, "valu"},   {2, "sop1"},    {3, "sop2"},     {4, "sopc"},   {5, "sopk"},  {6, "sopp"},
    {7, "vop1"},   {8, "vop2"},   {9, "vopc"},    {10, "vop3"},    {12, "vop3p"}, {16, "trans"}, {17, "mubuf"},
    {18, "mtbuf"}, {19, "smrd"},  {20, "mimg"},   {21, "vimage"},  {22, "vsample"}, {23, "exp"}, {24, "flat"},
    {25, "ds"},    {26, "spill"}, {54, "mai"},    {55, "dot"},     {59, "wmma"},  {61, "never_uniform"}, {62, "gws"}};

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
  if (!AMDGPU)
    return;
  for (auto [Bit, Name] : AMDGPUFlags)
    Flag(Desc.TSFlags >> Bit & 1, Name);
  auto *SI = reinterpret_cast<const SIInstrInfo *>(P.Instrs);
  Flag(SI->hasUnwantedEffectsWhenEXECEmpty(MI), "unsafe_without_lanes");
  Flag(SI->isNeverCoissue(MI), "never_coissue");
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

static void printOpcodes(Probe &P, std::vector<std::unique_ptr<Probe>> &Models, bool AMDGPU) {
  for (unsigned Opcode = 0; Opcode < P.Instrs->getNumOpcodes(); ++Opcode) {
    MachineInstr &MI = P.build(Opcode);
    const MCInstrDesc &Desc = MI.getDesc();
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
    outs() << "\n";
    MI.eraseFromParent();
  }
  P.Instrs->insertUnconditionalBranch(*P.Block, P.Block, DebugLoc());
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
  for (const TargetRegisterClass *Class : TRI.regclasses())
    outs() << "class\t" << StringRef(TRI.getRegClassName(Class)).lower() << "\t" << bank(*Class, AMDGPU) << "\t"
           << TRI.getRegSizeInBits(*Class).getKnownMinValue() << "\n";
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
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
    outs() << "\n";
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
  Triple Target(Arguments[1]);
  bool AMDGPU = Target.isAMDGCN();
  Probe Main(Target, AMDGPU ? "gfx950" : ""); // Only there does isNeverCoissue give its full answer.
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
  std::vector<std::unique_ptr<Probe>> Models;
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
  printOpcodes(Main, Models, AMDGPU);
  printRegisters(Main, Reserved, AMDGPU);
}
