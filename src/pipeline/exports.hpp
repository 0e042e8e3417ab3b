// Writes the table of a file's exported derivatives, in the format of ebb/detail/exports.hpp.
#pragma once

#include "core/program.hpp"

namespace ebb::compiler {

inline constexpr llvm::StringLiteral export_note_name = "ebb.note";

struct Exported {
  const Request* request;
  llvm::Function* entry = nullptr;  ///< Null if there is a problem.
  llvm::Function* propagate = nullptr;
  std::string problem;
  ArgumentSet written = 0;
  ArgumentSet dirty = 0;
  ArgumentSet paired = 0;
  bool writes_globals = false;
};

/// A detail::Export without its functions.
llvm::Constant* describe_facts(const Exported& exported, llvm::Module& module);

void write_exports(llvm::Module& module, llvm::ArrayRef<Exported> exports);

}  // namespace ebb::compiler
