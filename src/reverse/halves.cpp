#include "reverse/halves.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cassert>

#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

Halves declare(const LinearFunction& linear, bool is_thunk, Mode mode) {
  LLVMContext& context = linear.function->getContext();
  Type* pointer = PointerType::getUnqual(context);
  Halves halves{&linear, nullptr, nullptr, {}};
  SmallVector<Type*> primal_parameters;
  SmallVector<Type*> propagate_results;
  for (Argument& parameter : linear.function->args()) {
    const bool is_tangent =
        parameter.getArgNo() >= linear.original->arg_size() && parameter.getType()->isFPOrFPVectorTy();
    (is_tangent ? propagate_results : primal_parameters).push_back(parameter.getType());
    if (is_tangent) halves.tangent_parameters.push_back(&parameter);
  }
  Type* result = linear.original->getReturnType();
  SmallVector<Type*> primal_results(result->isVoidTy() ? 0 : 1, result);
  SmallVector<Type*> propagate_parameters{pointer, pointer};
  for (const auto [index, slot] : enumerate(linear.result))
    (is_number(slot.kind) ? propagate_parameters : primal_results)
        .push_back(linear.function->getReturnType()->getStructElementType(index + 1));
  primal_results.push_back(pointer);

  const bool is_fused = is_thunk && mode == Mode::gradient;
  if (!is_fused) result = is_thunk ? pointer : StructType::get(context, primal_results);
  const StringRef name = linear.original->getName();
  halves.propagate = halves.primal =
      create_like(*linear.function, FunctionType::get(result, primal_parameters, false), name + ".primal");
  const Attribute width = linear.function->getFnAttribute(width_attribute);
  if (width.isValid()) halves.primal->addFnAttr(width);
  if (is_fused) return halves;
  Type* adjoints = is_thunk ? Type::getVoidTy(context) : StructType::get(context, propagate_results);
  halves.propagate =
      create_like(*linear.function, FunctionType::get(adjoints, propagate_parameters, false), name + ".propagate");
  halves.propagate->getArg(1)->setName("arena");
  if (width.isValid()) halves.propagate->addFnAttr(width);
  BasicBlock::Create(context, "entry", halves.propagate);
  inherit_region(*linear.function, *halves.primal, "primal");
  inherit_region(*linear.function, *halves.propagate, "propagate");
  if (is_job(*halves.primal)) halves.primal->addFnAttr(propagate_attribute, halves.propagate->getName());
  return halves;
}

void move_body(const Halves& halves) {
  Function& source = *halves.linear->function;
  move_blocks(source, *halves.primal);
  Argument* next = halves.primal->arg_begin();
  for (Argument& parameter : source.args())
    if (!is_contained(halves.tangent_parameters, &parameter)) {
      next->takeName(&parameter);
      parameter.replaceAllUsesWith(next++);
    }
}

void split_call(CallBase& call, const Halves& callee) {
  const LinearFunction& linear = *callee.linear;
  SmallVector<Value*> arguments;
  SmallVector<Value*> tangents;
  for (const auto [argument, parameter] : zip_equal(call.args(), linear.function->args()))
    (is_contained(callee.tangent_parameters, &parameter) ? tangents : arguments).push_back(argument);
  IRBuilder<> builder(call.getContext());
  CallBase* primal = call_instead(call, *callee.primal, arguments, builder);
  Value* frame = builder.CreateExtractValue(primal, primal->getType()->getStructNumElements() - 1, "frame");
  tangents.insert(tangents.begin(), {callee.propagate, frame, call.getArgOperand(linear.arena()->getArgNo())});
  CallInst* pullback =
      emit(builder, Operation::pullback,
           StructType::get(call.getContext(), callee.propagate->getFunctionType()->params().drop_front(2)), tangents);
  mark_linear(*pullback);

  unsigned primal_index = 0;
  unsigned tangent_index = 0;
  SmallVector<Value*> results;
  if (!linear.original->getReturnType()->isVoidTy())
    results.push_back(builder.CreateExtractValue(primal, primal_index++));
  for (const Slot& slot : linear.result)
    results.push_back(is_number(slot.kind) ? builder.CreateExtractValue(pullback, tangent_index++)
                                           : builder.CreateExtractValue(primal, primal_index++));
  if (linear.result.empty() && !results.empty()) call.replaceAllUsesWith(results.front());
  for (User* user : to_vector(call.users())) {
    auto* part = cast<ExtractValueInst>(user);
    results[part->getIndices().front()]->takeName(part);
    part->replaceAllUsesWith(results[part->getIndices().front()]);
    part->eraseFromParent();
  }
  call.eraseFromParent();
}

