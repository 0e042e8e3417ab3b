// Reads the arguments of a call such as `__enzyme_autodiff(f, enzyme_const, n, x, dx)`.
//
// After the function come its arguments. Each has an *activity*, which a marker may state and which otherwise follows
// from the parameter's type. A duplicated argument is followed by its shadow.
#pragma once

#include <clang/AST/Expr.h>

#include <optional>

namespace ebb::compiler {

struct EnzymeCall {
  /// `augment` and `reverse` are the halves of `autodiff`, and `size` asks for the bytes that pass between them.
  enum class Job : std::uint8_t { autodiff, forward, augment, reverse, size };
  enum class Activity : std::uint8_t { constant, duplicated, returned };

  /// Positions count the `operands`.
  struct Argument {
    clang::QualType parameter;
    Activity activity;
    unsigned primal;
    unsigned shadow;
  };

  Job job;
  clang::CallExpr* call;
  clang::FunctionDecl* target;
  /// The call's arguments, without the function and the markers.
  std::vector<clang::Expr*> operands;
  std::vector<Argument> arguments;
  std::optional<unsigned> seed;
  std::optional<unsigned> tape;
  bool is_tape_in_buffer = false;  ///< The `tape` operand is the address of the program's room for it.
  bool keeps_tape = false;
  bool returns_value = false;
  bool has_active_result = false;
  bool has_runtime_activity = false;  ///< A shadow that equals its argument marks that argument as constant.
};

/// Returns the job of one of Enzyme's functions, whose names may go on in any way.
std::optional<EnzymeCall::Job> enzyme_job(llvm::StringRef name);

/// Returns the function to which an expression certainly points, or null.
clang::FunctionDecl* constant_function(const clang::Expr& pointer, const clang::ASTContext& context);

/// Returns nothing after reporting an error.
std::optional<EnzymeCall> read_enzyme_call(clang::CallExpr& call, EnzymeCall::Job job, clang::ASTContext& context);

}  // namespace ebb::compiler
