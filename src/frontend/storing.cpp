#include "frontend/storing.hpp"

#include <clang/Basic/TargetInfo.h>

using namespace clang;

namespace ebb::compiler {

bool can_store(const CompilerInstance& compiler) {
  const FrontendOptions& options = compiler.getFrontendOpts();
  const LangOptions& language = compiler.getLangOpts();
  return llvm::is_contained({frontend::EmitObj, frontend::EmitAssembly, frontend::EmitBC, frontend::EmitLLVM},
                            options.ProgramAction) &&
         options.Inputs.front().getKind().getFormat() == InputKind::Source &&
         compiler.getTarget().getTriple().isOSBinFormatELF() && !compiler.getTarget().getTriple().isNVPTX() &&
         !language.CUDA && !language.ObjC && !language.OpenCL && language.OMPTargetTriples.empty();
}

Store make_store(Program& program, std::vector<StoredFile::Companion> companions, const CompilerInstance& compiler,
                 const Arguments& arguments) {
  const CodeGenOptions& options = compiler.getCodeGenOpts();
  StoredFile file{.name = compiler.getFrontendOpts().Inputs.front().getFile().str(),
                  .settings = {options.OptimizationLevel, has_debug_info(compiler), arguments.explains,
                               arguments.traps_nan, arguments.seconds, arguments.printed},
                  .companions = std::move(companions)};
  for (const auto sanitizer : sanitizer_attributes(compiler))
    file.settings.sanitizers.push_back(llvm::Attribute::getNameFromAttrKind(sanitizer).str());
  return {program, std::move(file), options.PrepareForLTO || options.PrepareForThinLTO};
}

std::vector<llvm::Attribute::AttrKind> sanitizer_attributes(const CompilerInstance& compiler) {
  const SanitizerSet& sanitizers = compiler.getLangOpts().Sanitize;
  std::vector<llvm::Attribute::AttrKind> attributes;
  if (sanitizers.has(SanitizerKind::Address)) attributes.push_back(llvm::Attribute::SanitizeAddress);
  if (sanitizers.has(SanitizerKind::Memory)) attributes.push_back(llvm::Attribute::SanitizeMemory);
  if (sanitizers.has(SanitizerKind::Thread)) attributes.push_back(llvm::Attribute::SanitizeThread);
  return attributes;
}

bool has_debug_info(const CompilerInstance& compiler) {
  return compiler.getCodeGenOpts().getDebugInfo() > llvm::codegenoptions::LocTrackingOnly;
}

}  // namespace ebb::compiler
