#include "emit/variables.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "emit/addresses.hpp"
#include "emit/cleanups.hpp"
#include "ir/operations.hpp"
#include "prepare/names.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// An expression that nests more operations than this gets a variable.
constexpr unsigned longest_expression = 8;

const BasicBlock* home_of(const Value& value) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  return instruction ? instruction->getParent() : &cast<Argument>(value).getParent()->getEntryBlock();
}

/// Returns whether a value is so simple that it is written out at every use, which reads better than a variable.
bool is_repeated(const Instruction& instruction) {
  using namespace PatternMatch;
  if (is_folded_address(instruction)) return true;
  if (any_of(instruction.users(), IsaPred<PHINode>)) return false;
  if (is_contained({Operation::locate, Operation::has_thrown}, operation_of(instruction))) return true;
  const auto is_plain = [](const Value* value) {
    return isa<Constant, Argument, PHINode, CastInst>(value) || is_variable(*value);
  };
  return !is_variable(instruction) &&
         (isa<SExtInst, ZExtInst, TruncInst, PtrToIntInst, ExtractValueInst>(instruction) ||
          ((isa<ICmpInst>(instruction) || match(&instruction, m_NSWAdd(m_Value(), m_Constant()))) &&
           all_of(instruction.operand_values(), is_plain)));
}

}  // namespace

Variables::Variables(const Function& function, const Unit& unit, const Pointees& pointees)
    : unit_(unit), pointees_(pointees) {
  for (const BasicBlock* block : post_order(&function))
    for (const Instruction& instruction : reverse(*block)) fold(instruction);
  const auto add_group = [&](const Value& value) {
    group_of_[&value] = groups_.size();
    groups_.push_back({&value});
    lives_[&value];
  };
  for_each(function.args(), add_group);
  for_each(instructions(function), add_group);
  for (const Instruction& instruction : instructions(function))
    for (const Use& operand :
         is_folded(instruction) ? make_range(instruction.op_end(), instruction.op_end()) : instruction.operands()) {
      const auto* phi = dyn_cast<PHINode>(&instruction);
      if (!phi) {
        add_use(*operand, instruction);
      } else if (isa<Instruction, Argument>(operand)) {
        lives_[operand].out.insert(phi->getIncomingBlock(operand));
        extend(*operand, *phi->getIncomingBlock(operand));
      }
    }
  // Phis try to share with their inputs first, since each failure costs a copy. A copy costs most on a back edge.
  for (const BasicBlock* block : post_order(&function))
    for (const PHINode& phi : block->phis())
      for (const Value* incoming : phi.incoming_values())
        if (!is_variable(*incoming) || stem_of(*incoming) == stem_of(phi) || incoming->hasOneUse() ||
            unit.frames.made_by(*incoming))
          try_to_share(phi, *incoming);
  for (const Instruction& instruction : instructions(function)) {
    SmallVector<const Value*> inputs(instruction.operand_values());
    for (std::size_t next = 0; is_variable(instruction) && next < inputs.size(); ++next) {
      if (is_folded(*inputs[next])) append_range(inputs, cast<User>(inputs[next])->operand_values());
      if (is_variable(*inputs[next]) && stem_of(*inputs[next]) == stem_of(instruction))
        try_to_share(instruction, *inputs[next]);
    }
  }
}

bool Variables::is_pure(const Instruction& instruction) const {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return !isa<PHINode, AllocaInst>(instruction) && !instruction.mayHaveSideEffects() && !instruction.isTerminator();
  if (call->hasFnAttr(watched_attribute)) return false;
  if (operation_of(*call) == Operation::read_slot) return true;
  const bool writes_argument =
      any_of(call->args(), [](const Use& argument) { return argument->getType()->isPointerTy(); });
  return (call->doesNotAccessMemory() && !call->mayHaveSideEffects()) ||
         (unit_.library.role(*call) == Role::elemental && !writes_argument);
}

/// Returns whether the instruction may change what a folded read sees. A `write_slot` cannot, because a slot aliases no
/// other memory and is written before any read of it.
bool Variables::writes(const Instruction& instruction) const {
  return instruction.mayWriteToMemory() && !is_pure(instruction) && operation_of(instruction) != Operation::write_slot;
}

