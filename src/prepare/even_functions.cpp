#include "prepare/even_functions.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cmath>

#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"
#include "prepare/squares.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_steps = 32;
constexpr unsigned order = 4;

/// Returns the name, without its suffix, of a <cmath> function whose series is known here. It is empty for any other.
StringRef function_of(const Instruction& step) {
  const auto* call = dyn_cast<CallInst>(&step);
  StringRef name = call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
  if (name.consume_front("llvm.")) name = name.split('.').first;
  for (const StringRef known : split("exp expm1 log log1p sin cos sinh cosh sqrt pow fmuladd", ' '))
    if ((name == known || name == known.str() + "f" || name == known.str() + "l") &&
        call->getCalledFunction()->isDeclaration())
      return known;
  return "";
}

/// Arithmetic on sample values.
struct Sampled {
  using Number = double;

  static double constant(double value) { return value; }
  static double sum(double a, double b) { return a + b; }
  static double product(double a, double b) { return a * b; }
  static double inverse(double a) { return 1 / a; }

  static double call(StringRef name, double x) {
    using Function = double (*)(double);
    const std::pair<StringRef, Function> table[] = {{"exp", std::exp},     {"expm1", std::expm1}, {"log", std::log},
                                                    {"log1p", std::log1p}, {"sin", std::sin},     {"cos", std::cos},
                                                    {"sinh", std::sinh},   {"cosh", std::cosh},   {"sqrt", std::sqrt}};
    return find_if(table, [&](const auto& row) { return row.first == name; })->second(x);
  }
};

/// The arithmetic of Sampled, emitted as instructions.
struct Emitted {
  using Number = Value*;

  [[nodiscard]] Value* constant(double value) const { return ConstantFP::get(type, value); }
  Value* sum(Value* a, Value* b) const {
    if (a == constant(0) || b == constant(0)) return a == constant(0) ? b : a;
    return builder.CreateFAdd(a, b);
  }
  Value* product(Value* a, Value* b) const {
    if (a == constant(0) || b == constant(0)) return constant(0);
    if (a == constant(1) || b == constant(1)) return a == constant(1) ? b : a;
    return builder.CreateFMul(a, b);
  }
  Value* inverse(Value* a) const { return builder.CreateFDiv(constant(1), a); }
  Value* call(StringRef name, Value* x) const { return call_maths(builder, name, x); }

  IRBuilderBase& builder;
  Type* type;
};

/// Power series in r, up to `order`.
template <class Arithmetic>
class SeriesAlgebra {
 public:
  using Number = typename Arithmetic::Number;
  using Series = std::array<Number, order + 1>;

  explicit SeriesAlgebra(Arithmetic arithmetic) : do_(arithmetic) {}

  [[nodiscard]] Series constant(Number value) const {
    Series series;
    series.fill(do_.constant(0));
    series[0] = value;
    return series;
  }

  /// Returns the series of a step's result from those of its operands. `value` is the step's own result at r = 0.
  Series of(const Instruction& step, ArrayRef<Series> operands, Number value) const {
    const Series& a = operands.front();
    const StringRef name = function_of(step);
    switch (step.getOpcode()) {
      case Instruction::FAdd:
        return sum(a, operands[1], 1);
      case Instruction::FSub:
        return sum(a, operands[1], -1);
      case Instruction::FNeg:
        return sum(constant(do_.constant(0)), a, -1);
      case Instruction::FMul:
        return product(a, operands[1]);
      case Instruction::FDiv:
        return product(a, power(operands[1], do_.constant(-1), do_.inverse(operands[1][0])));
      default:
        if (name == "fmuladd") return sum(product(a, operands[1]), operands[2], 1);
        if (name == "pow" || name == "sqrt") return power(a, name == "pow" ? operands[1][0] : do_.constant(0.5), value);
        return composed(a, derivatives(name, a[0], value));
    }
  }

 private:
  [[nodiscard]] Number times(Number a, double factor) const { return do_.product(a, do_.constant(factor)); }

  [[nodiscard]] Series sum(Series a, const Series& b, double sign) const {
    for (unsigned k = 0; k <= order; ++k) a[k] = do_.sum(a[k], times(b[k], sign));
    return a;
  }

