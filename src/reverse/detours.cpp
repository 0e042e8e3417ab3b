#include "reverse/detours.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "ir/operations.hpp"
#include "storage/scope.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_blocks = 64;

struct Detour {
  SmallSetVector<BasicBlock*, 8> blocks;  ///< The first dominates the others.
  BasicBlock* end = nullptr;
};

class Finder {
 public:
  Finder(ControlFlow& flow, const LinearFunction& function, const Library& library)
      : flow_(flow), function_(function), library_(library) {}

  [[nodiscard]] bool has_call(const BasicBlock& block, Role role) const {
    return any_of(block, [&](const Instruction& instruction) {
      const auto* original = dyn_cast_or_null<CallBase>(function_.origins.lookup(&instruction));
      return original && library_.role(*original) == role;
    });
  }

  /// Returns the smallest detour around a block that allocates.
  [[nodiscard]] std::optional<Detour> around(BasicBlock& block, const Loop& loop) const {
    DominatorTree& dominators = flow_.dominators();
    for (const DomTreeNode* node = dominators.getNode(&block);
         !dominators.dominates(node->getBlock(), loop.getLoopLatch()); node = node->getIDom()) {
      auto detour = dominated_by(*node->getBlock(), loop);
      if (!detour) continue;
      const auto frees = [&](const BasicBlock* any) { return has_call(*any, Role::deallocate); };
      if (node->getBlock()->getSinglePredecessor() && any_of(detour->blocks, frees)) return detour;
    }
    return std::nullopt;
  }

 private:
  /// Returns nothing unless the blocks are few, have no loop, and all lead to one other block of the loop.
  [[nodiscard]] std::optional<Detour> dominated_by(BasicBlock& first, const Loop& loop) const {
    Detour detour;
    detour.blocks.insert(&first);
    for (std::size_t next = 0; next < detour.blocks.size(); ++next) {
      if (next == most_blocks || detour.blocks[next]->isEHPad() ||
          flow_.loops().getLoopFor(detour.blocks[next]) != &loop)
        return std::nullopt;
      for (BasicBlock* to : successors(detour.blocks[next])) {
        if (!flow_.returns(to)) continue;
        if (to->isEHPad()) return std::nullopt;
        if (flow_.dominators().dominates(&first, to)) {
          detour.blocks.insert(to);
        } else if (BasicBlock* other = std::exchange(detour.end, to); other && other != to) {
          return std::nullopt;
        }
      }
    }
    return detour.end && loop.contains(detour.end) ? std::optional(std::move(detour)) : std::nullopt;
  }

  ControlFlow& flow_;
  const LinearFunction& function_;
  const Library& library_;
};

void enclose(const Detour& detour, const LinearSet& linear) {
  // A value is stored in the frame of the loop that computes it, so the detour needs copies of its own.
  for (BasicBlock* block : detour.blocks)
    for (Instruction& user : *block)
      for (Use& operand : user.operands())
        if (auto* value = dyn_cast<Instruction>(operand);
            value && linear.contains(&user) && !isa<PHINode>(user) && !linear.contains(value) &&
            !detour.blocks.contains(value->getParent()) && operation_of(*value) == Operation::none)
          operand.set(IRBuilder<>(&user).CreateFreeze(value, value->getName()));

  SmallSetVector<BasicBlock*, 4> lasts;
  for (BasicBlock* from : predecessors(detour.end))
    if (detour.blocks.contains(from)) lasts.insert(from);
  auto* no_tree = static_cast<DominatorTree*>(nullptr);
  BasicBlock* latch = SplitBlockPredecessors(detour.end, lasts.getArrayRef(), ".detour", no_tree);
  BasicBlock* exit = SplitBlockPredecessors(detour.end, latch, ".rejoin", no_tree);
  BasicBlock* preheader = detour.blocks.front();
  BasicBlock* header = preheader->splitBasicBlock(preheader->getFirstNonPHIIt(), "detour");
  ReplaceInstWithInst(latch->getTerminator(),
                      BranchInst::Create(header, exit, ConstantInt::getFalse(exit->getContext())));
  latch->getTerminator()->setMetadata(detour_metadata, MDNode::get(exit->getContext(), {}));
}

}  // namespace

bool enclose_detours(ControlFlow& flow, const LinearSet& linear, ArrayRef<Loop*> separated,
                     const LinearFunction& function, const Library& library) {
  const Finder finder(flow, function, library);
  std::vector<Detour> detours;
  BlockSet taken;
  const auto is_taken = [&](const BasicBlock* block) { return taken.contains(block); };
  const auto is_busy = [&](const BasicBlock* block) {
    return any_of(*block, [&](const Instruction& any) { return linear.contains(&any) && !isa<PHINode>(any); });
  };
  for (BasicBlock* block : flow.blocks()) {
    const Loop* loop = flow.loops().getLoopFor(block);
    if (!loop || is_contained(separated, loop) || is_taken(block) || !finder.has_call(*block, Role::allocate)) continue;
    auto detour = finder.around(*block, *loop);
    if (!detour || any_of(detour->blocks, is_taken) || none_of(detour->blocks, is_busy)) continue;
    taken.insert(detour->blocks.begin(), detour->blocks.end());
    detours.push_back(std::move(*detour));
  }
  for (const Detour& detour : detours) enclose(detour, linear);
  return !detours.empty();
}

}  // namespace ebb::compiler
