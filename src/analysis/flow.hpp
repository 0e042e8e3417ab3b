// Points-to analysis: where active numbers and pointers can get to, in all the code that one request reaches.
//
// The inputs are a request, whose *thunk* takes the callable and each argument by address, and the Library, which
// describes each call. The result is the Contents of each value (contents.hpp) and the cells of each object
// (memory.hpp). Every other analysis builds on these. A number is *active* if it may depend on an input that is being
// differentiated.
//
//   %p = load ptr, ptr %argument        %p: pointer to the argument's doubles
//   %x = load double, ptr %p            %x: double at byte 0
//   %b = bitcast double %x to i64       %b: double at byte 0
//   store i64 %b, ptr %local            %local's object: double at byte 0
//   memcpy(%heap, %local, %n)           %heap's object: double at byte 0, which also types the copy
//
// The analysis is inclusion-based, in the style of Andersen, and tells fields apart by byte offset. The algorithm:
// 1. List the functions that the thunk reaches through direct calls.
// 2. Point each parameter of the thunk at an external object, whose cells come from the argument's C++ type.
// 3. Put every instruction on a worklist. Take one off, compute its contents from its operands and from memory
//    (`transfer`), and merge them into what is known. When a value or an object gains a fact, put its readers back.
// 4. When the list is empty, let each pointer that was made from a plain integer lead to unknown memory, and solve
//    again.
//
// The iteration ends because facts only grow, and offsets that keep growing are widened. It stops early if it meets a
// memory pool, and the caller then starts again with `is_coarse` (pools.cpp).
//
// The analysis ignores the order of statements and the caller of a function; inlining supplies the context. A store
// adds to an object and never removes from it, so the facts hold at every point of every run. They may list too much,
// which costs time or causes a refusal. What the analysis cannot follow, such as integer arithmetic on a number, leaves
// bits or is found by the checks of refusals.hpp. docs/soundness.md lists the assumptions.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include "analysis/memory.hpp"
#include "ir/control_flow.hpp"
#include "model/library.hpp"

namespace ebb::compiler {

class Flow {
 public:
  Flow(const Library& library, const Request& request, bool is_coarse);

  [[nodiscard]] const Contents& contents(const llvm::Value& value) const;
  [[nodiscard]] const Contents& result(const llvm::Function& function) const { return functions_.at(&function).result; }
  [[nodiscard]] const Targets& targets(const llvm::Value& pointer) const;

  /// Returns the targets of operand `address` of a load, a store, a copy or a fill, less those where it does not fit.
  [[nodiscard]] Targets accessed(const llvm::Instruction& instruction, unsigned address) const;

  /// Returns the reachable functions, with the thunk first.
  [[nodiscard]] llvm::ArrayRef<llvm::Function*> functions() const { return order_; }

  [[nodiscard]] bool reaches(const llvm::Function& function) const { return functions_.count(&function) != 0; }

  /// Returns a function's instructions in reverse post-order. Blocks that cannot return are left out, unless some
  /// reachable code catches an exception.
  [[nodiscard]] llvm::ArrayRef<llvm::Instruction*> body(const llvm::Function& function) const {
    return functions_.at(&function).body;
  }
  [[nodiscard]] llvm::ArrayRef<const llvm::CallBase*> callers(const llvm::Function& function) const {
    return functions_.at(&function).callers;
  }

  /// Whether an indirect call can reach only functions that the module names. Once prepare has added direct calls of
  /// those functions, the indirect call never runs.
  [[nodiscard]] bool has_known_targets(const llvm::CallBase& call) const;

  /// Whether an opaque call may return an address in its arguments, as a pointer or as an integer.
  [[nodiscard]] bool may_return_address(const llvm::CallBase& call) const;

  /// Returns the targets of indirect calls that have no direct call yet. The analysis is complete only if there are
  /// none.
  [[nodiscard]] llvm::SmallVector<std::pair<llvm::CallBase*, llvm::Function*>> untried_targets() const;

  /// Returns the separately differentiated calls through which a derivative may pass.
  [[nodiscard]] const llvm::SetVector<const llvm::CallBase*>& active_separate_calls() const {
    return active_separate_calls_;
  }

  /// Returns the calls that may send or receive floating-point numbers. If there are any, it also returns the calls
  /// that complete requests.
  [[nodiscard]] const llvm::SetVector<const llvm::CallBase*>& messages() const { return messages_; }

  /// Whether the code has a parallel region, or a construct that belongs in one.
  [[nodiscard]] bool has_teams() const { return has_teams_; }

  /// Returns the parallel regions, and all the functions that they call.
  [[nodiscard]] const llvm::SetVector<const llvm::Function*>& in_regions() const { return in_regions_; }

  /// Returns the thunk, and all that it calls without entering a region. A function may be in both sets.
  [[nodiscard]] const llvm::SetVector<const llvm::Function*>& outside_regions() const { return outside_regions_; }

  /// Whether the thunk's whole body is a region, since it starts threads or tasks.
  [[nodiscard]] bool has_root() const { return llvm::any_of(in_regions_, is_root); }

  /// Whether the derivative holds a reference to each allocation of this callee's library until after the reverse
  /// sweep.
  [[nodiscard]] bool retains(const Callee& callee) const { return retained_.contains(callee.counting); }

  /// Whether a region can reach the object from its parameters.
  [[nodiscard]] bool is_given_to_threads(ObjectId id) const { return given_.contains(id); }

  /// Whether the object is allocated within a region, and no other thread or later code can reach it.
  [[nodiscard]] bool is_threads_own(ObjectId id) const;

  /// Whether the object is the array of numbers that a kernel's parameter points to. A launch can check such an array
  /// and give it a shadow.
  [[nodiscard]] bool is_kernel_array(ObjectId id) const;

  /// Whether two external objects are known not to overlap, and neither do their shadows.
  [[nodiscard]] bool are_apart(ObjectId a, ObjectId b) const;

  /// Whether an address lies in a kernel's parameter itself, which nothing writes.
  [[nodiscard]] bool is_in_parameter(const llvm::Value& address) const;

  /// Returns the nearest line in the user's own files, as in "flow.cpp:41".
  [[nodiscard]] std::string place_of(const llvm::Instruction& instruction) const;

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
  void find_retained();
  void describe_constant(const llvm::Constant& constant);
  void solve();
  void revisit(const llvm::Instruction& instruction);
  void update(const llvm::Value& value, const Contents& added);

  Contents transfer(const llvm::Instruction& instruction);
  Contents transfer_call(const llvm::CallBase& call);
  Contents transfer_table(const llvm::CallBase& call);
  Contents transfer_arena_call(const llvm::CallBase& call);
  Contents transfer_opaque_call(const llvm::CallBase& call, const Callee& callee);
  [[nodiscard]] unsigned kinds_in_use() const;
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
  llvm::BitVector pending_;  ///< The worklist, which has one bit for each instruction of `numbered_`.
  llvm::SetVector<const llvm::CallBase*> active_separate_calls_;
  llvm::SetVector<const llvm::CallBase*> messages_;
  llvm::SetVector<const llvm::Function*> in_regions_;
  llvm::SetVector<const llvm::Function*> outside_regions_;
  llvm::DenseSet<ObjectId> given_;
  bool has_teams_ = false;
  bool has_plain_addresses_ = false;  ///< Some pointer is made from an integer that came from no pointer.
  llvm::SmallSetVector<const ReferenceCounting*, 1> retained_;
};

/// Returns the length of a copy or a fill, or Offsets::endless if it is not a constant.
std::int64_t length_of(const llvm::CallBase& call);

}  // namespace ebb::compiler
