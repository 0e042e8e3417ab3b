// Emits the code that allocates, reads, writes and copies shadow memory. A shadow has the layout of its primal memory,
// and holds a tangent in place of each active number and a shadow pointer in place of each pointer. If tangents have a
// width above one, the shadow is *stretched*: every size and offset is multiplied by that width.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/activity.hpp"
#include "forward/alias_scopes.hpp"
#include "ir/operations.hpp"

namespace ebb::compiler {

/// A tangent, or a shadow pointer with a run-time flag that says whether the pointer has a shadow.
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

/// Returns a constant detail::CopyPattern that lists the plan's numbers, or a null pointer if it has none.
llvm::Constant* pattern_of_numbers(llvm::Module& module, const CopyPlan& plan, const Request& request);

class ShadowMemory {
 public:
  ShadowMemory(const Activity& activity, llvm::IRBuilderBase& builder, llvm::Value& arena, AliasScopes& scopes)
      : activity_(activity), builder_(builder), arena_(arena), scopes_(scopes) {}

  llvm::Value* allocate_on_stack(llvm::AllocaInst& primal, ObjectId id, bool outlives_function);
  llvm::Value* allocate_on_heap(llvm::Value* bytes);

  /// Whether the object is a temporary whose shadow may pass from one block to the next in reverse mode.
  [[nodiscard]] bool can_reuse_shadow(ObjectId id) const;
  llvm::CallInst* allocate_reusable(const Address& block, llvm::Value* bytes);

  llvm::Value* allocate_on_device(llvm::CallBase& primal, bool is_per_block);
  void free(const Address& address, const llvm::Function& original);

  /// Frees the large stack shadows that forward mode put on the heap.
  void leave_function();

  llvm::Value* load(const Address& address, Slot slot);
  void store(const Address& address, Slot slot, llvm::Value* value);
  void add_atomically(const Address& address, Slot slot, llvm::Value* value);

  /// Repeats a copy on the shadows, or a fill if `source` is null. The host must not access a shadow that
  /// `may_be_on_device`, so such a copy always goes through the runtime.
  void copy(const Address& target, const Address* source, llvm::Value* bytes, const CopyPlan& plan,
            bool may_be_on_device = false);

  /// Converts a size or an offset in primal memory to the one in its shadow.
  llvm::Value* stretched(llvm::Value* bytes);

  /// Returns the single value that represents a shadow in memory and in calls, which is null if the shadow is absent.
  llvm::Value* packed(Shadow shadow);

 private:
  llvm::Value* allocate_skewed(llvm::AllocaInst& primal, std::int64_t skew, bool outlives_function);
  llvm::Value* allocate_variable_length(llvm::AllocaInst& primal, llvm::Value* bytes);
  void release(llvm::Value* shadow);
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
  /// For each array of variable length, the variable that holds its latest shadow.
  llvm::SmallVector<llvm::Value*> last_shadows_;
};

}  // namespace ebb::compiler
