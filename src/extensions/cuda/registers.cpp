#include "extensions/cuda/registers.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

#include <numeric>

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A block of 1,024 threads has 64 registers of four bytes for each. A quarter is left for addresses and counters.
constexpr std::int64_t room_for_numbers = std::int64_t{48} * 4;

/// A variable counts, since the optimiser may put it into registers.
std::int64_t bytes_of_numbers(const Instruction& instruction) {
  const auto* variable = dyn_cast<AllocaInst>(&instruction);
  Type* type = variable ? variable->getAllocatedType() : instruction.getType();
  const bool counts = type->isFPOrFPVectorTy() || (variable && type->isAggregateType());
  return counts ? static_cast<std::int64_t>(instruction.getDataLayout().getTypeAllocSize(type)) : 0;
}

}  // namespace

/// With the blocks in one line, a value is taken to be live from its definition to its last use.
bool needs_many_registers(Function& function) {
  DenseMap<const Value*, unsigned> positions;
  for (const BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
    for (const Instruction& instruction : *block) positions.try_emplace(&instruction, positions.size());
  std::vector<std::int64_t> changes(positions.size() + 1);
  for (const auto [value, position] : positions) {
    unsigned last = position;
    for (const User* user : value->users()) last = std::max(last, positions.lookup(user));
    unsigned first = isa<AllocaInst>(value) ? last : position;
    for (const User* user : value->users()) first = std::min(first, positions.lookup(user));
    const auto& instruction = cast<Instruction>(*value);
    const bool is_array = isa<AllocaInst>(value) && cast<AllocaInst>(value)->getAllocatedType()->isAggregateType();
    changes[first] += bytes_of_numbers(instruction);
    changes[is_array ? positions.size() : last] -= bytes_of_numbers(instruction);
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return *max_element(changes) > room_for_numbers;
}

}  // namespace ebb::compiler
