// Gives a derivative its symbols, and records it for the link or for the table of exports.
#pragma once

#include "pipeline/transform.hpp"

namespace ebb::compiler {

class Publisher {
 public:
  explicit Publisher(Compilation& compilation) : library_(compilation.library), outcome_(compilation.outcome) {}

  void publish(const Derived& derived, const Activity& activity);

  /// If the request is not required, the refusal becomes an error at run time, since its function may never be called.
  void refuse(const Request& request, llvm::ArrayRef<Refusal> refusals);

  /// The rows of the table of exports.
  std::vector<Exported> exports;

 private:
  void name(llvm::Function* function, const Request& request, llvm::StringRef part) const;

  const Library& library_;
  Outcome& outcome_;
};

}  // namespace ebb::compiler
