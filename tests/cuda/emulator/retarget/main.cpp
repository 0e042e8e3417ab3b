// retarget DEVICE_IR OUTPUT: makes device code runnable on the emulator. OUTPUT is host IR if it ends in .ll, and
// otherwise an object file.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "retarget.hpp"

using namespace llvm;

namespace emulator {

std::string place_of(const Instruction& instruction) {
  std::string place;
  raw_string_ostream text(place);
  if (const DebugLoc& location = instruction.getDebugLoc()) {
    location.print(text);
    text << " in ";
  }
  text << demangle(instruction.getFunction()->getName());
  return place;
}

Constant* Places::add(const Instruction& instruction) {
  all_.push_back(place_of(instruction));
  return ConstantInt::get(Type::getInt32Ty(instruction.getContext()), all_.size() - 1);
}

void refuse(const Twine& problem) {
  errs() << "retarget: error: " << problem << "\n";
  std::exit(1);
}

CallInst* call_runtime(IRBuilderBase& builder, StringRef name, Type* result, ArrayRef<Value*> arguments) {
  SmallVector<Value*> generic;
  SmallVector<Type*> types;
  for (Value* argument : arguments) {
    const bool is_pointer = argument->getType()->isPointerTy();
    generic.push_back(is_pointer ? builder.CreateAddrSpaceCast(argument, builder.getPtrTy()) : argument);
    types.push_back(generic.back()->getType());
  }
  Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(("emulator_" + name).str(), FunctionType::get(result, types, false)), generic);
}

namespace {

/// It does not optimise, so every access happens where the device's IR has it.
std::unique_ptr<TargetMachine> host_machine() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  const Triple triple(sys::getProcessTriple());
  std::string problem;
  const Target* target = TargetRegistry::lookupTarget(triple, problem);
  if (!target) refuse(problem);
  TargetOptions options;
  options.TrapUnreachable = true;
  return std::unique_ptr<TargetMachine>(
      target->createTargetMachine(triple, "", "", options, Reloc::PIC_, std::nullopt, CodeGenOptLevel::None));
}

/// The address spaces stay, since the host's code generator takes them all for the same memory.
void retarget(Module& module, const TargetMachine& host) {
  if (!module.getTargetTriple().isNVPTX()) refuse("the input is not device code");
  Places places;
  for (Function* function : to_vector(make_pointer_range(module))) {
    if (function->isDeclaration()) continue;
    lower_lane_assembly(*function);
    lower_atomic_assembly(*function);
    lower_builtins(*function, places);
    instrument_accesses(*function, places);
  }
  StripDebugInfo(module);
  describe_program(module, places);
  for (Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    function.setCallingConv(function.getCallingConv() == CallingConv::PTX_Kernel ? CallingConv::ID{CallingConv::C}
                                                                                 : function.getCallingConv());
    // A large frame must not step over the guard page into another thread's stack.
    if (!function.isDeclaration()) function.addFnAttr("probe-stack", "inline-asm");
  }
  module.setTargetTriple(host.getTargetTriple());
  module.setDataLayout(host.createDataLayout());
}

void write(Module& module, TargetMachine& host, StringRef path) {
  std::error_code problem;
  raw_fd_ostream file(path, problem);
  if (problem) refuse("cannot write " + path + ": " + problem.message());
  if (path.ends_with(".ll")) return module.print(file, nullptr);
  legacy::PassManager passes;
  if (host.addPassesToEmitFile(passes, file, nullptr, CodeGenFileType::ObjectFile)) refuse("cannot emit an object");
  passes.run(module);
}

}  // namespace
}  // namespace emulator

int main(int count, char** arguments) {
  if (count != 3) emulator::refuse("usage: retarget DEVICE_IR OUTPUT");
  LLVMContext context;
  SMDiagnostic problem;
  const std::unique_ptr<Module> module = parseIRFile(arguments[1], problem, context);
  if (!module) {
    problem.print("retarget", errs());
    return 1;
  }
  if (verifyModule(*module, &errs())) emulator::refuse("the device's IR is not valid");
  const std::unique_ptr<TargetMachine> host = emulator::host_machine();
  emulator::retarget(*module, *host);
  if (verifyModule(*module, &errs())) emulator::refuse("the retargeted IR is not valid");
  emulator::write(*module, *host, arguments[2]);
}