void Variables::fold(const Instruction& instruction) {
  const auto* user = instruction.hasOneUse() ? cast<Instruction>(instruction.user_back()) : nullptr;
  const Instruction* statement = user && is_folded(*user) ? statements_.lookup(user) : user;
  const bool is_near = statement && !isa<PHINode>(statement) && statement->getParent() == instruction.getParent();
  if (!is_repeated(instruction)) {
    if (!is_near || !is_pure(instruction)) return;
    if (is_variable(instruction) && !isa<InsertValueInst>(instruction)) return;
    const bool reads = isa<LoadInst>(instruction) || operation_of(instruction) == Operation::read_slot;
    const auto between = make_range(instruction.getIterator(), statement->getIterator());
    if (reads && any_of(between, [&](const Instruction& other) { return writes(other); })) return;
    unsigned depth = 0;
    for (const Instruction* outer = user; outer != statement; outer = cast<Instruction>(outer->user_back()))
      depth += isa<CastInst, GetElementPtrInst>(outer) ? 0 : 1;
    if (depth >= longest_expression) return;
  }
  folded_.insert(&instruction);
  statements_[&instruction] = is_near ? statement : nullptr;
}

void Variables::add_use(const Value& value, const Instruction& statement) {
  if (is_folded(value)) {
    for (const Value* operand : cast<User>(value).operand_values()) add_use(*operand, statement);
  } else if (isa<Instruction, Argument>(value)) {
    lives_[&value].uses.push_back(&statement);
    extend(value, *statement.getParent());
  }
}

void Variables::extend(const Value& value, const BasicBlock& block) {
  Life& life = lives_[&value];
  for (SmallVector<const BasicBlock*> open{&block}; !open.empty();) {
    const BasicBlock* next = open.pop_back_val();
    if (next == home_of(value) || !life.in.insert(next).second) continue;
    life.out.insert(pred_begin(next), pred_end(next));
    append_range(open, predecessors(next));
  }
}

/// Returns whether `value` is still live just after `other` is computed.
bool Variables::outlives(const Value& value, const Value& other) const {
  const Life& life = lives_.find(&value)->second;
  const BasicBlock* block = home_of(other);
  const auto is_at_start = IsaPred<PHINode, Argument>;
  if (home_of(value) != block) {
    if (!life.in.contains(block)) return false;
  } else if (!is_at_start(&value) &&
             (is_at_start(&other) || cast<Instruction>(other).comesBefore(cast<Instruction>(&value)))) {
    return false;
  }
  return is_at_start(&other) || life.out.contains(block) || any_of(life.uses, [&](const Instruction* use) {
           return use->getParent() == block && cast<Instruction>(other).comesBefore(use);
         });
}

void Variables::try_to_share(const Value& a, const Value& b) {
  const auto has_own = [&](const Value& value) {
    if (isa<Argument>(value)) return value.getType()->isFloatingPointTy();
    return isa<Instruction>(value) && !isa<AllocaInst>(value) && !is_folded(value);
  };
  if (!has_own(a) || !has_own(b) || a.getType() != b.getType() || group_of_[&a] == group_of_[&b]) return;
  if (pointees_.of(&a).shape != pointees_.of(&b).shape || pointees_.of(&a).is_const != pointees_.of(&b).is_const)
    return;
  auto& first = groups_[group_of_[&a]];
  auto& second = groups_[group_of_[&b]];
  for (const Value* one : first)
    if (any_of(second, [&](const Value* other) { return outlives(*one, *other) || outlives(*other, *one); })) return;
  for (const Value* value : second) group_of_[value] = group_of_[&a];
  append_range(first, std::exchange(second, {}));
  const auto rank = [](const Value* value) { return std::pair(isa<Argument>(value), is_variable(*value)); };
  std::iter_swap(first.begin(), max_element(first, [&](const Value* x, const Value* y) { return rank(x) < rank(y); }));
}

bool Variables::is_live(const Value& value, const BasicBlock& from, const BasicBlock& to) const {
  return any_of(sharers(value), [&](const Value* each) {
    return lives_.find(each)->second.in.contains(&to) ||
           any_of(to.phis(), [&](const PHINode& phi) { return phi.getIncomingValueForBlock(&from) == each; });
  });
}

}  // namespace ebb::compiler
