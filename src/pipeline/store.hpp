// Stores a file's Program in its object file, for the link step.
//
// A derivative that the link step makes must use the same static variables as the file's own code, and must see the
// same address for a function. So each such local symbol is *exposed*: it gets a hidden alias with a unique name.
#pragma once

#include "pipeline/differentiate.hpp"

namespace ebb::compiler {

class Store {
 public:
  /// The program must be as the frontend made it. `file` has the name, the settings and the companions.
  Store(Program& program, StoredFile file, bool is_for_lto);

  /// Takes the waiting requests from the outcome, and names their tables.
  void add_waiting(const Outcome& outcome);

  [[nodiscard]] llvm::ArrayRef<Waiting> waiting() const { return file_.waiting; }

  /// Adds the aliases and the section to the user's module. `counterpart` finds a symbol of the private module there.
  void write(llvm::Module& module, llvm::function_ref<llvm::GlobalValue*(llvm::StringRef)> counterpart) const;

 private:
  void list(const llvm::GlobalValue& symbol, const Program& program);

  StoredFile file_;
  std::string compressed_bitcode_;
  llvm::StringSet<> locals_;
  bool is_for_lto_;
};

}  // namespace ebb::compiler
