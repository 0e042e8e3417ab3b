// Finds the two arms of an exact test (exact_tests.hpp), and the numbers that each gives. The *short arm* runs when the
// tested numbers are equal, and the *general arm* runs otherwise. The two arms meet again at the *join*.
#pragma once

#include "analysis/flow.hpp"
#include "short_cuts/exact_tests.hpp"

namespace ebb::compiler {

/// A number that the general arm gives to a phi, a select, a store or an atomic sum.
struct ArmResult {
  llvm::Use* general;
  llvm::Value* short_value;  ///< Null if the short cut leaves that memory as it is, or copies `short_source` there.
  /// The short arm's store of `short_value` to the same place, if there is one.
  llvm::StoreInst* short_store = nullptr;
  const llvm::SCEV* short_source = nullptr;

  [[nodiscard]] llvm::Instruction& user() const { return *llvm::cast<llvm::Instruction>(general->getUser()); }
};

/// The arms of a branch or a select. For a select only `results` is filled in, and the select's own result is first.
struct Arms {
  llvm::BasicBlock* join = nullptr;
  llvm::SmallSetVector<llvm::BasicBlock*, 2> short_blocks;
  llvm::SmallVector<llvm::Instruction*, 2> short_writes;
  llvm::SmallSetVector<llvm::BasicBlock*, 8> general_blocks;
  llvm::SmallVector<ArmResult, 4> results;
  /// The addresses of the stores, and of the loads that see memory as it is at the test. A conversion to a
  /// number has its integer here, so that equal conversions in the two arms get one sample.
  llvm::DenseMap<const llvm::Value*, const llvm::SCEV*> addresses;
  /// Pairs a store with the value that its address holds at the test, where that is known.
  llvm::SmallVector<std::pair<const llvm::StoreInst*, const llvm::Value*>, 2> contents;
  /// The pointers through which the general arm reaches numbers without testing them for null. `given_arrays` are
  /// defined before the arm. `loaded_arrays` are loaded by the arm itself, outside its loops.
  llvm::SmallSetVector<llvm::Value*, 4> given_arrays;
  llvm::SmallSetVector<llvm::LoadInst*, 4> loaded_arrays;
  /// Cleared if the test may be all that keeps the general arm from reading past the end of a table.
  bool can_read = true;
  /// Set if the general arm can read, has no effect beyond `results`, and cannot fail or hang because the numbers are
  /// equal.
  bool can_run = true;
  /// Set if the short arm is a chain of blocks, and the general arm can make all its stores for it. Otherwise the
  /// results of a loop stand for one arbitrary iteration.
  bool is_plain = true;
};

/// Returns nothing if the arms do not meet again, or if they differ in anything other than floating-point numbers.
std::optional<Arms> find_arms(const ExactTest& test, ControlFlow& control, const Flow& flow);

/// Finds only the blocks of a branch's arms, and whether the short one is a chain.
std::optional<Arms> find_blocks_of_arms(const ExactTest& test, ControlFlow& control, const Flow& flow);

/// Whether two loads, stores, copies or fills may touch the same bytes. For a copy these are the bytes that it writes.
bool may_share_bytes(const llvm::Instruction& a, const llvm::Instruction& b, const Flow& flow);

}  // namespace ebb::compiler
