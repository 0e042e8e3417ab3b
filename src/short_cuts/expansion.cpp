#include "short_cuts/expansion.hpp"

#include <cmath>

#include "ir/operations.hpp"
#include "prepare/squares.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr int term_count = series_order + 1;
constexpr unsigned deepest_formula = 200;
constexpr double small_step = 0x1p-13;
constexpr double cancellation = 1e-12;

/// Returns the value whose series is that of a call of `like` or `checked`, or of a size that follows a sign
/// (prepare/odd_functions.hpp). Returns null for any other call.
Value* passed_on(const CallBase& call) {
  const StringRef kind = identity_kind(call);
  if (kind != "carry") return kind == "checked" ? call.getArgOperand(0) : nullptr;
  if (constant_value(*call.getArgOperand(2)) == 1) return call.getArgOperand(1);
  const Value* value = call.getArgOperand(0);
  Value* size = identity_kind(*value) == "constant" ? cast<CallBase>(value)->getArgOperand(0) : nullptr;
  return size && is_size(*size) ? size : nullptr;
}

}  // namespace

Samples::Samples(const TestedPoint& point, const Arms& arms, ControlFlow& control)
    : at(point, arms, control, {}, 0), beside(point, arms, control, {small_step}, 0) {
  at.results(false);
  beside.results(false);
}

auto Expansion::Arithmetic::sum(Number a, Number b) const -> Number {
  const double sample = a.sample + b.sample;
  if (std::fabs(sample) < cancellation * std::fabs(a.sample)) return constant(0);
  return {sample, emitted.sum(a.code, b.code)};
}

auto Expansion::Arithmetic::product(Number a, Number b) const -> Number {
  return {a.sample * b.sample, emitted.product(a.code, b.code)};
}

auto Expansion::Arithmetic::call(StringRef name, Number x) const -> Number {
  const double sample = Sampled::call(name, x.sample);
  return isa<Constant>(x.code) && (sample == 0 || sample == 1) ? constant(sample)
                                                               : Number{sample, emitted.call(name, x.code)};
}

Expansion::Expansion(const TestedPoint& point, std::size_t moved, const Arms& arms, Samples& samples, Emitted code,
                     Fetch fetch)
    : point_(point), moved_(moved), samples_(samples), do_{code}, algebra_(do_), fetch_(fetch) {
  for (const ArmResult& result : arms.results) generals_[&result.user()] = *result.general;
  for (const auto& equality : point.equalities) moves_[equality.number] = true;
}

std::optional<Expansion::Line> Expansion::line_of(Value& value) {
  const std::optional<Laurent> series = of(value);
  if (!series || series->low < 0 || series->low + series->known < 2) return std::nullopt;
  const Algebra::Series terms = starting_at(0, *series).terms;
  if (!std::isfinite(terms[0].sample + terms[1].sample)) return std::nullopt;
  return Line{terms[0].code, terms[1].code};
}

bool Expansion::moves(const Value& value, unsigned depth) {
  if (const auto known = moves_.find(&value); known != moves_.end()) return known->second;
  const auto* step = dyn_cast<Instruction>(&value);
  const auto* call = dyn_cast<CallBase>(&value);
  const bool is_formula = step && depth < deepest_formula && step->getType()->isFloatingPointTy() &&
                          !isa<PHINode>(step) && !(call && call->hasFnAttr(constant_attribute));
  const bool result =
      generals_.contains(&value) || (step && samples_.beside.chosen(*step)) ||
      (is_formula && any_of(step->operand_values(), [&](const Value* operand) { return moves(*operand, depth + 1); }));
  return moves_[&value] = result;
}

auto Expansion::of(Value& value) -> std::optional<Laurent> {
  if (const auto known = series_.find(&value); known != series_.end()) return known->second;
  const auto* equality = find_if(point_.equalities, [&](const auto& any) { return any.number == &value; });
  std::optional<Laurent> series;
  if (equality != point_.equalities.end()) {
    series = equality->other == &value ? fixed(value) : of(*equality->other);
    if (series && equality == &point_.equalities[moved_])
      series = sum(*series, {algebra_.constant(do_.constant(1)), 1}, 1);
  } else {
    series = moves(value, 0) ? computed(cast<Instruction>(value)) : fixed(value);
  }
  return series_[&value] = series;
}

auto Expansion::fixed(Value& value) -> std::optional<Laurent> {
  Value* code = fetch_(&value);
  if (!code) return std::nullopt;
  return trimmed(
      {algebra_.constant({samples_.at.sample(value), do_.emitted.builder.CreateFPCast(code, do_.emitted.type)})});
}

