#include "pipeline/markers.hpp"

#include "extensions/cuda/link.hpp"
#include "model/symbol.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned part_count = static_cast<unsigned>(Part::alone) + 1;

ArrayType* table_type(const Module& module) {
  return ArrayType::get(PointerType::getUnqual(module.getContext()), part_count);
}

Constant* value_of(Part part, const Generated& generated, Module& module) {
  IRBuilder<> builder(module.getContext());
  const auto function = [&](StringRef name) -> Constant* {
    return name.empty() ? static_cast<Constant*>(ConstantPointerNull::get(builder.getPtrTy()))
                        : module.getFunction(name);
  };
  switch (part) {
    case Part::entry:
      return function(generated.entry);
    case Part::propagate:
      return function(generated.propagate);
    case Part::measure:
      return function(generated.measure);
    case Part::written:
    case Part::paired:
      return ConstantExpr::getIntToPtr(builder.getInt64(part == Part::written ? generated.written : generated.paired),
                                       builder.getPtrTy());
    case Part::single:
      return ConstantExpr::getIntToPtr(builder.getInt64(generated.single), builder.getPtrTy());
    case Part::alone:
      return ConstantExpr::getIntToPtr(builder.getInt64(generated.alone), builder.getPtrTy());
    case Part::lanes:
      return ConstantExpr::getIntToPtr(builder.getInt64(generated.width), builder.getPtrTy());
    case Part::place:
      return builder.CreateGlobalString(generated.place, "ebb.place", 0, &module);
    default: {
      const StringRef bytes(reinterpret_cast<const char*>(&generated.needs), sizeof generated.needs);
      GlobalVariable* needs = builder.CreateGlobalString(bytes, "ebb.needs", 0, &module);
      needs->setAlignment(Align::Of<detail::KernelNeeds>());
      return needs;
    }
  }
}

}  // namespace

void resolve_markers(Module& module, ArrayRef<Generated> derivatives, ArrayRef<Waiting> waiting,
                     function_ref<StringRef(StringRef)> thunk_of) {
  Function* marker = module.getFunction(generated_marker);
  if (!marker) return;
  StringMap<const Generated*> made;
  StringMap<const Waiting*> awaited;
  for (const Generated& generated : derivatives) made[thunk_of(generated.thunk)] = &generated;
  for (const Waiting& request : waiting) awaited[thunk_of(request.symbol)] = &request;
  for (User* user : to_vector(marker->users())) {
    auto* call = cast<CallInst>(user);
    const StringRef thunk = call->getArgOperand(0)->stripPointerCasts()->getName();
    const std::uint64_t part = cast<ConstantInt>(call->getArgOperand(3))->getZExtValue();
    if (const Waiting* request = awaited.lookup(thunk)) {
      IRBuilder<> builder(call);
      call->replaceAllUsesWith(builder.CreateLoad(
          call->getType(), builder.CreateConstGEP1_64(call->getType(), &table_of(*request, module), part)));
    } else if (const Generated* generated = made.lookup(thunk)) {
      fit_kernels(*call, generated->launch_bounds, generated->needs.has_unbounded_kernel != 0);
      call->replaceAllUsesWith(value_of(static_cast<Part>(part), *generated, module));
    } else {
      continue;
    }
    call->eraseFromParent();
  }
}

GlobalVariable& table_of(const Waiting& waiting, Module& module) {
  return *cast<GlobalVariable>(module.getOrInsertGlobal(waiting.table, table_type(module)));
}

Constant* parts_of(const Generated& generated, Module& module) {
  SmallVector<Constant*> parts;
  for (const unsigned index : seq(part_count)) {
    const auto part = static_cast<Part>(index);
    // Only a kernel has needs, and a kernel never waits.
    parts.push_back(part == Part::needs ? Constant::getNullValue(table_type(module)->getElementType())
                                        : value_of(part, generated, module));
  }
  return ConstantArray::get(table_type(module), parts);
}

}  // namespace ebb::compiler
