#include "short_cuts/probes.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <ebb/abi/probes.hpp>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "prepare/series.hpp"
#include "short_cuts/rewrite.hpp"
#include "short_cuts/sandbox.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned largest_probed_arm = 2000;
constexpr unsigned deepest_short_value = 6;

constexpr StringLiteral curvature_problem =
    "the special case of this exact test has no second derivative that Ebb could find; use a few terms of the Taylor "
    "series there, or compare ebb::constant(x) if the test is meant";

/// Whether the general arm uses the tested number, and has a step that a Sampler cannot follow.
bool is_worth_probing(const Arms& arms, const Value& number) {
  bool uses_number = false;
  bool is_intricate = false;
  std::size_t size = 0;
  for (const BasicBlock* block : arms.general_blocks) {
    size += block->size();
    if (size > largest_probed_arm) return false;
    is_intricate |= !block->getSingleSuccessor();
    for (const Instruction& step : *block) {
      is_intricate |= isa<SelectInst>(step) ||
                      (isa<CallBase>(step) && !step.isLifetimeStartOrEnd() && series_function(step).empty());
      uses_number = uses_number || (!isa<FCmpInst>(step) && any_of(step.operand_values(), [&](const Value* operand) {
                      return depends_on(*operand, number);
                    }));
    }
  }
  return uses_number && is_intricate;
}

/// Whether the general arm also uses each active number that a value of the short arm is computed from. Any other might
/// be the tested number by another way, and the value would then have a slope in it already.
bool shares_inputs(const Value& value, const Arms& arms, const Flow& flow, unsigned depth) {
  const auto is_in_general = [&](const User* user) {
    return isa<Instruction>(user) &&
           arms.general_blocks.contains(const_cast<BasicBlock*>(cast<Instruction>(user)->getParent()));
  };
  if (!flow.contents(value).find_number() || any_of(value.users(), is_in_general)) return true;
  if (const auto* load = dyn_cast<LoadInst>(&value)) return any_of(load->getPointerOperand()->users(), is_in_general);
  const auto* step = dyn_cast<Instruction>(&value);
  return step && depth > 0 && !isa<PHINode>(step) && !step->mayReadFromMemory() &&
         all_of(step->operand_values(), [&](const Value* part) { return shares_inputs(*part, arms, flow, depth - 1); });
}

/// Calls the runtime with a sandbox. Returns an array with the slope of each value.
Value* call_probe(const Sandbox& sandbox, Value& point, ArrayRef<Value*> values, const Library& library,
                  IRBuilderBase& outer) {
  auto arguments = sandbox.inputs;
  arguments.push_back(&point);
  append_range(arguments, values);
  auto* slopes_type = ArrayType::get(outer.getDoubleTy(), values.size());
  // The analyses see only this wrapper, and that no derivative comes out of it.
  Function* wrapper = create_like(
      *sandbox.function,
      FunctionType::get(slopes_type, map_to_vector(arguments, [](Value* any) { return any->getType(); }), false),
      "ebb.slopes_beside");
  wrapper->addFnAttr(constant_attribute);
  for (const auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoInline, Attribute::Cold})
    wrapper->addFnAttr(kind);
  wrapper->setMemoryEffects(sandbox.reads_memory ? MemoryEffects::readOnly() : MemoryEffects::none());
  IRBuilder<> builder(BasicBlock::Create(outer.getContext(), "entry", wrapper));
  const std::size_t count = sandbox.inputs.size();
  AllocaInst* inputs = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), count * input_bytes));
  inputs->setAlignment(Align(input_bytes));
  Value* slopes = builder.CreateAlloca(slopes_type);
  const auto as_double = [&](std::size_t index) {
    return builder.CreateFPCast(wrapper->getArg(index), builder.getDoubleTy());
  };
  for (const std::size_t index : seq(count))
    builder.CreateStore(wrapper->getArg(index),
                        builder.CreateConstGEP1_64(builder.getInt8Ty(), inputs, index * input_bytes));
  for (const std::size_t index : seq(values.size()))
    builder.CreateStore(as_double(count + 1 + index), builder.CreateConstGEP1_64(builder.getDoubleTy(), slopes, index));
  const bool is_single =
      any_of(drop_begin(arguments, count), [](const Value* any) { return any->getType()->isFloatTy(); });
  builder.CreateCall(
      library.support("slopes_beside"),
      {sandbox.function, inputs, as_double(count),
       ConstantFP::get(builder.getDoubleTy(), is_single ? 0x1p-23 : 0x1p-52), slopes, builder.getInt64(values.size())});
  builder.CreateRet(builder.CreateLoad(slopes_type, slopes));
  return outer.CreateCall(wrapper, arguments);
}

}  // namespace

