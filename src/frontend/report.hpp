// Turns refusals into Clang's diagnostics. A refusal's places come from debug information, so each file, line and
// column is mapped back to a source location.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include "ir/refusal.hpp"

namespace ebb::compiler {

inline bool is_ebbs_header(llvm::StringRef path) {
  return path.contains("include/ebb/") || path.contains("include/clad/");
}

/// Reports each refusal once, at the innermost of its places that is in the user's own code.
void report(llvm::ArrayRef<Refusal> refusals, clang::CompilerInstance& compiler);

/// Refuses every request of a device's compilation, for a version of Clang under which Ebb does not support CUDA.
void refuse_cuda(const Program& program, clang::CompilerInstance& compiler);

/// Reports an error in the source, with its remedy as a note.
void report_error(const clang::ASTContext& context, clang::SourceLocation location, const std::string& problem,
                  const std::string& remedy);

}  // namespace ebb::compiler
