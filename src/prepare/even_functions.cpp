#include "prepare/even_functions.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cmath>

#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"
#include "prepare/series.hpp"
#include "prepare/squares.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_steps = 32;

iterator_range<Use*> inputs_of(Instruction& step) {
  return isa<CallInst>(step) ? cast<CallInst>(step).args() : step.operands();
}

class Smoother {
 public:
  Smoother(CallBase& size, const DominatorTree& dominators) : size_(size) {
    SetVector<Instruction*> reached;
    reached.insert(&size);
    for (std::size_t next = 0; next < reached.size() && reached.size() <= most_steps; ++next)
      for (Instruction* user : map_range(reached[next]->users(), CastTo<Instruction>))
        if ((isa<BinaryOperator, UnaryOperator>(user) && user->getOpcode() != Instruction::FRem) ||
            !series_function(*user).empty())
          reached.insert(user);
    steps_.assign(reached.begin() + 1, reached.end());
    // A step's operands dominate it, so this puts them first.
    sort(steps_, [&](const Instruction* a, const Instruction* b) {
      if (a->getParent() == b->getParent()) return a->comesBefore(b);
      return dominators[a->getParent()]->getDFSNumIn() < dominators[b->getParent()]->getDFSNumIn();
    });
  }

  /// Later steps are smoothed first, since they must see the earlier ones unchanged.
  void run(bool has_higher_orders, SmallVectorImpl<WeakTrackingVH>& replaced) {
    sample();
    for (Instruction* step : reverse(steps_))
      if ((cancels(*step) || (has_higher_orders && is_curved_kink(*step))) && !is_square_of_size(*step) &&
          !is_singular_at(*step)) {
        smooth(*step);
        replaced.emplace_back(step);
      }
  }

 private:
  using Samples = SeriesAlgebra<Sampled>;

  void sample() {
    const Samples algebra({});
    samples_[&size_] = {0, 1};
    DenseMap<const Value*, double> unknowns;
    for (Instruction* step : steps_) {
      const auto operands = map_to_vector(inputs_of(*step), [&](const Use& operand) {
        if (const auto found = samples_.find(operand); found != samples_.end()) return found->second;
        const auto* known = dyn_cast<ConstantFP>(operand);
        if (known && !known->getType()->isX86_FP80Ty()) return algebra.constant(known->getValueAPF().convertToDouble());
        return algebra.constant(unknowns.try_emplace(operand, 1.3 + std::sin(unknowns.size() + 1.0)).first->second);
      });
      const StringRef name = series_function(*step);
      double value = 0;
      if (name == "pow")
        value = samples_.contains(step->getOperand(1)) ? NAN : std::pow(operands[0][0], operands[1][0]);
      if (!is_contained({"", "pow", "fmuladd"}, name)) value = Sampled::call(name, operands[0][0]);
      samples_[step] = algebra.of(*step, operands, value);
    }
  }

  [[nodiscard]] bool vanishes(const Value& value, unsigned term) const {
    const Samples::Series& series = samples_.at(&value);
    const double tolerance = value.getType()->isFloatTy() ? 1e-6 : 1e-12;
    return std::fabs(series[term]) <= tolerance * (std::fabs(series[2]) + std::fabs(series[series_order]));
  }

  [[nodiscard]] bool is_curved(const Instruction& step) const {
    return all_of(samples_.at(&step), [](double term) { return std::isfinite(term); }) && !vanishes(step, 2);
  }

  [[nodiscard]] bool cancels(Instruction& step) const {
    return is_curved(step) && vanishes(step, 1) && any_of(inputs_of(step), [&](const Use& operand) {
             return samples_.contains(operand) && !vanishes(*operand, 1);
           });
  }

  /// Whether other code uses a function of `fabs` that keeps its kink. Its even terms give the mean of the second
  /// derivatives on the two sides, which is right if another kink cancels this one.
  [[nodiscard]] bool is_curved_kink(const Instruction& step) const {
    return size_.getIntrinsicID() == Intrinsic::fabs && is_curved(step) && !vanishes(step, 1) &&
           any_of(step.users(), [&](const User* user) { return !samples_.contains(user) && !isa<FCmpInst>(user); });
  }

  /// Code that divides by r whenever it takes this step is not meant to run at 0, so it need not pay for that case.
  [[nodiscard]] bool is_singular_at(const Instruction& step) const {
    return any_of(map_range(size_.users(), CastTo<Instruction>), [&](const Instruction* division) {
      return division->getOpcode() == Instruction::FDiv && division->getOperand(1) == &size_ &&
             division->getParent() == step.getParent() && none_of(division->users(), IsaPred<SelectInst>);
    });
  }

  /// Gives a step the derivatives of its even terms at r = 0. The copy of the arithmetic starts from a zero that has no
  /// derivative.
  void smooth(Instruction& result) {
    const auto uses = to_vector(make_pointer_range(result.uses()));
    IRBuilder<> builder(result.getNextNode());
    builder.SetCurrentDebugLocation(result.getDebugLoc());
    const Emitted emitted{builder, result.getType()};
    const SeriesAlgebra<Emitted> algebra(emitted);
    Value* zero = emitted.constant(0);
    Value* is_zero = builder.CreateFCmpOEQ(passive(&size_, builder), zero);
    DenseMap<const Value*, SeriesAlgebra<Emitted>::Series> copies;
    copies[&size_] = algebra.constant(builder.CreateSelect(is_zero, zero, &size_));
    copies[&size_][1] = emitted.constant(1);
    SmallPtrSet<const Value*, 16> needed{&result};
    for (Instruction* step : reverse(steps_))
      if (needed.contains(step)) needed.insert(step->value_op_begin(), step->value_op_end());
    for (Instruction* step : make_filter_range(steps_, [&](const Instruction* any) { return needed.contains(any); })) {
      Instruction* copy = builder.Insert(step->clone(), step->getName());
      const auto operands = map_to_vector(inputs_of(*copy), [&](Use& operand) {
        const auto series = lookup_or(copies, operand, algebra.constant(operand));
        operand.set(series[0]);
        return series;
      });
      (copies[step] = algebra.of(*step, operands, copy))[0] = copy;
    }
    const auto& series = copies[&result];
    Value* square = square_of(size_, builder);
    Value* factor = emitted.sum(series[2], vanishes(result, 3) ? emitted.product(series[series_order], square) : zero);
    Value* formula =
        builder.CreateFAdd(series[0], builder.CreateFMul(builder.CreateSelect(is_zero, factor, zero), square));
    Value* smoothed = like(series[0], formula, builder);
    for (Use* use : uses) use->set(smoothed);
  }

  CallBase& size_;
  std::vector<Instruction*> steps_;
  DenseMap<const Value*, Samples::Series> samples_;
};

}  // namespace

void smooth_even_functions(Function& function, bool has_higher_orders) {
  const auto sizes = filter_to_vector(make_pointer_range(instructions(function)), [](const Instruction* any) {
    return any->getType()->isFloatingPointTy() && is_size(*any);
  });
  if (sizes.empty()) return;
  const DominatorTree dominators(function);
  dominators.updateDFSNumbers();
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction* size : sizes) Smoother(cast<CallBase>(*size), dominators).run(has_higher_orders, replaced);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

}  // namespace ebb::compiler
