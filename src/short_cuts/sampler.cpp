#include "short_cuts/sampler.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/xxhash.h>

#include <cmath>
#include <complex>

#include "ir/compatibility.hpp"
#include "ir/devices.hpp"
#include "ir/operations.hpp"
#include "prepare/folding.hpp"
#include "prepare/squares.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// How many steps the evaluation follows back before the test. Steps within the arms are always followed.
constexpr unsigned longest_history = 12;
constexpr double rounding = 1e-13;
/// A constant of this size lies well beyond any displacement.
constexpr double least_large = 1e-3;

struct Analytic {
  StringLiteral name;
  double (*at)(double);
  bool is_singular_at_zero = false;
};

// clang-format off
constexpr Analytic analytic[] = {
    {"exp", std::exp}, {"exp2", std::exp2}, {"expm1", std::expm1}, {"log1p", std::log1p}, {"erf", std::erf},
    {"sin", std::sin}, {"cos", std::cos}, {"tan", std::tan}, {"atan", std::atan}, {"asinh", std::asinh},
    {"sinh", std::sinh}, {"cosh", std::cosh}, {"tanh", std::tanh}, {"asin", std::asin}, {"atanh", std::atanh},
    {"log", std::log, true}, {"log2", std::log2, true}, {"log10", std::log10, true}, {"sqrt", std::sqrt, true},
};
// clang-format on

/// A number between 0.5 and 1.5 that depends on all its inputs, and is the same in each compilation.
double scrambled(StringRef name, ArrayRef<double> inputs) {
  const std::uint64_t hash =
      xxh3_64bits(name) ^ xxh3_64bits({reinterpret_cast<const std::uint8_t*>(inputs.data()), inputs.size() * 8});
  return 0.5 + std::ldexp(static_cast<double>(hash), -64);
}

unsigned lanes_of(const Value& value) {
  const auto* vector = dyn_cast<FixedVectorType>(value.getType());
  return vector ? vector->getNumElements() : 1;
}

/// Returns "exp" for llvm.exp.f64, for expf, and for the device's version of either.
StringRef stem_of(const CallBase& call) {
  StringRef name = call.getCalledOperand()->getName();
  if (name.consume_front("llvm.")) return name.split('.').first;
  name.consume_front(maths_prefix(*call.getModule()));
  if (!call.getType()->isDoubleTy()) name.consume_back(call.getType()->isFloatTy() ? "f" : "l");
  return name;
}

}  // namespace

bool Sampler::Pair::agrees() const {
  return std::isfinite(general) && std::fabs(general - short_cut) <= rounding * std::fabs(short_cut);
}

Sampler::Sampler(const TestedPoint& point, const Arms& arms, ControlFlow& control, Displacement displacement,
                 unsigned seed)
    : point_(point), arms_(arms), control_(control), displacement_(displacement), seed_(seed) {}

SmallVector<Sampler::Pair> Sampler::results(bool is_cache) {
  // The phis of the general arm are proved steady by induction: each round drops those for which the step fails.
  for (;;) {
    restart(is_cache);
    SmallVector<Pair> pairs;
    for (const auto& [index, result] : enumerate(arms_.results))
      for (const unsigned lane : seq(lanes_of(**result.general))) {
        if (!is_possible(*result.general)) {
          pairs.push_back({0, 0, index});
          continue;
        }
        const double general = at(**result.general, lane, 0);
        Cell cell = result.short_value ? Cell() : cell_of(result.user(), lane);
        if (result.short_source) cell.first = result.short_source;
        pairs.push_back({general, result.short_value ? at(*result.short_value, lane, 0) : stored(cell), index});
      }
    const std::size_t known = varying_.size();
    for (std::size_t next = 0; next < steady_.size(); ++next) {
      const auto [phi, lane] = steady_[next];
      for (const Use& incoming : phi->incoming_values())
        if (is_possible(incoming) && !Pair{at(*incoming, lane, 0), at(*phi, lane, 0)}.agrees()) varying_.insert(phi);
    }
    if (varying_.size() == known) return pairs;
  }
}