auto Expansion::computed(Instruction& step) -> std::optional<Laurent> {
  auto* call = dyn_cast<CallBase>(&step);
  Value* same = generals_.lookup(&step);
  if (!same) same = samples_.beside.chosen(step);
  if (isa<FPExtInst, FPTruncInst, FreezeInst>(step)) same = step.getOperand(0);
  if (call) same = passed_on(*call);
  if (same) return of(*same);
  SmallVector<Laurent, 3> operands;
  for (const Use& operand : call ? call->args() : step.operands()) {
    const std::optional<Laurent> series = operand->getType()->isFloatingPointTy() ? of(*operand) : std::nullopt;
    if (!series) return std::nullopt;
    operands.push_back(*series);
  }
  switch (step.getOpcode()) {
    case Instruction::FAdd:
      return sum(operands[0], operands[1], 1);
    case Instruction::FSub:
      return sum(operands[0], operands[1], -1);
    case Instruction::FNeg:
      return product(operands[0], {algebra_.constant(do_.constant(-1))});
    case Instruction::FMul:
      return product(operands[0], operands[1]);
    case Instruction::FDiv:
      if (const std::optional<Laurent> reciprocal = inverse(operands[1])) return product(operands[0], *reciprocal);
      return std::nullopt;
    default:
      return call ? called(*call, operands) : std::nullopt;
  }
}

auto Expansion::called(const CallBase& call, ArrayRef<Laurent> operands) -> std::optional<Laurent> {
  const StringRef name = series_function(call);
  const Laurent& a = operands.front();
  if (operation_of(call) == Operation::scale) return product(a, operands[1]);
  if (name == "fmuladd") return sum(product(a, operands[1]), operands[2], 1);
  if (name == "pow") return power(a, operands[1]);
  if (!name.empty()) return function(name, a);
  if (!is_size(call)) return std::nullopt;
  // This is fabs or hypot.
  return function("sqrt",
                  operands.size() == 1 ? product(a, a) : sum(product(a, a), product(operands[1], operands[1]), 1));
}

auto Expansion::function(StringRef name, const Laurent& a) const -> std::optional<Laurent> {
  const bool is_root = name == "sqrt";
  if (is_root && a.known == 0) return Laurent{a.terms, a.low / 2, 0};
  if (is_root ? a.low % 2 != 0 : a.low < 0) return std::nullopt;
  const Laurent x = is_root ? a : starting_at(0, a);
  return trimmed({algebra_.function(name, x.terms, do_.call(name, x.terms[0])), x.low / 2, x.known});
}

auto Expansion::power(const Laurent& base, const Laurent& exponent) const -> std::optional<Laurent> {
  constexpr double largest_whole = 8;
  const double whole = exponent.terms[0].sample;
  const bool is_constant = exponent.low == 0 && isa<Constant>(exponent.terms[0].code) &&
                           all_of(drop_begin(exponent.terms), [](const auto& term) { return term.sample == 0; });
  if (is_constant && whole == std::floor(whole) && whole >= 1 && whole <= largest_whole) {
    Laurent result = base;
    for (int factors = 1; factors < whole; ++factors) result = product(result, base);
    return result;
  }
  const std::optional<Laurent> logarithm = function("log", base);
  return logarithm ? function("exp", product(exponent, *logarithm)) : std::nullopt;
}

auto Expansion::inverse(const Laurent& a) const -> std::optional<Laurent> {
  if (a.known == 0) return std::nullopt;
  return Laurent{algebra_.inverse(a.terms), -a.low, a.known};
}

auto Expansion::sum(const Laurent& a, const Laurent& b, double sign) const -> Laurent {
  const int low = std::min(a.low, b.low);
  const Laurent first = starting_at(low, a);
  const Laurent second = starting_at(low, b);
  return trimmed({algebra_.sum(first.terms, second.terms, sign), low, std::min(first.known, second.known)});
}

auto Expansion::product(const Laurent& a, const Laurent& b) const -> Laurent {
  return {algebra_.product(a.terms, b.terms), a.low + b.low, std::min(a.known, b.known)};
}

auto Expansion::starting_at(int low, Laurent a) const -> Laurent {
  const int shift = std::min(a.low - low, term_count);
  std::shift_right(a.terms.begin(), a.terms.end(), shift);
  std::fill_n(a.terms.begin(), shift, do_.constant(0));
  return {a.terms, low, std::min(a.known + shift, term_count)};
}

auto Expansion::trimmed(Laurent a) const -> Laurent {
  for (; a.known > 0 && a.terms[0].sample == 0; --a.known, ++a.low) {
    std::shift_left(a.terms.begin(), a.terms.end(), 1);
    a.terms.back() = do_.constant(0);
  }
  return a;
}

}  // namespace ebb::compiler
