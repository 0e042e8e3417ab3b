// Finds the two arms of an exact test (exact_tests.hpp), and the numbers that each gives. The *short arm* runs when the
// tested numbers are equal, and the *general arm* runs otherwise. The two arms meet again at the *join*.
#pragma once

#include "analysis/flow.hpp"
#include "short_cuts/exact_tests.hpp"

namespace ebb::compiler {

/// A number that the general arm gives to a phi, a select, a store or an atomic sum.
struct ArmResult {
  llvm::Use* general;
  llvm::Value* short_value;  ///< Null if the short cut leaves that memory as it is.
  /// The short arm's store of `short_value` to the same place, if there is one.
  llvm::StoreInst* short_store = nullptr;
};

/// The arms of a branch or a select. For a select only `results` is filled in, and the select's own result is first.
struct Arms {
  llvm::BasicBlock* join = nullptr;
  llvm::SmallVector<llvm::BasicBlock*, 2> short_blocks;  ///< The blocks form a chain, which may be empty.
  llvm::SmallSetVector<llvm::BasicBlock*, 8> general_blocks;
  llvm::SmallVector<ArmResult, 4> results;
  /// The addresses of the stores, and of the loads that see memory as it is at the test.
  llvm::DenseMap<const llvm::Value*, const llvm::SCEV*> addresses;
  /// Pairs a store with the value that its address holds at the test, where that is known.
  llvm::SmallVector<std::pair<const llvm::StoreInst*, const llvm::Value*>, 2> contents;
  /// The pointers through which the general arm reaches numbers without testing them for null. `given_arrays` are
  /// defined before the arm. `loaded_arrays` are loaded by the arm itself, outside its loops.
  llvm::SmallSetVector<llvm::Value*, 4> given_arrays;
  llvm::SmallSetVector<llvm::LoadInst*, 4> loaded_arrays;
  /// Set if the general arm has no effect beyond `results`, and cannot fail or hang because the numbers are equal.
  bool can_run = true;
};

/// Returns nothing if the arms do not meet again, or if they differ in anything other than floating-point numbers.
std::optional<Arms> find_arms(const ExactTest& test, ControlFlow& control, const Flow& flow);

}  // namespace ebb::compiler