SmallVector<Sampler::Pair> Sampler::results(const Sequel& sequel) {
  results(false);
  sequel_.insert(sequel.steps.begin(), sequel.steps.end());
  for (const ArmResult& result : arms_.results) values_[{&result.user(), 0}] = sample(**result.general);
  SmallVector<Pair> pairs;
  for (const auto [index, step] : enumerate(sequel.finals)) pairs.push_back({sample(*step), 0, index});
  // Only what is computed from a measure or a result is evaluated again, so the unknowns keep their samples.
  SmallVector<const Value*> stale(point_.measures.begin(), point_.measures.end());
  for (const ArmResult& result : arms_.results) stale.push_back(&result.user());
  while (!stale.empty())
    for (const User* user : stale.pop_back_val()->users())
      if (!isa<PHINode>(user) && values_.erase({user, 0})) stale.push_back(user);
  for (const Value* measure : point_.measures) values_[{measure, 0}] = 0;
  for (const ArmResult& result : arms_.results)
    if (result.short_value) values_[{&result.user(), 0}] = sample(*result.short_value);
  for (Pair& pair : pairs) pair.short_cut = sample(*sequel.finals[pair.index]);
  return pairs;
}

void Sampler::restart(bool is_cache) {
  values_.clear();
  memory_.clear();
  steady_.clear();
  is_reached_.clear();
  unknowns_ = 0;
  // One number may be compared with another that is itself tested, and that comes earlier.
  auto equalities = point_.equalities;
  partition(equalities, [&](const TestedPoint::Equality& first) {
    return any_of(point_.equalities, [&](const TestedPoint::Equality& second) { return second.other == first.number; });
  });
  double index = 0;
  for (const auto& [number, other] : equalities) {
    const double u = index == 0 ? 1 : scrambled("u", index);
    const double v = std::cos(2 * index++);
    const double value = sample(*other) + (displacement_.distance * (u + (displacement_.turn * v)));
    values_[{number, 0}] = value;
    if (const auto* load = dyn_cast<LoadInst>(number); load && arms_.addresses.contains(load))
      memory_[cell_of(*load, 0)] = value;
  }
  for (const Value* measure : point_.measures) sample(*measure);
  auto contents = is_cache ? decltype(arms_.contents)() : arms_.contents;
  for (const ArmResult& result : is_cache ? ArrayRef(arms_.results) : ArrayRef<ArmResult>())
    if (const auto* store = dyn_cast<StoreInst>(result.general->getUser()))
      contents.emplace_back(store, *result.general);
  for (const auto& [store, held] : contents)
    for (const unsigned lane : seq(held->getType()->isFPOrFPVectorTy() ? lanes_of(*held) : 0)) {
      const double value = at(*held, lane, 0);
      memory_.try_emplace(cell_of(*store, lane), value);
    }
}

Sampler::Cell Sampler::cell_of(const Instruction& access, unsigned lane) const {
  // The number of bits tells a float from a double at the same address.
  const std::int64_t bits = getLoadStoreType(&access)->getScalarSizeInBits();
  return {arms_.addresses.at(&access), (lane * 256) + bits};
}

double Sampler::unknown() { return scrambled("", {static_cast<double>(seed_), static_cast<double>(++unknowns_)}); }

/// Returns the value if the tested numbers alone determine it. A vanishing number is also known to be smaller than any
/// other measure.
Constant* Sampler::known(const Value& value) {
  const auto given = [&](Value& part) -> Constant* {
    if (part.getType()->isFloatingPointTy() && point_.fixes(part)) return ConstantFP::get(part.getType(), sample(part));
    const auto* comparison = dyn_cast<FCmpInst>(&part);
    if (!comparison || !comparison->isRelational() || comparison->getType()->isVectorTy()) return nullptr;
    for (const unsigned side : {0, 1}) {
      const Value& other = *comparison->getOperand(1 - side);
      const double large = degree_of_measure(other) != 0 ? 1 : constant_value(other).value_or(0);
      if (std::fabs(large) >= least_large && point_.vanishes(*comparison->getOperand(side)) && !point_.vanishes(other))
        return ConstantInt::getBool(part.getType(),
                                    FCmpInst::compare(APFloat(side == 0 ? 0 : large), APFloat(side == 0 ? large : 0),
                                                      comparison->getPredicate()));
    }
    return nullptr;
  };
  return folded(const_cast<Value&>(value), given);
}

/// Whether the general arm may run a block, and go on from there to `to` unless that is null.
bool Sampler::is_possible(const BasicBlock& from, const BasicBlock* to) {
  if (!arms_.general_blocks.contains(const_cast<BasicBlock*>(&from))) return true;
  const auto* branch = dyn_cast<BranchInst>(from.getTerminator());
  const auto* way =
      to && branch && branch->isConditional() ? dyn_cast_or_null<ConstantInt>(known(*branch->getCondition())) : nullptr;
  if (way && branch->getSuccessor(way->isOne() ? 0 : 1) != to) return false;
  if (const auto [entry, is_new] = is_reached_.try_emplace(&from, true); !is_new) return entry->second;
  const bool is_reached = any_of(predecessors(&from), [&](const BasicBlock* before) {
    return !control_.dominators().dominates(&from, before) && is_possible(*before, &from);
  });
  return is_reached_[&from] = is_reached;
}

