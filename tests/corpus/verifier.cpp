// Parses and verifies one module after another, without the cost of starting llc for each.
//
// A request on standard input is a line with a size, and then that many bytes of MIR or LLVM IR. The answer is what
// LLVM prints, and then a NUL with "0" if the module is valid, or else with "1". LLVM aborts on bad MIR, so each module
// is read in a child process.

#include "llvm/AsmParser/Parser.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <iostream>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

static bool isValid(const std::string &Text, TargetMachine &Machine) {
  LLVMContext Context;
  if (!StringRef(Text).starts_with("---")) {
    SMDiagnostic Error;
    auto Module = parseAssemblyString(Text, Error, Context);
    if (!Module)
      Error.print("", errs());
    return Module && !verifyModule(*Module, &errs());
  }
  auto Parser = createMIRParser(MemoryBuffer::getMemBuffer(Text), Context);
  auto Module = Parser->parseIRModule();
  MachineModuleInfo Functions(&Machine);
  return Module && !Parser->parseMachineFunctions(*Module, Functions);
}

int main(int, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  install_fatal_error_handler([](void *, const char *Reason, bool) {
    errs() << "error: " << Reason << "\n";
    _exit(1);
  });

  std::string Error;
  Triple Name(Arguments[1]);
  auto *Target = TargetRegistry::lookupTarget(Name, Error);
  auto *Machine = Target->createTargetMachine(Name, Arguments[2], "", TargetOptions(), std::nullopt);

  // The first module must be valid. It is read here, so that the children find its subtarget ready.
  bool IsFirst = true;
  for (size_t Size; std::cin >> Size && std::cin.ignore(); IsFirst = false) {
    std::string Text(Size, '\0');
    std::cin.read(Text.data(), Size);
    int Status = 0;
    if (IsFirst)
      Status = !isValid(Text, *Machine);
    else if (fork() == 0)
      _exit(!isValid(Text, *Machine));
    else
      wait(&Status);
    errs() << '\0' << (Status ? "1\n" : "0\n");
  }
}
