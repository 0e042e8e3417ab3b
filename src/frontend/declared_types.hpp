// Checks that a declared derivative or rule has the parameters that its function calls for.
#pragma once

#include <clang/AST/Decl.h>

namespace ebb::compiler {

/// A declaration with one of the macros of <ebb/ebb.h>. Its parameters start with those of its target.
struct Declaration {
  /// `primal` is the first half of a void function's split mode, and returns a detail::HeldRecording.
  enum class Job : std::uint8_t { gradient, jvp, primal, jvp_rule, pullback_rule, extents };

  const clang::FunctionDecl& function;
  const clang::FunctionDecl& target;
  Job job;
  std::uint64_t named;  ///< One bit for each argument whose derivative is wanted.

  [[nodiscard]] bool is_forward() const { return job == Job::jvp || job == Job::jvp_rule; }
  [[nodiscard]] bool is_request() const { return job == Job::gradient || job == Job::jvp || job == Job::primal; }
  [[nodiscard]] unsigned count() const { return target.getNumParams(); }
  [[nodiscard]] bool has_result() const { return !target.getReturnType()->isVoidType(); }
};

/// Reports an error, which shows the right declaration, unless this one fits.
bool check_types(const Declaration& declared);

}  // namespace ebb::compiler
