// Parses and verifies one module after another, without the cost of starting llc for each.
//
// A request on standard input is a line with a size, and then that many bytes of MIR or LLVM IR. The answer is what
// LLVM prints, and then a NUL with "0" if the module is valid, or else with "1". Bad MIR is a fatal error, which leaks
// what LLVM was working on, or it crashes or hangs LLVM. So a child process does the work, and is replaced from
// time to time.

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
#include <csetjmp>
#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

static constexpr int RequestsPerChild = 200;
static constexpr int SecondsPerRequest = 5;
enum Exit { Tired = 0, NoMoreInput = 42 };
static std::jmp_buf Rejected;

static void answer(bool IsValid) {
  errs() << '\0' << (IsValid ? "0\n" : "1\n");
  errs().flush();
}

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

// Nothing is read ahead, as the next child could not get at it.
static Exit serve(TargetMachine &Machine) {
  for (int Count = 0; Count < RequestsPerChild; ++Count) {
    size_t Size;
    alarm(0);
    if (scanf("%zu%*c", &Size) != 1)
      return NoMoreInput;
    std::string Text(Size, '\0');
    fread(Text.data(), 1, Size, stdin);
    alarm(SecondsPerRequest);
    if (setjmp(Rejected))
      answer(false);
    else
      answer(isValid(Text, Machine));
  }
  return Tired;
}

int main(int, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  install_fatal_error_handler([](void *, const char *Reason, bool) {
    errs() << "error: " << Reason << "\n";
    std::longjmp(Rejected, 1);
  });

  errs().SetBuffered();

  std::string Error;
  Triple Name(Arguments[1]);
  auto *Target = TargetRegistry::lookupTarget(Name, Error);
  auto *Machine = Target->createTargetMachine(Name, Arguments[2], "", TargetOptions(), std::nullopt);

  setvbuf(stdin, nullptr, _IONBF, 0);
  for (int Status = 0; !WIFEXITED(Status) || WEXITSTATUS(Status) != NoMoreInput;) {
    if (fork() == 0)
      _exit(serve(*Machine));
    wait(&Status);
    if (WIFSIGNALED(Status) || WEXITSTATUS(Status) == 1)
      answer(false);
  }
}
