#include "forward/inner_tangents.hpp"

using namespace llvm;

namespace ebb::compiler {

void adopt_inner_tangents(const Linearization& linearization, const Flow& flow) {
  Function* allocator = flow.library().support("allocate_tangents");
  if (!allocator || flow.request().is_nested) return;
  DenseMap<const Function*, Value*> arenas;
  for (const auto& linear : make_second_range(linearization)) arenas[linear->function] = linear->arena();
  for (User* user : allocator->users())
    if (auto* call = dyn_cast<CallBase>(user); call && arenas.contains(call->getFunction()))
      call->setArgOperand(2, arenas[call->getFunction()]);
}

}  // namespace ebb::compiler