bool Sampler::is_possible(const Use& use) {
  const auto& user = *cast<Instruction>(use.getUser());
  const auto* phi = dyn_cast<PHINode>(&user);
  return phi ? is_possible(*phi->getIncomingBlock(use), phi->getParent()) : is_possible(*user.getParent(), nullptr);
}

Value* Sampler::chosen(const Instruction& choice) {
  if (isa<SelectInst>(choice)) {
    const auto* way = dyn_cast_or_null<ConstantInt>(known(*choice.getOperand(0)));
    return way ? choice.getOperand(way->isOne() ? 1 : 2) : nullptr;
  }
  if (!isa<PHINode>(choice) || !arms_.general_blocks.contains(const_cast<BasicBlock*>(choice.getParent())))
    return nullptr;
  const auto possible = [&](const Use& incoming) { return is_possible(incoming); };
  return count_if(choice.operands(), possible) == 1 ? find_if(choice.operands(), possible)->get() : nullptr;
}

double Sampler::stored(const Cell& cell) {
  const auto [entry, is_new] = memory_.try_emplace(cell);
  if (is_new) entry->second = unknown();
  return entry->second;
}

double Sampler::at(const Value& value, unsigned lane, unsigned depth) {
  if (const auto known = values_.find({&value, lane}); known != values_.end()) return known->second;
  if (const auto* constant = dyn_cast<Constant>(&value)) {
    const Constant* entry = value.getType()->isVectorTy() ? constant->getAggregateElement(lane) : constant;
    const std::optional<double> number = entry ? constant_value(*entry) : std::nullopt;
    return number ? *number : unknown();
  }
  const auto* step = dyn_cast<Instruction>(&value);
  auto* block = step ? const_cast<BasicBlock*>(step->getParent()) : nullptr;
  const bool is_in_arm =
      arms_.general_blocks.contains(block) || arms_.short_blocks.contains(block) || sequel_.contains(step);
  double result = step && (is_in_arm || (depth < longest_history && !isa<PHINode>(step)))
                      ? computed(*step, lane, is_in_arm ? depth : depth + 1)
                      : unknown();
  if (!std::isfinite(result)) result = NAN;
  return values_[{&value, lane}] = result;
}

double Sampler::computed(const Instruction& step, unsigned lane, unsigned depth) {
  const auto operand = [&](unsigned index) { return at(*step.getOperand(index), lane, depth); };
  const auto index_at = [&](unsigned index) { return dyn_cast<ConstantInt>(step.getOperand(index)); };
  if (const Value* only = chosen(step)) return at(*only, lane, depth);
  // Evaluating this operand first fixes the order in which unknowns are drawn.
  if (isa<BinaryOperator>(step)) operand(0);
  switch (step.getOpcode()) {
    case Instruction::FAdd:
      return operand(0) + operand(1);
    case Instruction::FSub:
      return operand(0) - operand(1);
    case Instruction::FMul:
      return operand(0) * operand(1);
    case Instruction::FDiv:
      return operand(0) / operand(1);
    case Instruction::FNeg:
      return -operand(0);
    case Instruction::FPExt:
    case Instruction::FPTrunc:
    case Instruction::Freeze:
      return operand(0);
    case Instruction::SIToFP:
    case Instruction::UIToFP: {
      const Constant* number = known(step);
      if (number) return at(*number, lane, depth);
      return arms_.addresses.contains(&step) ? stored({arms_.addresses.at(&step), -1}) : unknown();
    }
    case Instruction::ExtractElement:
      return index_at(1) ? at(*step.getOperand(0), index_at(1)->getZExtValue(), depth) : unknown();
    case Instruction::InsertElement:
      if (!index_at(2)) return unknown();
      return index_at(2)->equalsInt(lane) ? at(*step.getOperand(1), 0, depth) : operand(0);
    case Instruction::ShuffleVector: {
      const int source = cast<ShuffleVectorInst>(step).getMaskValue(lane);
      const unsigned width = lanes_of(*step.getOperand(0));
      return source < 0 ? unknown() : at(*step.getOperand(source / width), source % width, depth);
    }
    case Instruction::ExtractValue:
      return of_complex(cast<ExtractValueInst>(step), depth);
    case Instruction::Load:
      return arms_.addresses.contains(&step) ? stored(cell_of(step, lane)) : unknown();
    case Instruction::PHI:
      return merged(cast<PHINode>(step), lane, depth);
    case Instruction::Select: {
      if (const Pair both{operand(1), operand(2)}; both.agrees()) return both.general;
      const auto* comparison = dyn_cast<FCmpInst>(step.getOperand(0));
      if (!comparison) return unknown();
      const Pair compared{at(*comparison->getOperand(0), lane, depth), at(*comparison->getOperand(1), lane, depth)};
      return compared.agrees() ? NAN : unknown();
    }
    case Instruction::Call:
      return step.getType()->isVectorTy() ? unknown() : called(cast<CallBase>(step), depth);
    default:
      return unknown();
  }
}

