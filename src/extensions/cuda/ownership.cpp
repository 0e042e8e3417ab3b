#include "extensions/cuda/ownership.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "extensions/cuda/calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_terms = 64;
constexpr std::size_t most_digits = 9;

/// A smaller stride between rows of threads is more likely an overlap than the width of a block.
constexpr std::int64_t narrowest_block = 4;

bool is_at_least(const Polynomial& a, const Polynomial& b) { return (a - b).as_constant().value_or(-1) >= 0; }

}  // namespace

Ownership::Ownership(ControlFlow& flow, const Uniformity& uniformity, DenseSet<const Loop*> shared_loops)
    : flow_(flow), uniformity_(uniformity), shared_loops_(std::move(shared_loops)) {
  for (const Instruction& instruction : instructions(flow.function()))
    if (const auto coordinate = coordinate_of(instruction)) is_read_[*coordinate] = true;
}

std::optional<Polynomial> Ownership::expand(const SCEV* expression) {
  ScalarEvolution& evolution = flow_.evolution();
  if (const auto* constant = dyn_cast<SCEVConstant>(expression)) return constant->getAPInt().trySExtValue();
  if (evolution.getTypeSizeInBits(expression->getType()) < index_bits) return expand_opaque(expression);
  if (const auto* cast = dyn_cast<SCEVCastExpr>(expression)) return expand(cast->getOperand());
  if (const auto* leaf = dyn_cast<SCEVUnknown>(expression)) {
    if (const auto coordinate = coordinate_of(*leaf->getValue())) return Polynomial::of(*coordinate);
    if (const auto extent = extent_of(*leaf->getValue())) return Polynomial::of(detail::coordinate_count + *extent);
  }
  const auto* recurrence = dyn_cast<SCEVAddRecExpr>(expression);
  const bool counts = recurrence && recurrence->isAffine() && recurrence->getLoop()->contains(access_);
  if (!counts && !isa<SCEVAddExpr, SCEVMulExpr>(expression)) return expand_opaque(expression);
  std::optional<Polynomial> result;
  for (const SCEV* operand : expression->operands()) {
    std::optional<Polynomial> part = expand(operand);
    if (!part) return std::nullopt;
    if (counts && result) {  // start + step * counter
      const Loop* loop = recurrence->getLoop();
      uses_iteration_ |= shared_loops_.contains(loop);
      if (!shared_loops_.contains(loop)) counters_[unknown_for(loop)] = loop;
      part = *part * Polynomial::of(unknown_for(loop));
    }
    if (result) part = isa<SCEVMulExpr>(expression) ? *result * *part : *result + *part;
    if (part->terms().size() > most_terms) return std::nullopt;
    result = std::move(part);
  }
  return result;
}

/// Turns an expression that cannot be expanded into one unknown. That fails unless all threads agree on its value.
std::optional<Polynomial> Ownership::expand_opaque(const SCEV* expression) {
  const auto varies_in = [&](const Loop* loop) {
    uses_iteration_ |= loop != nullptr;
    return loop && !(shared_loops_.contains(loop) && loop->contains(access_));
  };
  const bool varies = SCEVExprContains(expression, [&](const SCEV* part) {
    if (const auto* recurrence = dyn_cast<SCEVAddRecExpr>(part)) return varies_in(recurrence->getLoop());
    const auto* leaf = isa<SCEVUnknown>(part) ? dyn_cast<Instruction>(cast<SCEVUnknown>(part)->getValue()) : nullptr;
    return leaf && (!uniformity_.is_uniform(*leaf) || varies_in(flow_.loops().getLoopFor(leaf->getParent())));
  });
  return varies ? std::nullopt : std::optional(Polynomial::of(unknown_for(expression)));
}

std::optional<Numeral> Ownership::as_numeral(const std::optional<Polynomial>& polynomial) const {
  if (!polynomial) return std::nullopt;
  const auto is_digit = [&](Unknown unknown) { return unknown < uniformity_.group() || counters_.contains(unknown); };
  Numeral numeral;
  for (const auto& [product, coefficient] : polynomial->terms()) {
    if (count_if(product, is_digit) > 1) return std::nullopt;
    Polynomial::Product others = product;
    erase_if(others, is_digit);
    const auto digit = find_if(product, is_digit);
    (digit == product.end() ? numeral.rest : numeral.places[*digit]).add(others, coefficient);
  }
  return numeral.places.size() > most_digits ? std::nullopt : std::optional(numeral);
}

void Ownership::add_guard(const Value& condition, bool holds) {
  using namespace PatternMatch;
  const Value* left = nullptr;
  const Value* right = nullptr;
  if (holds ? match(&condition, m_LogicalAnd(m_Value(left), m_Value(right)))
            : match(&condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    add_guard(*left, holds);
    return add_guard(*right, holds);
  }
  const auto* comparison = dyn_cast<ICmpInst>(&condition);
  if (!comparison || !comparison->getOperand(0)->getType()->isIntegerTy()) return;
  const CmpInst::Predicate predicate = holds ? comparison->getPredicate() : comparison->getInversePredicate();
  const auto a = expand(flow_.evolution().getSCEV(comparison->getOperand(0)));
  const auto b = expand(flow_.evolution().getSCEV(comparison->getOperand(1)));
  if (!a || !b || predicate == CmpInst::ICMP_NE) return;
  const Polynomial difference = ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate) ? *b - *a : *a - *b;
  const auto numeral = as_numeral(CmpInst::isNonStrictPredicate(predicate) ? difference - 1 : difference);
  if (!numeral || numeral->places.empty()) return;
  // A lower bound is of no use, and `i - 1U >= k` would not even be one.
  if (any_of(numeral->places, [](const auto& place) { return place.second.constant_term() < 0; })) return;
  guards_.sources.emplace_back(comparison, holds);
  const bool is_zero = predicate == CmpInst::ICMP_EQ || numeral->rest == -1;
  (is_zero ? guards_.zero : guards_.negative).push_back(*numeral);
}

