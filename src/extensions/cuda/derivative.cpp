#include "extensions/cuda/derivative.hpp"

#include "extensions/cuda/barriers.hpp"
#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/exact_indices.hpp"
#include "extensions/cuda/exports.hpp"
#include "extensions/cuda/gathers.hpp"
#include "extensions/cuda/lower.hpp"
#include "extensions/cuda/plain_products.hpp"
#include "extensions/cuda/registers.hpp"
#include "extensions/cuda/tape_room.hpp"
#include "extensions/cuda/uniform_loads.hpp"
#include "forward/linear_call.hpp"
#include "ir/passes.hpp"

using namespace llvm;

namespace ebb::compiler {

bool DeviceDerivative::linearize_sync(const Instruction& original, Instruction& clone, Value& arena,
                                      IRBuilderBase& builder) const {
  return linearize_barrier(original, clone, arena, grid_, builder);
}

bool DeviceDerivative::call_export(const LinearCall& call, ArrayRef<Value*> shadows) const {
  call_device_export(call.clone, shadows, call.arena, flow_, call.builder);
  return true;
}

void DeviceDerivative::before_return(Value& arena, IRBuilderBase& builder) const {
  wait_for_others(arena, grid_, builder);
}

void DeviceDerivative::finish_forward(ArrayRef<Function*> functions) {
  for (Function* function : functions) hoist_uniform_loads(*function);
  Function& linear = *functions.front();
  shared_ = std::make_unique<SharedMemory>(linear, flow_.library(), needs_);
  if (grid_.syncs_after_exits() != 0) flow_.request().thunk->addFnAttr(early_exit_attribute);
  Origins read = flow_.active_separate_calls().empty() ? 0 : argument_origins;
  flow_.for_each_instruction([&](const Instruction& instruction) {
    for (const Activity::Traffic& access : activity_.traffic(instruction))
      for (const Target& target : flow_.targets(*access.address))
        if (!access.writes && flow_.is_kernel_array(target.object)) read |= flow_.memory()[target.object].reached_from;
  });
  const Effects& effects = flow_.memory().effects();
  needs_.written = arguments_in(effects.written);
  needs_.workspaces = arguments_in(effects.dirty & read);
  copy(grid_.extents().largest, needs_.largest_extents);
  needs_.checks_indices = check_assumed(linear, flow_.library()) ? 1 : 0;
  position_calls(linear);
  if (flow_.request().mode == Mode::forward) choose_kernels(functions);
}

void DeviceDerivative::choose_kernels(ArrayRef<Function*> functions) {
  Function& thunk = *flow_.request().thunk;
  // A kernel with launch bounds does not link to a relocatable function that takes more registers.
  if (!thunk.getFnAttribute(kernel_attribute).getValueAsString().empty() || flow_.library().program().is_relocatable ||
      !flow_.request().is_kernel())
    return;
  thunk.addFnAttr(kernel_attribute, std::to_string(detail::largest_block));
  needs_.has_unbounded_kernel =
      any_of(functions, [](Function* function) { return needs_many_registers(*function); }) ? 1 : 0;
}

void DeviceDerivative::tune_loops(Function& reverse, bool is_tape_on_stack) {
  if (LoopInfo(DominatorTree(reverse)).empty()) return;
  Passes tidy("sroa,instsimplify,adce,simplifycfg,instsimplify,loop-simplify,lcssa");
  tidy.run(reverse);
  // The general version has no gathers, so that it launches where their records would not fit.
  if (flow_.request().runs_on == RunsOn::kernel_apart && grid_.syncs_after_exits() == 0) {
    Axes read = 0;
    flow_.for_each_instruction([&](const Instruction& instruction) {
      if (const auto axis = coordinate_of(instruction); axis && *axis < thread_coordinates) read |= 1U << *axis;
    });
    gather_sums(reverse, flow_.request().remarks.get(), read, grid_.extents().largest[0], is_tape_on_stack, *shared_,
                flow_.library());
    position_calls(reverse);
    tidy.run(reverse);
  }
  try_plain_products(reverse);
}

std::optional<Refusal> DeviceDerivative::finish_reverse(std::vector<Function*>& functions) {
  TapeRoom room = find_tape_room(*functions.front(), flow_.request(), flow_.library(), needs_);
  for (Function* half : functions)
    if (room.must_be_contiguous)
      IRBuilder<>(&half->getEntryBlock().front())
          .CreateCall(flow_.library().support("use_contiguous_tape"), thread_of(*half));
  shared_->lend_to_block_sums(*functions.back());
  if (!room.refusal) tune_loops(*functions.back(), room.is_on_stack);
  shared_->clear_in(*functions.back());
  choose_kernels(functions);
  if (room.measure) functions.push_back(room.measure);
  return std::move(room.refusal);
}

}  // namespace ebb::compiler