bool add_probe(const ExactTest& test, const TestedPoint& point, Value& number, ControlFlow& control, const Flow& flow) {
  const Request& request = flow.request();
  if (!isa<BranchInst>(test.choice) || !test.is_narrow() || point.equalities.size() != 1 || request.is_on_device() ||
      flow.library().writes_text())
    return false;
  const TestedPoint::Equality& equality = point.equalities.front();
  std::optional<Arms> arms = find_blocks_of_arms(test, control, flow);
  if (!arms || !arms->is_plain || degree_of_measure(*equality.number) != 0 ||
      !is_worth_probing(*arms, *equality.number))
    return false;
  // A result that the short arm computes from the tested number has a slope of its own.
  const auto lacks_slope = [&](const Value* value) {
    return value->getType()->isFloatingPointTy() && !depends_on(*value, *equality.number) &&
           shares_inputs(*value, *arms, flow, deepest_short_value);
  };
  SmallVector<StoreInst*> stores;
  for (BasicBlock* block : arms->short_blocks)
    for (Instruction& step : *block)
      if (auto* store = dyn_cast<StoreInst>(&step);
          store && store->isSimple() && getLoadStoreType(store)->isFloatingPointTy())
        stores.push_back(store);
  BasicBlock* last = arms->short_blocks.empty() ? test.choice->getParent() : arms->short_blocks.back();
  const auto phis = filter_to_vector(make_pointer_range(arms->join->phis()), [&](const PHINode* phi) {
    return flow.contents(*phi).find_number() && lacks_slope(phi->getIncomingValueForBlock(last));
  });
  const std::size_t count = phis.size() + stores.size();
  if (count == 0 || count > detail::most_probed_results) return false;

  opened(test.choice);
  BasicBlock* end = end_of_short_arm(test, *arms);
  arms->short_blocks.insert(end);
  const auto before = map_to_vector(stores, [](StoreInst* store) -> Value* {
    return IRBuilder<>(store).CreateAlignedLoad(getLoadStoreType(store), store->getPointerOperand(), store->getAlign());
  });
  const std::optional<Sandbox> sandbox = make_sandbox(*arms, equality, phis, stores, before, flow.library());
  if (!sandbox) return true;
  auto values = map_to_vector(phis, [&](PHINode* phi) { return phi->getIncomingValueForBlock(end); });
  for (StoreInst* store : stores) values.push_back(store->getValueOperand());

  Instruction* exit = end->getTerminator();
  IRBuilder<> builder(exit);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(point.loses_derivative(test, builder), exit, false));
  opened(end->getTerminator());
  builder.SetCurrentDebugLocation(test.comparisons.front()->getDebugLoc());
  Value* slopes = call_probe(*sandbox, *equality.other, values, flow.library(), builder);
  Value* problem = builder.CreateGlobalString(curvature_problem);
  for (const auto [index, value] : enumerate(values)) {
    if (!lacks_slope(value)) continue;
    Value* slope = builder.CreateFPCast(builder.CreateExtractValue(slopes, index), value->getType());
    Value* has_slope = builder.CreateFCmpORD(slope, slope);
    Value* distance = builder.CreateFPCast(builder.CreateFSub(equality.number, equality.other), value->getType());
    Value* formula = with_curvature_check(builder.CreateFAdd(value, builder.CreateFMul(slope, distance)), distance,
                                          has_slope, number, problem, builder);
    Value* sloped = opened(builder.CreateSelect(has_slope, like(value, formula, builder), value));
    if (index >= phis.size()) {
      builder.Insert(stores[index - phis.size()]->clone())->setOperand(0, sloped);
      continue;
    }
    PHINode* merged = PHINode::Create(value->getType(), 2, value->getName(), exit->getParent()->begin());
    merged->addIncoming(value, end);
    merged->addIncoming(sloped, builder.GetInsertBlock());
    phis[index]->setIncomingValueForBlock(exit->getParent(), merged);
  }
  return true;
}

}  // namespace ebb::compiler