double Sampler::merged(const PHINode& phi, unsigned lane, unsigned depth) {
  if (varying_.contains(&phi)) return unknown();
  steady_.emplace_back(&phi, lane);
  const auto* entry = find_if(phi.incoming_values(), [&](const Use& incoming) {
    return !control_.dominators().dominates(phi.getParent(), phi.getIncomingBlock(incoming));
  });
  values_[{&phi, lane}] = NAN;  // This ends the recursion in a loop with two entries.
  return at(**entry, lane, depth);
}

/// Evaluates the real or imaginary part of a complex product or quotient, such as a call of `__muldc3`.
double Sampler::of_complex(const ExtractValueInst& part, unsigned depth) {
  const auto* call = dyn_cast<CallBase>(part.getAggregateOperand());
  const StringRef name = call && call->arg_size() == 4 ? call->getCalledOperand()->getName() : "";
  if (!name.ends_with("c3") || !starts_with_any(name, {"__mul", "__div"})) return unknown();
  const auto inputs = map_to_vector(call->args(), [&](const Use& argument) { return at(*argument, 0, depth); });
  const std::complex<double> a(inputs[0], inputs[1]);
  const std::complex<double> b(inputs[2], inputs[3]);
  const std::complex<double> result = name.starts_with("__mul") ? a * b : a / b;
  return part.getIndices().front() == 0 ? result.real() : result.imag();
}

double Sampler::called(const CallBase& call, unsigned depth) {
  if (!identity_kind(call).empty()) return at(*call.getArgOperand(0), 0, depth);
  if (!call.getCalledFunction() || !(call.doesNotAccessMemory() || call.getCalledFunction()->isDeclaration()) ||
      call.arg_empty() ||
      any_of(call.args(), [](const Use& argument) { return !argument->getType()->isFloatingPointTy(); }))
    return unknown();
  const auto inputs = map_to_vector(call.args(), [&](const Use& argument) { return at(*argument, 0, depth); });
  const StringRef name = stem_of(call);
  if (operation_of(call) == Operation::scale) return inputs[0] * inputs[1];
  if (inputs.size() == 3 && (name == "fmuladd" || name == "fma")) return (inputs[0] * inputs[1]) + inputs[2];
  if (name == "copysign" && point_.vanishes(*call.getArgOperand(1))) return std::copysign(inputs[0], inputs[1]);
  if (is_size(call) && (point_.vanishes(call) || (name == "hypot" && any_of(call.args(), [&](const Use& side) {
                                                    return point_.vanishes(*side);
                                                  }))))
    return name == "sqrt" ? std::sqrt(inputs[0]) : std::hypot(inputs[0], inputs.size() == 2 ? inputs[1] : 0);
  if (name == "atan2" && inputs[0] != 0) return std::atan2(inputs[0], inputs[1]);
  const Analytic* known = find_if(analytic, [&](const Analytic& row) { return row.name == name; });
  const bool is_power = name == "pow" && inputs.size() == 2;
  if (known == std::end(analytic) && !is_power) return call.doesNotAccessMemory() ? scrambled(name, inputs) : unknown();
  const bool is_singular = inputs[0] == 0 && (is_power || known->is_singular_at_zero) && displacement_.distance == 0;
  if (std::isnan(inputs.front() + inputs.back()) || is_singular) return NAN;
  // The arbitrary point may lie outside the function's domain.
  const double result = is_power ? std::pow(inputs[0], inputs[1]) : known->at(inputs[0]);
  return std::isfinite(result) ? result : scrambled(name, inputs);
}

}  // namespace ebb::compiler