void Ownership::collect_guards() {
  guards_ = {};
  const BasicBlock* block = access_->getParent();
  for (const DomTreeNode* above = flow_.dominators().getNode(block)->getIDom(); above; above = above->getIDom())
    if (const auto* branch = dyn_cast<BranchInst>(above->getBlock()->getTerminator());
        branch && branch->isConditional())
      for (const unsigned side : {0, 1})
        if (flow_.dominators().dominates(BasicBlockEdge(above->getBlock(), branch->getSuccessor(side)), block))
          add_guard(*branch->getCondition(), side == 0);
}

/// Returns strict upper bounds on the sum of the `lower` digits times their place values.
SmallVector<Polynomial> Ownership::spans(const Numeral& numeral, ArrayRef<Unknown> lower) {
  assert(!lower.empty() && "the lowest digit has no digits below it to span");
  SmallVector<Polynomial> found;
  const Polynomial& top = numeral.places.at(lower.back());
  if (const Loop* loop = counters_.lookup(lower.back())) {
    if (const SCEV* last = flow_.last_iteration(*loop))
      if (const auto count = as_numeral(expand(last)); count && count->places.empty())
        found.push_back(top * (count->rest + 1));
    if (const unsigned most = flow_.evolution().getSmallConstantMaxTripCount(loop)) found.push_back(top * most);
  } else {
    found.push_back(top * Polynomial::of(detail::coordinate_count + lower.back()));
  }
  // If x < w, and the top digits are unit * x, they span unit * w.
  for (const Numeral& guard : guards_.negative) {
    assert(!guard.places.empty() && "add_guard keeps only conditions on digits");
    const ArrayRef<Unknown> guarded = lower.take_back(guard.places.size());
    const Polynomial& unit = numeral.places.at(guarded.front());
    if (!all_of(guard.places, [&](const auto& place) {
          return is_contained(guarded, place.first) && numeral.places.at(place.first) == unit * place.second;
        }))
      continue;
    const Polynomial limit = guard.rest * -1;
    found.push_back(unit * limit);
    if (limit.constant_term() < 0) found.push_back(unit * (limit - limit.constant_term()));
  }
  return found;
}

/// Appends the remaining digits to `lower`, from the least significant on, and backtracks if it must. Returns whether
/// there is an order in which each place value is at least the span of the digits below it.
bool Ownership::order_digits(const Numeral& numeral, std::int64_t least_unit, Digits& lower, Extents& extents) {
  assert(lower.size() <= numeral.places.size() && "each digit is ordered at most once");
  if (lower.size() == numeral.places.size()) return true;
  const SmallVector<Polynomial> bounds = lower.empty() ? SmallVector<Polynomial>{least_unit} : spans(numeral, lower);
  for (const auto& [digit, place] : numeral.places) {
    if (is_contained(lower, digit)) continue;
    Extents needed = extents;
    if (none_of(bounds, [&](const Polynomial& bound) { return is_at_least(place, bound); })) {
      // In tile[threadIdx.y][threadIdx.x], the block must be no wider than the tile.
      if (lower.empty() || lower.back() >= thread_coordinates) continue;
      const std::int64_t below = numeral.places.at(lower.back()).as_constant().value_or(0);
      const std::int64_t width = below > 0 ? place.as_constant().value_or(0) / below : 0;
      if (width < narrowest_block) continue;
      needed.limit(lower.back(), width);
    }
    lower.push_back(digit);
    if (order_digits(numeral, least_unit, lower, needed)) {
      extents = needed;
      return true;
    }
    lower.pop_back();
  }
  return false;
}

std::optional<Footprint> Ownership::prove(const Instruction& access) {
  assert((isa<LoadInst, StoreInst>(access)) && "only a load or a store has one address");
  access_ = &access;
  uses_iteration_ = false;
  auto address = as_numeral(expand(flow_.evolution().getSCEV(const_cast<Value*>(getLoadStorePointerOperand(&access)))));
  if (!address) return std::nullopt;
  Footprint footprint{.address = *address, .size = Access(access).size, .needs_position = uses_iteration_};
  collect_guards();
  footprint.conditions = guards_.sources;
  Digits known;
  for (const Numeral& equation : guards_.zero)
    if (Digits fixed; order_digits(equation, 1, fixed, footprint.extents)) append_range(known, fixed);
  for (const Unknown digit : known) address->places.erase(digit);
  footprint.needs_position |= !known.empty();
  Digits digits;
  if (!order_digits(*address, footprint.size, digits, footprint.extents)) return std::nullopt;
  footprint.unit = digits.empty() ? Offsets::endless : address->places.at(digits.front()).constant_term();
  for (const unsigned coordinate : seq<unsigned>(uniformity_.group())) {
    if (is_contained(known, coordinate) || is_contained(digits, coordinate)) continue;
    if (is_read_[coordinate]) return std::nullopt;
    footprint.extents.limit(coordinate, 1);
  }
  return footprint;
}

bool share_owner(const Footprint& a, const Footprint& b) {
  const auto distance = (b.address.rest - a.address.rest).as_constant();
  return a.address.places == b.address.places && distance &&
         std::max(a.size, *distance + b.size) - std::min<std::int64_t>(*distance, 0) <= a.unit;
}

}  // namespace ebb::compiler
