#include "linker/object_code.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "linker/errors.hpp"
#include "tune/passes.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

std::unique_ptr<TargetMachine> machine_for(const Module& module, unsigned level) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();
  std::string problem;
  const Target* target = TargetRegistry::lookupTarget(module.getTargetTriple(), problem);
  if (!target) fail(problem);
  TargetOptions options;
  options.UseInitArray = true;
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(module.getTargetTriple(), "", "", options,
                                                                    Reloc::PIC_, std::nullopt,
                                                                    *CodeGenOpt::getLevel(static_cast<int>(level))));
}

StringRef sanitizer_passes(Attribute::AttrKind sanitizer) {
  if (sanitizer == Attribute::SanitizeThread) return "tsan-module,function(tsan)";
  return sanitizer == Attribute::SanitizeAddress ? "asan" : "msan";
}

void optimise(Module& module, TargetMachine& machine, const StoredFile::Settings& settings) {
  PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = tuning.LoopVectorization = tuning.SLPVectorization =
      settings.level > 1;
  PassBuilder builder(&machine, tuning);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager cycles;
  ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  add_tuning(builder, [] { return true; });
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, "default<O" + std::to_string(settings.level) + ">,globaldce"));
  for (const std::string& name : settings.sanitizers) {
    const Attribute::AttrKind sanitizer = Attribute::getAttrKindFromName(name);
    for (Function& function : module)
      if (!function.isDeclaration()) function.addFnAttr(sanitizer);
    cantFail(builder.parsePassPipeline(passes, sanitizer_passes(sanitizer)));
  }
  passes.run(module, modules);
}

}  // namespace

std::string compile(Module& module, const StoredFile::Settings& settings) {
  if (verifyModule(module, &errs()))
    fail("Ebb's link step made invalid code", "this is a fault in Ebb; please report it");
  const std::unique_ptr<TargetMachine> machine = machine_for(module, settings.level);
  optimise(module, *machine, settings);
  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile);
  passes.run(module);
  return object.str().str();
}

}  // namespace ebb::compiler
