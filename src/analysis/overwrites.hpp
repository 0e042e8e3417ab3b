// Decides whether a loaded value is still in memory when the reverse sweep wants it, and so need not go on the tape.
//
// The analysis lists every write by alias class (aliasing.hpp), with the root's instruction through which it is
// reached. A load *survives* if its object outlives both sweeps, no code outside the analysis is given that object to
// write, and no write that can follow the load may change its bytes. When in doubt the answer is "no", which only costs
// tape.
#pragma once

#include "analysis/aliasing.hpp"

namespace ebb::compiler {

/// The storage contract says what memory stays unchanged between the forward sweep and the reverse sweep.
enum class Contract : std::uint8_t {
  memory_survives,   ///< `gradient`: the reverse sweep follows at once.
  nothing_survives,  ///< `split`: the caller may change or free anything first.
};

inline Contract contract_of(const Request& request) {
  return request.mode == Mode::gradient ? Contract::memory_survives : Contract::nothing_survives;
}

/// A *root* is a function whose reverse sweep follows its forward sweep at once: the thunk, or a region with fused
/// sweeps. The *root sites* of an instruction are the root's calls through which it is reached. An instruction of the
/// root is its own root site.
class RootSites {
 public:
  RootSites(const Flow& flow, const llvm::Function& root);

  [[nodiscard]] llvm::SmallVector<const llvm::Instruction*, 1> of(const llvm::Instruction& instruction) const;

 private:
  const llvm::Function* root_;
  llvm::DenseMap<const llvm::Function*, llvm::SmallVector<const llvm::Instruction*, 1>> calls_;
};

/// Whether a store of an innermost loop is undone at the very start of each iteration's reverse. It runs in every
/// iteration then.
bool is_undone_first(const llvm::StoreInst& store, const llvm::Loop& loop, ControlFlow& flow);

class Overwrites {
 public:
  Overwrites(const Flow& flow, ControlFlow& root, Contract contract);

  /// Whether loading again gives the same value at the end of the call, or at the end of the current
  /// iteration of `scope`, which is a loop of the root.
  bool survives(const llvm::LoadInst& load, const llvm::Loop* scope);

  /// Whether the bytes that any instruction reads survive in that sense. A size of zero stands for the whole object.
  bool survives(const llvm::Instruction& load, const llvm::Value& address, std::int64_t size, const llvm::Loop* scope);

  /// Whether a call ends the life of some memory, and could as well do so after the reverse sweep. That also holds for
  /// the call that starts the life of such a variable, which could as well come first.
  [[nodiscard]] bool can_wait(const llvm::Instruction& end) const;

  /// Returns the stores that keep a load from surviving, if undoing them in the reverse sweep would let it survive.
  [[nodiscard]] std::optional<llvm::SmallVector<const llvm::StoreInst*>> stores_to_undo(
      const llvm::LoadInst& load) const;

  /// Whether code after a loop of the root may write what `reader` takes from `address`. Freeing it does not count.
  bool is_written_after(const llvm::Instruction& reader, const llvm::Value& address, const llvm::Loop& loop);

 private:
  struct Write : Span {
    const llvm::Instruction* root_site;
  };

  void record(const llvm::Instruction& instruction);
  [[nodiscard]] bool can_follow(const llvm::Instruction& root_site, const llvm::Instruction& load,
                                const llvm::Loop* scope) const;
  [[nodiscard]] bool has_barrier(const llvm::Loop& loop) const;
  [[nodiscard]] bool outlives_sweeps(const Object& variable) const;

  const Flow& flow_;
  ControlFlow& root_;
  RootSites root_sites_;
  Contract contract_;
  std::vector<std::vector<Write>> writes_;  ///< The writes, by alias class.
  Aliasing aliasing_;
};

}  // namespace ebb::compiler
