// Allocates, reads, writes and copies shadow memory.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/activity.hpp"
#include "core/operations.hpp"
#include "forward/alias_scopes.hpp"

namespace ebb::compiler {

/// A tangent, or a shadow pointer and whether it is there at all.
struct Shadow {
  llvm::Value* value;
  llvm::Value* present = nullptr;
};

/// A pointer of the generated function, with all that is needed to find its shadow.
struct Address {
  llvm::Value* primal;
  Shadow shadow;
  const Targets& targets;
  Contention contention = Contention::none;
};

class ShadowMemory {
 public:
  ShadowMemory(const Activity& activity, llvm::IRBuilderBase& builder, llvm::Value& arena, AliasScopes& scopes)
      : activity_(activity), builder_(builder), arena_(arena), scopes_(scopes) {}

  llvm::Value* allocate_on_stack(llvm::AllocaInst& primal, bool outlives_function);
  llvm::Value* allocate_on_heap(llvm::Value* bytes);
  llvm::Value* allocate_on_device(llvm::CallBase& primal, bool is_per_block);
  void free(const Address& address);

  /// Frees the large stack shadows that forward mode put on the heap.
  void leave_function();

  llvm::Value* load(const Address& address, Slot slot);
  void store(const Address& address, Slot slot, llvm::Value* value);
  void add_atomically(const Address& address, Slot slot, llvm::Value* value);

  /// A fill has no source. The host cannot touch a shadow that `may_be_on_device`.
  void copy(const Address& target, const Address* source, llvm::Value* bytes, const CopyPlan& plan,
            bool may_be_on_device = false);

  /// A size or an offset in a shadow, from that in its primal.
  llvm::Value* stretched(llvm::Value* bytes);

  /// The one value that stands for a shadow in memory and in calls: null if it is not present.
  llvm::Value* packed(Shadow shadow);

 private:
  [[nodiscard]] const Request& request() const { return activity_.flow().request(); }
  [[nodiscard]] bool reverses() const { return request().mode != Mode::forward; }
  llvm::Value* locate(const Address& address, Slot slot, bool writes);
  void copy_by_pattern(const Address& target, const Address* source, llvm::Value* bytes, const CopyPlan& plan,
                       bool numbers, llvm::StringRef support);
  llvm::CallInst* call_support(llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments);

  const Activity& activity_;
  llvm::IRBuilderBase& builder_;
  llvm::Value& arena_;
  AliasScopes& scopes_;
  llvm::SmallVector<llvm::Value*> freed_on_return_;
};

}  // namespace ebb::compiler
