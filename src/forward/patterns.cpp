#include "forward/patterns.hpp"

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

class SetAlgebra {
 public:
  SetAlgebra(Value& arena, const Library& library, IRBuilderBase& builder)
      : arena_(arena), library_(library), builder_(builder) {}

  Value* name_of(Value* set) {
    if (!set || isa<Constant>(set)) return nullptr;
    return builder_.CreateZExtOrTrunc(builder_.CreateBitCast(set, bits_of(set->getType())), builder_.getInt64Ty());
  }

  Value* as_tangent(Value* name, Type* type) {
    return name ? builder_.CreateBitCast(builder_.CreateZExtOrTrunc(name, bits_of(type)), type) : nullptr;
  }

  Value* join(Value* a, Value* b) {
    if (!a || !b) return a ? a : b;
    return builder_.CreateCall(library_.support("join_sets"), {&arena_, a, b});
  }

  Value* cross(Value* a, Value* b) {
    return a && b ? builder_.CreateCall(library_.support("cross_sets"), {&arena_, a, b}) : join(a, b);
  }

  /// Two arguments cross if the partial derivative in one varies with the other.
  Value* by_table(ArrayRef<Function*> partials, ArrayRef<Value*> names) {
    const std::size_t count = std::min(partials.size(), names.size());
    SmallBitVector is_crossed(count);
    Value* total = nullptr;
    for (std::size_t i = 0; i < count; ++i)
      for (std::size_t j = i; j < count; ++j)
        if (names[i] && names[j] && (varies_with(*partials[i], j) || varies_with(*partials[j], i))) {
          total = join(total, cross(names[i], names[j]));
          is_crossed.set(i).set(j);
        }
    for (std::size_t i = 0; i < count; ++i)
      if (!is_crossed[i]) total = join(total, names[i]);
    return total;
  }

 private:
  Type* bits_of(const Type* type) { return builder_.getIntNTy(type->getPrimitiveSizeInBits()); }

  /// A partial's last parameter is the function's result, which varies with every argument.
  static bool varies_with(const Function& partial, std::size_t argument) {
    if (partial.size() != 1) return true;
    SetVector<const Value*> sources;
    sources.insert(partial.front().getTerminator()->getOperand(0));
    for (std::size_t next = 0; next < sources.size(); ++next)
      if (const auto* step = dyn_cast<Instruction>(sources[next]))
        for (const Value* operand : step->operand_values())
          if (operand->getType()->isFloatingPointTy()) sources.insert(operand);
    return sources.contains(partial.getArg(argument)) || sources.contains(partial.arg_end() - 1);
  }

  Value& arena_;
  const Library& library_;
  IRBuilderBase& builder_;
};

/// The table of partials treats the slope of a `carry` as a constant. The slope of a complex function, however, varies
/// with all of its operands.
bool has_varying_slope(const CallBase& call) {
  return call.getFnAttr(elemental_attribute).getValueAsString() == "carry" && !isa<Constant>(call.getArgOperand(2));
}

/// Whether a Boolean is computed from active numbers within `depth` steps.
bool compares_numbers(const Value& condition, const Flow& flow, unsigned depth) {
  const auto* step = dyn_cast<Instruction>(&condition);
  if (!step || depth == 0 || !step->getType()->isIntegerTy(1)) return false;
  return any_of(step->operand_values(), [&](const Value* operand) {
    return flow.contents(*operand).find_number() || compares_numbers(*operand, flow, depth - 1);
  });
}

}  // namespace

Value* pattern_of(Instruction& primal, ArrayRef<Value*> sets, Value& arena, const Library& library,
                  IRBuilderBase& builder) {
  SetAlgebra algebra(arena, library, builder);
  const auto names = map_to_vector(sets, [&](Value* set) { return algebra.name_of(set); });
  Type* type = primal.getType()->isStructTy() ? primal.getType()->getStructElementType(0) : primal.getType();
  const auto name = [&] {
    switch (primal.getOpcode()) {
      case Instruction::FMul:
        return algebra.cross(names[0], names[1]);
      case Instruction::FDiv:
        return names[1] ? algebra.cross(algebra.join(names[0], names[1]), names[1]) : names[0];
      case Instruction::Call:
        if (has_varying_slope(cast<CallBase>(primal))) {
          Value* both = algebra.join(names[0], names[1]);
          return algebra.cross(both, both);
        }
        return algebra.by_table((*library.describe(cast<CallBase>(primal)).partials)[static_cast<int>(*kind_of(type))],
                                names);
      default:
        return algebra.join(names.front(), names.size() > 1 ? names[1] : nullptr);
    }
  };
  return algebra.as_tangent(name(), type);
}

Value* join_patterns(Value* a, Value* b, Value& arena, const Library& library, IRBuilderBase& builder) {
  SetAlgebra algebra(arena, library, builder);
  Value* first = algebra.name_of(a);
  return algebra.as_tangent(algebra.join(first, algebra.name_of(b)), a->getType());
}

bool is_decided_by_numbers(const Instruction& select, const Flow& flow) {
  constexpr unsigned longest_condition = 6;
  return compares_numbers(*select.getOperand(0), flow, longest_condition);
}

}  // namespace ebb::compiler
