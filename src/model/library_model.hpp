// What an extension knows about the calls of one library. Each member does nothing by default, and a call that no model
// describes is differentiated through its body or is opaque. CONTRIBUTING.md shows how to add a model.
#pragma once

#include "ir/refusal.hpp"
#include "model/callee.hpp"
#include "model/symbol.hpp"

namespace ebb::compiler {

class Activity;
class Library;

/// Why a function has no derivative, and what the user can do about it.
struct Advice {
  llvm::StringRef reason;
  llvm::StringRef remedy;
};

inline constexpr Advice advice_without_rule{
    "Ebb has no rule for it",
    "use plain arithmetic and <cmath>, or move it to a function marked EBB_CONSTANT if it needs no derivative"};

class LibraryModel {
 public:
  virtual ~LibraryModel() = default;

  /// Says what a call of the function does. The first model that answers decides.
  [[nodiscard]] virtual std::optional<Callee> describe(const Symbol&, const Library&) const { return std::nullopt; }

  /// Supplies the words of the error for an opaque function of the library that is given an active number.
  /// A function with advice counts as a library's, and so is taken not to read the errno of a maths function.
  [[nodiscard]] virtual std::optional<Advice> advise(const llvm::Function&) const { return std::nullopt; }

  /// Runs once, before any function is prepared.
  virtual void start(Program&, const Library&) {}

  /// Rewrites a call as instructions and calls that the stages know. Returns whether it has dealt with the call.
  virtual bool normalise(llvm::CallBase&, const Library&) const { return false; }

  /// Makes a rewrite that needs the analysis. Returns whether it made one, in which case the analysis starts again.
  [[nodiscard]] virtual bool rewrite(const Activity&, llvm::ArrayRef<Refusal>) const { return false; }

  /// Refuses the uses of the library that have no derivative.
  virtual void check(const Activity&, std::vector<Refusal>&) const {}
};

}  // namespace ebb::compiler
