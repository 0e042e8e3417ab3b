#include "extensions/cuda/refusals.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/Regex.h>

#include "analysis/refuser.hpp"
#include "extensions/cuda/calls.hpp"
#include "ir/call_graph.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool is_shared_variable(const Value* value) {
  const auto* expression = dyn_cast<ConstantExpr>(value);
  if (expression) return any_of(expression->operand_values(), is_shared_variable);
  return isa<GlobalVariable>(value) && value->getType()->getPointerAddressSpace() == shared_space;
}

/// Inline assembly with side effects is assumed to order threads, unless it only reads a special register.
bool may_order_threads(const CallBase& call) {
  const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  const StringRef text = assembly && assembly->hasSideEffects() ? StringRef(assembly->getAsmString()).trim() : "";
  return !text.empty() && !(text.starts_with("mov.") && text.count(';') <= 1);
}

class DeviceChecker : Refuser {
 public:
  DeviceChecker(const Activity& activity, std::vector<Refusal>& refusals)
      : Refuser(activity.flow(), refusals), activity_(activity), request_(flow_.request()) {}

  void check_calls() {
    flow_.for_each_instruction([&](const Instruction& instruction) {
      if (const auto* call = dyn_cast<CallBase>(&instruction)) check_call(*call);
      if (isa<FenceInst>(instruction) && reverses()) refuse_sync(instruction);
      if (isa<IntToPtrInst>(instruction) && flow_.contents(*instruction.getOperand(0)).empty())
        refuse(instruction, "cannot follow a pointer that is made from an integer in device code",
               "pass it as a pointer, and share indices between threads");
    });
  }

  void check_memory() {
    const bool has_warp_barrier = any_of(flow_.body(*request_.thunk), [](const Instruction* instruction) {
      return isa<CallBase>(instruction) &&
             cast<CallBase>(instruction)->getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync;
    });
    flow_.for_each_instruction([&](const Instruction& instruction) {
      for (const Activity::Traffic& access : activity_.traffic(instruction)) {
        if (access.has_numbers && reverses() && (instruction.isVolatile() && !has_warp_barrier))
          refuse(instruction,
                 "cannot reverse a volatile access in device code: the lanes of a warp do not keep step in reverse",
                 "put __syncwarp() between the write and the read, or use a shuffle");
        if (access.has_numbers && reverses() && isa<LoadInst, StoreInst>(instruction) && instruction.isAtomic())
          refuse(instruction, "cannot reverse an atomic load or store in device code",
                 "use a plain access after __syncthreads(), or atomicAdd");
        for (const Target& target : flow_.targets(*access.address))
          check_object(instruction, target.object, access.writes);
      }
    });
  }

 private:
  [[nodiscard]] bool reverses() const { return request_.mode != Mode::forward; }

  void refuse_sync(const Instruction& at) {
    refuse(at, "cannot reverse this way of ordering threads",
           "use __syncthreads, __syncwarp and shuffles, or a second kernel");
  }

  /// Returns whether a function or its callees use shared memory or, in reverse mode, synchronise with other threads.
  [[nodiscard]] bool cooperates(const Function& function) const {
    const auto takes_part = [&](const Function* reached) {
      return any_of(instructions(reached), [&](const Instruction& instruction) {
        const auto* call = dyn_cast<CallBase>(&instruction);
        return any_of(instruction.operand_values(), is_shared_variable) ||
               (call && reverses() && flow_.library().describe(*call).sync != Sync::none);
      });
    };
    return takes_part(&function) || any_of(called_by(function), takes_part);
  }

  void check_call(const CallBase& call) {
    const Callee callee = flow_.library().describe(call);
    const Function* function = call.getCalledFunction();
    if (callee.role == Role::body && call.getFunction() == request_.thunk &&
        (activity_.is_active(*function) || cooperates(*function)))
      refuse(call, "cannot differentiate the recursive function '" + readable_name(*function) + "' in device code",
             "write it as a loop");
    if (callee.role == Role::constant && function && request_.is_kernel() && cooperates(*function))
      refuse(call,
             "cannot differentiate the call to '" + readable_name(*function) +
                 "': it is marked EBB_CONSTANT, but uses a barrier, a shuffle or a __shared__ variable",
             "remove the mark, and wrap its result in ebb::constant");
    if (flow_.active_separate_calls().contains(&call)) check_separate_call(call, *callee.interface);
    if (!reverses()) return;
    const bool is_named = callee.sync == Sync::barrier && !(isa<Constant>(call.getArgOperand(0)) &&
                                                            cast<Constant>(call.getArgOperand(0))->isNullValue());
    if (callee.sync == Sync::unsupported || is_named || may_order_threads(call)) refuse_sync(call);
    if (callee.sync == Sync::barrier && !request_.is_kernel())
      refuse(call, "cannot reverse a barrier in a function that one thread differentiates",
             "differentiate the whole kernel, with launch");
  }

