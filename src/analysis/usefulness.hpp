// Usefulness analysis: which values reach an output of the function.
//
// A value is *useful* if it is a number from which an output is computed, or bytes that become such a number. The
// outputs are the result, the numbers that are left in arguments, and all that goes to another derivative. What only
// decides a branch, an index or a line of text is not useful, so it needs no derivative and is never refused.
//
// The analysis goes backwards from the outputs with two worklists. A useful value makes its operands useful. A useful
// read places a *demand* on some bytes of an object, and the demand makes each write useful that may supply those
// bytes. The order of the read and the write is ignored, and a demand on one shared object reaches the writes of all of
// them. So the analysis may find too much useful, which can only cause a refusal.
#pragma once

#include "analysis/aliasing.hpp"

namespace ebb::compiler {

class Usefulness {
 public:
  explicit Usefulness(const Flow& flow);

  /// For a store or a copy, whether what it writes is useful.
  [[nodiscard]] bool is_useful(const llvm::Value& value) const { return useful_.contains(&value); }

  /// Whether the value is useful, or is an integer that is converted to a useful number.
  [[nodiscard]] bool is_converted(const llvm::Value& value) const {
    return is_useful(value) || converted_.contains(&value);
  }

  /// Returns what is read by the useful loads and copies, and by the calls that pass memory on to another derivative.
  [[nodiscard]] llvm::ArrayRef<Span> reads() const { return reads_; }

  /// Whether the numbers that the function leaves in the object are outputs.
  [[nodiscard]] bool is_output(ObjectId id) const;

 private:
  /// Bytes of one object that a useful read may take.
  struct Demand {
    Offsets offsets;
    std::int64_t size;
    bool is_number;  ///< The read has the type of a number.
  };

  void note(const llvm::Instruction& instruction);
  void add_roots(const llvm::Instruction& instruction);
  void mark(const llvm::Value& value, bool is_converted = false);
  void visit(const llvm::Value& value, bool is_converted);
  void visit_call(const llvm::CallBase& call, bool is_converted);
  void visit_opaque(const llvm::CallBase& call);
  void read(const llvm::Instruction& reader, const llvm::Value& address, std::int64_t size);
  void read_all(const llvm::Instruction& reader, const llvm::Value& pointers);
  void add_demand(ObjectId id, const Demand& demand);
  void supply(const Span& write, const Demand& demand, bool is_same_object);
  void use_shared();
  void use_hidden_state();

  const Flow& flow_;
  const Memory& memory_;
  Aliasing aliasing_;
  std::vector<std::vector<Span>> writes_;       ///< The writes, by object.
  std::vector<const llvm::CallBase*> keepers_;  ///< The opaque calls that may keep a number, or write it as text.
  std::vector<llvm::SmallVector<Demand, 2>> demands_;
  llvm::SmallVector<std::pair<const llvm::Value*, bool>> pending_values_;
  llvm::SmallVector<std::pair<ObjectId, Demand>> pending_demands_;
  llvm::DenseSet<const llvm::Value*> useful_;
  llvm::DenseSet<const llvm::Value*> converted_;
  llvm::DenseSet<const llvm::CallBase*> opened_;
  std::vector<Span> reads_;
  bool uses_shared_ = false;
  bool uses_hidden_state_ = false;
};

}  // namespace ebb::compiler
