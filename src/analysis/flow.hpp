// Where active numbers and pointers can get to, in everything that one request reaches.
//
//   %p = load ptr, ptr %argument        %p: pointer to the argument's doubles
//   %x = load double, ptr %p            %x: double at byte 0
//   %b = bitcast double %x to i64       %b: double at byte 0
//   store i64 %b, ptr %local            %local's object: double at byte 0
//   memcpy(%heap, %local, %n)           %heap's object: double at byte 0, which also types the copy
//
// This is an inclusion-based points-to analysis that tells fields apart. It ignores the order of
// statements and the caller of a function; inlining supplies the context.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include "analysis/memory.hpp"
#include "core/control_flow.hpp"
#include "core/library.hpp"

namespace ebb::compiler {

class Flow {
 public:
  Flow(const Program& program, const Library& library, const Request& request);

  [[nodiscard]] const Contents& contents(const llvm::Value& value) const;
  [[nodiscard]] const Contents& result(const llvm::Function& function) const { return functions_.at(&function).result; }
  [[nodiscard]] const Targets& targets(const llvm::Value& pointer) const;

  /// The reachable functions, the thunk first.
  [[nodiscard]] llvm::ArrayRef<llvm::Function*> functions() const { return order_; }

  /// A function's instructions in dominance order, less those that can only end the whole call.
  [[nodiscard]] llvm::ArrayRef<llvm::Instruction*> body(const llvm::Function& function) const {
    return functions_.at(&function).body;
  }
  [[nodiscard]] llvm::ArrayRef<const llvm::CallBase*> callers(const llvm::Function& function) const {
    return functions_.at(&function).callers;
  }

  /// Whether an indirect call can reach only functions that the module names. Once prepare has made
  /// direct calls of those, the indirect one never runs.
  [[nodiscard]] bool has_known_targets(const llvm::CallBase& call) const;

  /// The analysis is complete only if there are none.
  [[nodiscard]] llvm::SmallVector<std::pair<llvm::CallBase*, llvm::Function*>> untried_targets() const;

  /// The foreign calls through which a derivative may pass.
  [[nodiscard]] const llvm::SetVector<const llvm::CallBase*>& active_foreign_calls() const {
    return active_foreign_calls_;
  }

  /// The calls of MPI that may move floating-point numbers. If there are any, also those that complete requests.
  [[nodiscard]] const llvm::SetVector<const llvm::CallBase*>& messages() const { return messages_; }

  /// Whether it has a parallel region, or a construct that belongs in one.
  [[nodiscard]] bool uses_openmp() const { return uses_openmp_; }

  /// The parallel regions, and all that they call.
  [[nodiscard]] const llvm::SetVector<const llvm::Function*>& in_regions() const { return in_regions_; }

  /// Whether each Kokkos::View that the function makes gets a reference that lasts until after the reverse sweep.
  [[nodiscard]] bool keeps_views() const { return keeps_views_; }

  /// Whether a region can reach the object from its parameters.
  [[nodiscard]] bool is_given_to_threads(ObjectId id) const { return given_.contains(id); }

  /// Whether the object is born within a region, and no other thread or later code can reach it.
  [[nodiscard]] bool is_threads_own(ObjectId id) const;

  /// Whether it is the array of numbers that a kernel's parameter points to. A launch can check and shadow those.
  [[nodiscard]] bool is_kernel_array(ObjectId id) const;

  /// Whether two external objects are known not to overlap, and neither do their shadows.
  [[nodiscard]] bool are_apart(ObjectId a, ObjectId b) const;

  /// Whether an address lies in a kernel's parameter itself, which nothing writes.
  [[nodiscard]] bool is_in_parameter(const llvm::Value& address) const;

  /// "flow.cpp:41": the nearest line in the user's own files.
  [[nodiscard]] std::string place_of(const llvm::Instruction& instruction) const;

  /// Visits every instruction of every body.
  void for_each_instruction(llvm::function_ref<void(const llvm::Instruction&)> visit) const;

  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] const Library& library() const { return library_; }
  [[nodiscard]] const Request& request() const { return request_; }

 private:
  struct Reached {
    std::vector<llvm::Instruction*> body;
    std::vector<const llvm::CallBase*> callers;
    Contents result;
  };

  bool reach_functions(bool with_exceptions);
  void find_regions();
  void describe_constant(const llvm::Constant& constant);
  void solve();
  void revisit(const llvm::Instruction& instruction);
  void update(const llvm::Value& value, const Contents& added);

  Contents transfer(const llvm::Instruction& instruction);
  Contents transfer_call(const llvm::CallBase& call);
  Contents transfer_table(const llvm::CallBase& call);
  Contents transfer_arena_call(const llvm::CallBase& call);
  Contents transfer_unseen_call(const llvm::CallBase& call, Role role);
  [[nodiscard]] Contents arithmetic(const llvm::Instruction& instruction) const;
  [[nodiscard]] Contents rearranged(const llvm::Instruction& instruction) const;
  [[nodiscard]] Targets as_address(const llvm::Instruction& instruction) const;

  const Library& library_;
  const Request& request_;
  Memory memory_;
  std::map<const llvm::Function*, Reached> functions_;
  std::vector<llvm::Function*> order_;
  std::unordered_map<const llvm::Value*, Contents> contents_;
  llvm::DenseMap<const llvm::Instruction*, unsigned> numbers_;
  std::vector<const llvm::Instruction*> numbered_;
  llvm::BitVector pending_;
  llvm::SetVector<const llvm::CallBase*> active_foreign_calls_;
  llvm::SetVector<const llvm::CallBase*> messages_;
  llvm::SetVector<const llvm::Function*> in_regions_;
  llvm::SetVector<const llvm::Function*> outside_regions_;
  llvm::DenseSet<ObjectId> given_;
  bool uses_openmp_ = false;
  bool keeps_views_ = false;
};

/// The length of a copy or fill, or Offsets::endless if it is not a constant.
std::int64_t length_of(const llvm::CallBase& call);

}  // namespace ebb::compiler
