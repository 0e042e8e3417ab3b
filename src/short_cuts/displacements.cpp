#include "short_cuts/displacements.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// This ends the inlining of a recursive callee.
constexpr unsigned largest_displaced = 20000;

bool inline_callees(Function& function, const Flow& flow) {
  bool has_inlined = false;
  for (Instruction* step : flow.body(function))
    if (auto* call = dyn_cast<CallBase>(step);
        call && flow.library().role(*call) == Role::body && function.getInstructionCount() < largest_displaced) {
      InlineFunctionInfo info;
      has_inlined |= InlineFunction(*call, info).isSuccess();
    }
  return has_inlined;
}

}  // namespace

bool displace_loads(Function& function, const Flow& flow) {
  if (!is_displaced_call(function)) return false;
  if (inline_callees(function, flow)) return true;
  bool has_changed = false;
  double count = 0;
  for (Instruction* load : flow.body(function)) {
    if (!isa<LoadInst>(load) || !load->getType()->isFPOrFPVectorTy() || !flow.contents(*load).find_number() ||
        load->hasMetadata(opened_metadata))
      continue;
    const auto uses = to_vector(make_pointer_range(load->uses()));
    IRBuilder<> builder(load->getNextNode());
    Value* displaced = by_lane(load->getType(), builder, [&](unsigned lane) {
      Value* number = passive(lane_of(load, lane, builder), builder);
      Type* type = number->getType();
      Value* scale = builder.CreateSelect(builder.CreateFCmpOEQ(number, ConstantFP::get(type, 0)),
                                          ConstantFP::get(type, 1), number);
      // Different factors keep two displacements from cancelling.
      Value* amount = builder.CreateFMul(builder.CreateFPCast(function.getArg(0), type),
                                         ConstantFP::get(type, 1 + (std::sin(++count) / 2)));
      return builder.CreateFAdd(number, builder.CreateFMul(amount, scale));
    });
    for (Use* use : uses) use->set(displaced);
    opened(load);
    has_changed = true;
  }
  return has_changed;
}

}  // namespace ebb::compiler
