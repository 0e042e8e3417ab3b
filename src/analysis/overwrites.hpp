// Whether a loaded value is still in memory when the reverse sweep wants it.
#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// The storage contract: what stays as it is from the end of the primal until propagate.
enum class Contract : std::uint8_t {
  memory_survives,   ///< `gradient`: the reverse sweep follows at once.
  nothing_survives,  ///< `split`: the caller may change or free anything first.
};

/// The root's own instructions through which each instruction is reached. A root is a function whose reverse sweep
/// follows its primal at once: the thunk, or a joint region.
class Anchors {
 public:
  Anchors(const Flow& flow, const llvm::Function& root);

  [[nodiscard]] llvm::SmallVector<const llvm::Instruction*, 1> of(const llvm::Instruction& instruction) const;

 private:
  const llvm::Function* root_;
  llvm::DenseMap<const llvm::Function*, llvm::SmallVector<const llvm::Instruction*, 1>> calls_;
};

/// Whether a call runs code that the analysis does not see, and that may write any shared memory.
bool writes_unseen(const llvm::CallBase& call, const Flow& flow);

class Overwrites {
 public:
  /// `root` describes the root's control flow.
  Overwrites(const Flow& flow, ControlFlow& root, Contract contract);

  /// Whether loading again gives the same value at the end of the call, or at the end of the current
  /// iteration of `scope`, which is a loop of the root.
  bool survives(const llvm::LoadInst& load, const llvm::Loop* scope);

  /// Whether a call ends the life of some memory, and could as well do so after the reverse sweep.
  [[nodiscard]] bool can_wait(const llvm::Instruction& end) const;

  /// The stores that keep a load from surviving, if undoing them in the reverse sweep would let it.
  [[nodiscard]] std::optional<llvm::SmallVector<const llvm::StoreInst*>> stores_to_undo(
      const llvm::LoadInst& load) const;

  /// Whether code after a loop of the root may write what `reader` takes from `address`. Freeing it does not count.
  bool is_written_after(const llvm::Instruction& reader, const llvm::Value& address, const llvm::Loop& loop);

 private:
  struct Write {
    const llvm::Instruction* instruction;
    const llvm::Instruction* anchor;
    Offsets offsets;
    std::int64_t size;
    std::optional<ObjectId> object;
  };

  void record(const llvm::Instruction& instruction, const Anchors& anchors);
  [[nodiscard]] bool can_follow(const llvm::Instruction& anchor, const llvm::LoadInst& load,
                                const llvm::Loop* scope) const;
  [[nodiscard]] bool has_barrier(const llvm::Loop& loop) const;
  [[nodiscard]] bool outlives_sweeps(const Object& variable) const;
  [[nodiscard]] std::size_t bucket_of(ObjectId id) const;

  const Flow& flow_;
  ControlFlow& root_;
  Contract contract_;
  std::vector<std::vector<Write>> writes_;  ///< By object; the last holds those to any shared object.
  llvm::TargetLibraryInfoImpl library_table_;
  llvm::TargetLibraryInfo library_;
  llvm::TypeBasedAAResult types_;
  llvm::AAResults by_type_;
};

}  // namespace ebb::compiler