  void check_separate_call(const CallBase& call, const Interface& interface) {
    if (interface.has_rule())
      return refuse(call, "cannot use a rule in device code", "call a function that has no rule");
    if (!isa<Function>(call.getArgOperand(0)))
      return refuse(
          call,
          "cannot differentiate this virtual or indirect call in device code: its target is known only at run time",
          "make the object inside the differentiated code, or call the function by name");
    for (const auto [index, parameter] : enumerate(interface.parameters))
      for (const ObjectId id : memory_.reachable(flow_.targets(*call.getArgOperand(index + 1))))
        if (memory_[id].is_exposed) check_object(call, id, parameter.writes != Interface::Writes::nothing);
  }

  void check_object(const Instruction& access, ObjectId id, bool writes) {
    const Object& object = memory_[id];
    if (object.home == Home::heap && !flow_.library().describe(cast<CallBase>(*object.site)).is_per_block)
      return refuse(cast<Instruction>(*object.site), "cannot differentiate memory from the device's heap",
                    "use an array of fixed size, or pass a workspace");
    if (object.home == Home::stack && !cast<AllocaInst>(object.site)->isStaticAlloca())
      return refuse(cast<Instruction>(*object.site), "cannot differentiate an array of variable size in device code",
                    "give it a fixed size");
    if ((object.is_internal() && !activity_.owns_shadow(id)) ||
        (writes && (object.reached_from & activity_.paired()) != 0))
      return refuse(
          access,
          "cannot differentiate this memory in device code: its pointers change, or its bytes hold different types",
          "keep numbers in arrays and structs of their own type, and do not store pointers to them in an argument");
    if (writes && object.home == Home::external && (object.reached_from & environment) != 0 && object.received_number)
      refuse(access, "cannot differentiate a write to a __device__, __shared__ or captured variable from here",
             "pass a pointer to it as an argument, with an adjoint");
  }

  const Activity& activity_;
  const Request& request_;
};

class LaunchChecker : Refuser {
 public:
  LaunchChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void check() {
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (!call || !flow_.active_separate_calls().contains(call)) return;
      const StringRef name = flow_.library().describe(*call).interface->name;
      if (name.starts_with("cub::") && name.ends_with("::transform_kernel"))
        refuse(*call, "cannot differentiate cub::DeviceTransform, which passes its arrays in a union",
               "call thrust::transform, or apply the function in a kernel of your own");
    });
  }
};

}  // namespace

void check_launches(const Activity& activity, std::vector<Refusal>& refusals) {
  LaunchChecker(activity.flow(), refusals).check();
}

void check_device_calls(const Activity& activity, std::vector<Refusal>& refusals) {
  DeviceChecker(activity, refusals).check_calls();
  explain_atomics(refusals);
}

void check_device_memory(const Activity& activity, std::vector<Refusal>& refusals) {
  DeviceChecker(activity, refusals).check_memory();
}

void explain_atomics(std::vector<Refusal>& refusals) {
  static const Regex atomic(R"((^|[[:space:];{])((atom|red)\.|(ld|st)(\.global)?\.(relaxed|acquire|release)\.))");
  for (Refusal& refusal : refusals) {
    const auto* call = dyn_cast_or_null<CallBase>(refusal.instruction);
    const auto* assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
    if (!assembly || !atomic.match(assembly->getAsmString())) continue;
    refusal.problem = "cannot differentiate this atomic operation, which is written in assembly";
    refusal.detail.clear();
    refusal.remedy = "use atomicAdd or Kokkos::atomic_add for a sum, and a reduction for anything else";
  }
}

void explain_shuffles(std::vector<Refusal>& refusals) {
  for (Refusal& refusal : refusals) {
    const auto* call = dyn_cast_or_null<CallBase>(refusal.instruction);
    if (!call || !call->getCalledOperand()->getName().starts_with("llvm.nvvm.shfl.sync.") ||
        !call->getType()->isIntegerTy())
      continue;
    refusal.problem = "cannot differentiate a shuffle that moves the bits of a number as an integer";
    refusal.remedy = "shuffle or reduce each float or double on its own, and not as part of a struct or an integer";
  }
}

}  // namespace ebb::compiler
