// The link step's errors, which it words as Clang does.
#pragma once

#include <llvm/Support/Error.h>

#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Removes the unfinished files, and ends the process with a failure.
[[noreturn]] void stop(int status = 1);

[[noreturn]] void fail(const llvm::Twine& problem, const llvm::Twine& remedy = "");

template <class T>
T value_or_fail(llvm::Expected<T> result, const llvm::Twine& remedy = "") {
  if (!result) fail(toString(result.takeError()), remedy);
  return std::move(*result);
}

void report(llvm::ArrayRef<Refusal> refusals, const Program& program);

}  // namespace ebb::compiler
