// Writes the table of a file's exported derivatives, in the format of ebb/abi/exports.hpp.
#pragma once

#include "ir/program.hpp"

namespace ebb::compiler {

inline constexpr llvm::StringLiteral export_note_name = "ebb.note";

/// One derivative, with what its callers must know of it.
struct Exported {
  const Request* request;
  llvm::Function* entry = nullptr;  ///< The derivative, or null if there is a problem.
  llvm::Function* propagate = nullptr;
  std::string problem;
  ArgumentSet written = 0;
  ArgumentSet dirty = 0;
  ArgumentSet paired = 0;
  bool writes_globals = false;
  bool is_for_replays = false;  ///< The mode is detail::replay_export.
};

/// Returns a constant detail::Export whose function pointers are null.
llvm::Constant* describe_facts(const Exported& exported, llvm::Module& module);

void write_exports(llvm::Module& module, llvm::ArrayRef<Exported> exports);

}  // namespace ebb::compiler
