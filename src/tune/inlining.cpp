#include "tune/inlining.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

/// This many instructions correspond to about twenty operations of the plain function.
constexpr unsigned small_derivative = 300;

}  // namespace

bool is_small_and_straight(const Function& derivative) {
  if (derivative.getInstructionCount() > small_derivative) return false;
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  FindFunctionBackedges(derivative, back_edges);
  return back_edges.empty();
}

void inline_if_small(Function& derivative) {
  if (!is_small_and_straight(derivative)) return;
  SetVector<Function*> layers;
  layers.insert(&derivative);
  for (std::size_t next = 0; next < layers.size(); ++next)
    for (User* user : layers[next]->users()) {
      auto* at = dyn_cast<Instruction>(user);
      const StringRef name = at ? at->getFunction()->getName() : "";
      const bool is_ours = name.starts_with("_ZN3ebb6detail") || name.starts_with("_ZZN3ebb6detail");
      if (is_ours && (next == 0 || isa<CallBase>(at))) layers.insert(at->getFunction());
    }
  if (any_of(layers, [](const Function* layer) { return layer->hasFnAttribute(Attribute::NoInline); })) return;
  for (Function* layer : layers) layer->addFnAttr(Attribute::AlwaysInline);
}

}  // namespace ebb::compiler