  [[nodiscard]] Series product(const Series& a, const Series& b) const {
    Series c = constant(do_.constant(0));
    for (unsigned i = 0; i <= order; ++i)
      for (unsigned j = 0; i + j <= order; ++j) c[i + j] = do_.sum(c[i + j], do_.product(a[i], b[j]));
    return c;
  }

  /// g(x0 + h) is the sum of g^(k)(x0) h^k / k!.
  [[nodiscard]] Series composed(Series h, const Series& derivatives) const {
    h[0] = do_.constant(0);
    Series total = constant(derivatives[0]);
    Series term = constant(do_.constant(1));
    double factorial = 1;
    for (unsigned k = 1; k <= order; factorial *= ++k) {
      term = product(term, h);
      total = sum(total, product(term, constant(derivatives[k])), 1 / factorial);
    }
    return total;
  }

  [[nodiscard]] Series power(const Series& base, Number exponent, Number value) const {
    Series all = constant(value);
    for (unsigned k = 1; k <= order; ++k)
      all[k] = do_.product(do_.product(all[k - 1], do_.sum(exponent, do_.constant(1.0 - k))), do_.inverse(base[0]));
    return composed(base, all);
  }

  [[nodiscard]] Series derivatives(StringRef name, Number x, Number y) const {
    Series all = constant(y);
    if (name.starts_with("exp")) {
      std::fill(all.begin() + 1, all.end(), do_.sum(y, do_.constant(name == "exp" ? 0 : 1)));
    } else if (name.starts_with("log")) {
      all[1] = do_.inverse(do_.sum(x, do_.constant(name == "log" ? 0 : 1)));
      for (unsigned k = 2; k <= order; ++k) all[k] = times(do_.product(all[k - 1], all[1]), 1.0 - k);
    } else {
      const std::string other = (name.starts_with("sin") ? "cos" : "sin") + name.drop_front(3).str();
      all[1] = times(do_.call(other, x), name == "cos" ? -1 : 1);
      for (unsigned k = 2; k <= order; ++k) all[k] = times(all[k - 2], name.ends_with("h") ? 1 : -1);
    }
    return all;
  }

  Arithmetic do_;
};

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
            !function_of(*user).empty())
          reached.insert(user);
    steps_.assign(reached.begin() + 1, reached.end());
    // A step's operands dominate it, so this puts them first.
    sort(steps_, [&](const Instruction* a, const Instruction* b) {
      if (a->getParent() == b->getParent()) return a->comesBefore(b);
      return dominators[a->getParent()]->getDFSNumIn() < dominators[b->getParent()]->getDFSNumIn();
    });
  }

  /// Later steps are smoothed first, since they must see the earlier ones unchanged.
  void run(SmallVectorImpl<WeakTrackingVH>& replaced) {
    sample();
    for (Instruction* step : reverse(steps_))
      if (cancels(*step) && !is_square_of_size(*step) && !is_singular_at(*step)) {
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
      const StringRef name = function_of(*step);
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
    return std::fabs(series[term]) <= tolerance * (std::fabs(series[2]) + std::fabs(series[order]));
  }

  [[nodiscard]] bool cancels(Instruction& step) const {
    return all_of(samples_.at(&step), [](double term) { return std::isfinite(term); }) && vanishes(step, 1) &&
           !vanishes(step, 2) && any_of(inputs_of(step), [&](const Use& operand) {
             return samples_.contains(operand) && !vanishes(*operand, 1);
           });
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
    Value* factor = emitted.sum(series[2], vanishes(result, 3) ? emitted.product(series[order], square) : zero);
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

void smooth_even_functions(Function& function) {
  removeUnreachableBlocks(function);
  const auto sizes = filter_to_vector(make_pointer_range(instructions(function)), [](const Instruction* any) {
    return any->getType()->isFloatingPointTy() && is_size(*any);
  });
  if (sizes.empty()) return;
  const DominatorTree dominators(function);
  dominators.updateDFSNumbers();
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction* size : sizes) Smoother(cast<CallBase>(*size), dominators).run(replaced);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

}  // namespace ebb::compiler
