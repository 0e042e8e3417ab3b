#include "short_cuts/exact_tests.hpp"

#include <llvm/IR/PatternMatch.h>

#include <cmath>

#include "prepare/squares.hpp"
#include "short_cuts/points.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_condition = 4;
constexpr double widest_band = 1e-6;

/// Matches `a && b` if `is_and`, and otherwise `a || b`.
bool match_junction(Value* node, bool is_and, Value*& a, Value*& b) {
  return is_and ? match(node, m_LogicalAnd(m_Value(a), m_Value(b))) : match(node, m_LogicalOr(m_Value(a), m_Value(b)));
}

/// Returns the band that holds if a comparison of order has this value.
std::optional<Band> band_of(FCmpInst& comparison, bool value) {
  const auto order = CmpInst::getOrderedPredicate(value ? comparison.getPredicate() : comparison.getInversePredicate());
  const bool is_less = order == CmpInst::FCMP_OLT || order == CmpInst::FCMP_OLE;
  if (!is_less && order != CmpInst::FCMP_OGT && order != CmpInst::FCMP_OGE) return std::nullopt;
  Value* low = comparison.getOperand(is_less ? 0 : 1);
  Value* high = comparison.getOperand(is_less ? 1 : 0);
  const std::optional<double> top = constant_value(*high);
  if (const unsigned degree = isa<Constant>(low) ? 0 : degree_of_measure(*low)) {
    const double widest = std::pow(widest_band, degree);
    if (top ? *top < 0 || *top > widest : is_size(*high)) return std::nullopt;
    return Band{&comparison, low, high, widest};
  }
  if (top && *top > 0 && *top <= widest_band) return Band{&comparison, low, high, widest_band};
  if (const auto bottom = constant_value(*low); bottom && *bottom < 0 && *bottom >= -widest_band)
    return Band{&comparison, high, low, widest_band};
  return std::nullopt;
}

/// Adds the comparisons that must find their numbers equal if the node has this value.
void add_implied(Value* node, bool value, ExactTest& test, unsigned depth) {
  Value* a = nullptr;
  Value* b = nullptr;
  if (auto* comparison = dyn_cast<FCmpInst>(node)) {
    if (comparison->getOperand(0) == comparison->getOperand(1)) return;
    const std::optional<Band> band = band_of(*comparison, value);
    if (band) test.bands.push_back(*band);
    if (band || (comparison->isEquality() && (comparison->getOrderedPredicate() == CmpInst::FCMP_OEQ) == value))
      test.comparisons.push_back(comparison);
  } else if (depth > 0 && match(node, m_Not(m_Value(a)))) {
    add_implied(a, !value, test, depth - 1);
  } else if (depth > 0 && match_junction(node, value, a, b)) {
    for (Value* part : {a, b}) add_implied(part, value, test, depth - 1);
  }
}

void add_tests(ExactTest test, SmallVectorImpl<ExactTest>& tests, unsigned depth) {
  add_implied(test.decider, test.decides, test, depth);
  // Beside an equality, a bound that may be wide is an ordinary condition, as in `w == 0 && r < cut_off`.
  const auto may_be_wide = [](const Band& band) { return !isa<Constant>(band.bound); };
  if (test.bands.size() < test.comparisons.size() || !all_of(test.bands, may_be_wide)) {
    for (const Band& band : make_filter_range(test.bands, may_be_wide)) erase(test.comparisons, band.comparison);
    erase_if(test.bands, may_be_wide);
  }
  Value* a = nullptr;
  Value* b = nullptr;
  if (!test.comparisons.empty()) {
    tests.push_back(test);
  } else if (depth > 0 && match(test.decider, m_Not(m_Value(a)))) {
    add_tests({test.choice, test.short_when, a, !test.decides}, tests, depth - 1);
  } else if (depth > 0 && match_junction(test.decider, !test.decides, a, b)) {
    for (Value* part : {a, b}) add_tests({test.choice, test.short_when, part, test.decides}, tests, depth - 1);
  }
}

/// Rebuilds the condition `node` with the constant `value` in the place of its part `old`.
Value* substituted(Value* node, const Value* old, bool value, IRBuilderBase& builder, unsigned depth) {
  if (node == old) return builder.getInt1(value);
  Value* a = nullptr;
  Value* b = nullptr;
  if (depth > 0 && match(node, m_Not(m_Value(a)))) {
    Value* inner = substituted(a, old, value, builder, depth - 1);
    return inner == a ? node : builder.CreateNot(inner);
  }
  for (const bool is_and : {false, true}) {
    if (depth == 0 || !match_junction(node, is_and, a, b)) continue;
    Value* left = substituted(a, old, value, builder, depth - 1);
    Value* right = substituted(b, old, value, builder, depth - 1);
    if (left == a && right == b) return node;
    if (left == builder.getInt1(is_and) || right == builder.getInt1(is_and)) return isa<Constant>(left) ? right : left;
    return is_and ? builder.CreateLogicalAnd(left, right) : builder.CreateLogicalOr(left, right);
  }
  return node;
}

}  // namespace

Value* ExactTest::condition() const {
  return isa<BranchInst>(choice) ? cast<BranchInst>(choice)->getCondition() : choice->getOperand(0);
}

bool ExactTest::is_narrow() const {
  return all_of(bands, [&](const Band& band) {
    const auto is_other_side = [&](const Band& other) {
      return other.tested == band.tested && constant_value(*other.bound) == -*constant_value(*band.bound);
    };
    return constant_value(*band.bound) && (degree_of_measure(*band.tested) != 0 || any_of(bands, is_other_side));
  });
}

Value* ExactTest::is_equal(IRBuilderBase& builder) const {
  Value* holds = decides ? decider : builder.CreateNot(decider);
  for (const Band& band : is_narrow() ? ArrayRef<Band>() : ArrayRef(bands))
    for (Value* number : {band.tested, band.bound}) {
      Value* size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, number);
      holds =
          builder.CreateLogicalAnd(holds, builder.CreateFCmpOLE(size, ConstantFP::get(size->getType(), band.widest)));
    }
  return holds;
}

Value* ExactTest::has_other_reason(IRBuilderBase& builder) const {
  Value* rest = condition_if_unequal(builder);
  return short_when ? rest : builder.CreateNot(rest);
}

Value* ExactTest::condition_if_unequal(IRBuilderBase& builder) const {
  return substituted(condition(), decider, !decides, builder, deepest_condition);
}

SmallVector<ExactTest, 1> exact_tests_of(Instruction& choice) {
  SmallVector<ExactTest, 1> tests;
  const auto* branch = dyn_cast<BranchInst>(&choice);
  if (branch ? !branch->isConditional() : !(isa<SelectInst>(choice) && choice.getType()->isFloatingPointTy()))
    return tests;
  Value* condition = branch ? branch->getCondition() : choice.getOperand(0);
  for (const bool short_when : {false, true})
    add_tests({&choice, short_when, condition, short_when}, tests, deepest_condition);
  return tests;
}

}  // namespace ebb::compiler