void split_return(ReturnInst& exit, const Halves& halves) {
  const Slots& slots = halves.linear->result;
  IRBuilder<> builder(&exit);
  Value* all = exit.getReturnValue();
  // The lineariser inserts the struct's members in order, so the chain of `insertvalue` is walked from the last one.
  SmallVector<Value*> parts;
  SmallVector<Instruction*> packing;
  for (; parts.size() < slots.size() + 1 && !slots.empty();
       all = isa<InsertValueInst>(all) ? packing.back()->getOperand(0) : all) {
    const unsigned index = slots.size() - parts.size();
    if (auto* insertion = dyn_cast<InsertValueInst>(all)) packing.push_back(insertion);
    parts.insert(parts.begin(), isa<InsertValueInst>(all) ? packing.back()->getOperand(1)
                                                          : cast<Constant>(all)->getAggregateElement(index));
  }
  if (slots.empty() && all) parts.push_back(all);

  SmallVector<Value*> results(ArrayRef(parts).take_front());
  unsigned seed_index = 2;
  for (const auto [slot, part] : zip(slots, ArrayRef(parts).drop_front(results.size()))) {
    if (!is_number(slot.kind)) {
      results.push_back(part);
      continue;
    }
    Value* seed = halves.primal == halves.propagate ? static_cast<Value*>(ConstantFP::get(part->getType(), 1))
                                                    : halves.propagate->getArg(seed_index++);
    mark_linear(*emit(builder, Operation::sink, builder.getVoidTy(), {part, seed}));
  }
  Type* type = halves.primal->getReturnType();
  Value* packed = type->isVoidTy() ? nullptr : PoisonValue::get(type);
  for (const auto [index, result] : enumerate(results))
    packed = type->isStructTy() ? builder.CreateInsertValue(packed, result, index) : result;
  builder.CreateRet(packed);
  exit.eraseFromParent();
  for (Instruction* insertion : packing) insertion->eraseFromParent();
}

}  // namespace

AllHalves split_in_halves(const Linearization& linearization, Mode mode) {
  AllHalves all;
  for (const auto& [original, linear] : linearization)
    all.try_emplace(linear->function, declare(*linear, all.empty(), mode));
  for (const auto& [function, halves] : all) move_body(halves);
  for (const auto& [function, halves] : all)
    for (User* call : to_vector(halves.linear->function->users())) split_call(cast<CallBase>(*call), halves);
  for (const auto& [function, halves] : all)
    for (BasicBlock& block : *halves.primal)
      if (auto* exit = dyn_cast<ReturnInst>(block.getTerminator())) split_return(*exit, halves);
  return all;
}

void return_frame(ReturnInst& exit, Value* frame) {
  assert(exit.getReturnValue() && "a primal that is not fused returns at least its frame");
  Value* rest = exit.getReturnValue();
  const auto* several = dyn_cast<StructType>(rest->getType());
  exit.setOperand(0,
                  several ? IRBuilder<>(&exit).CreateInsertValue(rest, frame, several->getNumElements() - 1) : frame);
}

void adopt_debug_locations(const Halves& halves) {
  assert(halves.primal != halves.propagate && "fused sweeps keep the primal's positions");
  const DISubprogram* model = halves.primal->getSubprogram();
  if (!model) return;
  LLVMContext& context = model->getContext();
  TempDISubprogram copy = model->clone();
  copy->replaceRetainedNodes(DINodeArray());
  DISubprogram* own = MDNode::replaceWithDistinct(std::move(copy));
  halves.propagate->setSubprogram(own);
  DILocation* start = DILocation::getDistinct(context, own->getLine(), 0, own);
  DenseMap<const MDNode*, MDNode*> cache;
  for (Instruction& instruction : instructions(halves.propagate))
    if (const DebugLoc at = instruction.getDebugLoc())
      instruction.setDebugLoc(DILocation::get(context, at.getLine(), at.getCol(), at.getScope(),
                                              DebugLoc::appendInlinedAt(at, start, context, cache)));
}

}  // namespace ebb::compiler
