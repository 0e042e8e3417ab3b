#include "ir/routines.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/GlobalVariable.h>

#include <cassert>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned first_array = 2;
constexpr unsigned codes_field = 4;

Constant& field_of_table(const CallBase& routine, unsigned field) {
  return *cast<GlobalVariable>(routine.getArgOperand(1))->getInitializer()->getAggregateElement(field);
}

}  // namespace

RoutineArrays arrays_of(const CallBase& routine) {
  assert(routine.arg_size() >= first_array && "a routine's call starts with the routine and its table");
  const unsigned count = (routine.arg_size() - first_array) / 2;
  std::uint64_t codes = cast<ConstantInt>(field_of_table(routine, codes_field)).getZExtValue();
  RoutineArrays arrays;
  for (unsigned position = first_array; position < first_array + count; ++position, codes >>= 4U) {
    const auto kind = static_cast<Kind>(codes & 7U);
    arrays.push_back({routine.getArgOperand(position), routine.getArgOperand(position + count), position,
                      position + count, is_number(kind) ? std::optional(kind) : std::nullopt, (codes & 8U) != 0});
  }
  return arrays;
}

Function& part_of(const CallBase& routine, RoutinePart part) {
  return cast<Function>(field_of_table(routine, static_cast<unsigned>(part)));
}

}  // namespace ebb::compiler
