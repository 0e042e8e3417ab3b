#include "reverse/idle_iterations.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <map>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A test that follows this many products is taken to be one of a distance.
constexpr std::ptrdiff_t fewest_products = 2;
constexpr std::size_t most_states = 64;

/// Walks back from the latch, and follows the tangents that the iteration hands on.
class IdlePaths {
 public:
  using Tangents = std::vector<Value*>;

  IdlePaths(Loop& loop, ControlFlow& flow, const LinearSet& linear) : loop_(loop), flow_(flow), linear_(linear) {}

  Value* run() {
    Tangents handed_on;
    for (PHINode& phi : loop_.getHeader()->phis()) {
      if (!linear_.contains(&phi)) continue;
      received_.push_back(&phi);
      handed_on.push_back(phi.getIncomingValueForBlock(loop_.getLoopLatch()));
    }
    Value* flag = is_idle_after(*loop_.getLoopLatch(), handed_on);
    if (!isa<Constant>(flag) && has_cut_off_ && products_ >= fewest_products) return flag;
    for (PHINode* phi : reverse(phis_)) phi->eraseFromParent();
    return nullptr;
  }

 private:
  /// Returns whether the path up to the end of a block was idle, and `tangents` are those that the header received.
  Value* is_idle_after(BasicBlock& block, const Tangents& tangents) {
    if (const auto known = flags_.find({&block, tangents}); known != flags_.end()) return known->second;
    Value* no = ConstantInt::getFalse(block.getContext());
    const auto changes_derivatives = [&](const Instruction& instruction) {
      return linear_.contains(&instruction) && !isa<PHINode>(instruction) &&
             ((is_marked_linear(instruction) && !isa<LoadInst>(instruction)) || is_contained(tangents, &instruction));
    };
    if (flow_.loops().getLoopFor(&block) != &loop_ || ++states_ > most_states || any_of(block, changes_derivatives))
      return no;
    Value* flag = &block == loop_.getHeader() ? ConstantInt::getBool(block.getContext(), tangents == received_)
                                              : merge_predecessors(block, tangents);
    if (flag != no) weigh(block);
    return flags_[{&block, tangents}] = flag;
  }

  Value* merge_predecessors(BasicBlock& block, const Tangents& tangents) {
    SmallVector<Value*> flags;
    for (BasicBlock* from : predecessors(&block)) {
      Tangents before;
      for (Value* tangent : tangents) before.push_back(tangent->DoPHITranslation(&block, from));
      flags.push_back(is_idle_after(*from, before));
    }
    if (all_equal(flags)) return flags.front();
    PHINode* phi =
        phis_.emplace_back(PHINode::Create(flags.front()->getType(), flags.size(), "is_idle", block.begin()));
    for (const auto [flag, from] : zip(flags, predecessors(&block))) phi->addIncoming(flag, from);
    return phi;
  }

  void weigh(const BasicBlock& block) {
    products_ += count_if(block, [&](const Instruction& any) { return operation_of(any) == Operation::scale; });
    has_cut_off_ |=
        any_of(block, [](const Instruction& any) { return isa<FCmpInst>(any) && cast<FCmpInst>(any).isRelational(); });
  }

  Loop& loop_;
  ControlFlow& flow_;
  const LinearSet& linear_;
  Tangents received_;
  std::map<std::pair<const BasicBlock*, Tangents>, Value*> flags_;
  SmallVector<PHINode*> phis_;
  std::size_t states_ = 0;
  std::ptrdiff_t products_ = 0;
  bool has_cut_off_ = false;
};

}  // namespace

Value* flag_idle_iterations(Loop& loop, ControlFlow& flow, const LinearSet& linear) {
  if (!isa<BranchInst>(loop.getLoopLatch()->getTerminator())) return nullptr;
  return IdlePaths(loop, flow, linear).run();
}

void record_only_busy(const IdleLoop& loop) {
  constexpr unsigned slot_operand = 1;
  constexpr unsigned value_operand = 5;
  Function& function = *loop.record->getFunction();
  const auto writes = to_vector(map_range(loop.record->users(), CastTo<CallInst>));
  // A slot that describes an inner loop is written at each of that loop's exits.
  MapVector<Value*, std::pair<CallInst*, AllocaInst*>> slots;
  SmallVector<AllocaInst*> variables;
  for (CallInst* write : writes) {
    Value* value = write->getArgOperand(value_operand);
    auto& [model, variable] = slots[write->getArgOperand(slot_operand)];
    if (!std::exchange(model, write)) {
      variable = variables.emplace_back(create_variable(function, value->getType(), value->getName()));
      IRBuilder<>(loop.record).CreateStore(PoisonValue::get(value->getType()), variable);
    }
    IRBuilder<>(write).CreateStore(value, variable);
  }
  const auto write_record = [&](Instruction* before, Value* condition) {
    IRBuilder<> builder(condition ? SplitBlockAndInsertIfThen(condition, before, false) : before);
    Value* record = builder.Insert(loop.record->clone(), "record");
    for (const auto& [model, variable] : make_second_range(slots)) {
      Instruction* write = model->clone();
      write->setOperand(0, record);
      write->setOperand(value_operand, builder.CreateLoad(variable->getAllocatedType(), variable));
      builder.Insert(write);
    }
  };
  // The reverse sweep enters the loop at its last iteration, so that needs a record even if it is idle.
  // An exit that also leaves an inner loop first writes that loop's slots, and then reads where this loop's records
  // end.
  const auto reads_cursor = [&](const Instruction& any) {
    return is_contained(any.operand_values(), loop.record->getArgOperand(1));
  };
  for (const auto& [from, to] : loop.exits)
    write_record(&*find_if(*to, reads_cursor), from == loop.latch ? loop.is_idle : nullptr);
  Instruction* end = loop.latch->getTerminator();
  write_record(end, IRBuilder<>(end).CreateNot(loop.is_idle));
  for (CallInst* write : writes) write->eraseFromParent();
  loop.record->eraseFromParent();
  DominatorTree dominators(function);
  PromoteMemToReg(variables, dominators);
}

}  // namespace ebb::compiler
