#include "cuda/derivative.hpp"

#include <llvm/IR/InstIterator.h>

#include "cuda/lower.hpp"
#include "cuda/tape_room.hpp"

using namespace llvm;

namespace ebb::compiler {

void mark_kernel(Function& thunk) {
  StringRef bounds;
  for (const Instruction& instruction : instructions(thunk))
    if (const auto* call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction() && bounds.empty())
      bounds = call->getCalledFunction()->getFnAttribute(launch_bounds_attribute).getValueAsString();
  thunk.addFnAttr(kernel_attribute, bounds);
}

detail::KernelNeeds needs_with_problem(StringRef problem) {
  detail::KernelNeeds needs{};
  copy(problem.take_front(sizeof needs.problem - 1), needs.problem);
  return needs;
}

DeviceDerivative::DeviceDerivative(const Activity& activity, const Grid& grid, Function& linear)
    : flow_(activity.flow()), shared_(linear, flow_.library(), needs_) {
  if (grid.stragglers_meetings() != 0) flow_.request().thunk->addFnAttr(stragglers_attribute);
  Groups read = flow_.active_foreign_calls().empty() ? 0 : argument_groups;
  flow_.for_each_instruction([&](const Instruction& instruction) {
    for (const Activity::Traffic& access : activity.traffic(instruction))
      for (const Target& target : flow_.targets(*access.address))
        if (!access.writes && flow_.is_kernel_array(target.object)) read |= flow_.memory()[target.object].groups;
  });
  const Effects& effects = flow_.memory().effects();
  needs_.written = arguments_in(effects.written);
  needs_.workspaces = arguments_in(effects.dirty & read);
  copy(grid.extents().largest, needs_.largest_extents);
}

std::optional<Refusal> DeviceDerivative::finish(std::vector<Function*>& functions) {
  TapeRoom room = find_tape_room(*functions.front(), flow_.request(), flow_.library(), needs_);
  for (Function* half : functions)
    if (room.must_be_contiguous)
      IRBuilder<>(&half->getEntryBlock().front())
          .CreateCall(flow_.library().support("use_contiguous_tape"), thread_of(*half));
  shared_.clear_in(*functions.back());
  if (room.measure) functions.push_back(room.measure);
  return std::move(room.refusal);
}

}  // namespace ebb::compiler
