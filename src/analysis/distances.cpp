#include "analysis/distances.hpp"

#include "analysis/refuser.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether the distance is used for more than a comparison.
bool is_kept(const Instruction& distance) {
  SmallSetVector<const Value*, 8> derived;
  derived.insert(&distance);
  for (std::size_t next = 0; next < derived.size(); ++next)
    for (const User* user : derived[next]->users()) {
      if (isa<StoreInst, GetElementPtrInst, IntToPtrInst, ReturnInst>(user)) return true;
      if (isa<BinaryOperator, PHINode, SelectInst, TruncInst, SExtInst, ZExtInst>(user)) derived.insert(user);
    }
  return false;
}

struct DistanceChecker : Refuser {
  DistanceChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void check(const Instruction& difference) {
    if (!is_contained({Instruction::Sub, Instruction::Xor}, difference.getOpcode()) ||
        !all_of(difference.operand_values(), IsaPred<PtrToIntInst>))
      return;
    const Targets& to = flow_.targets(*difference.getOperand(0));
    const Targets& from = flow_.targets(*difference.getOperand(1));
    const auto is_in_both = [&](const Target& a) {
      return any_of(from, [&](const Target& b) {
        return a.object == b.object || (memory_[a.object].reached_from & memory_[b.object].reached_from) != 0;
      });
    };
    if (from.empty() || any_of(to, is_in_both) || !is_kept(difference)) return;
    if (const Origins origins = numbers_behind(*difference.getOperand(0)))
      refuse(difference, "cannot follow a pointer that is kept as its distance from another object",
             "keep the pointer itself, or an index into its array", "the memory that it leads to", origins);
  }
};

}  // namespace

void check_distances(const Flow& flow, std::vector<Refusal>& refusals) {
  DistanceChecker checker(flow, refusals);
  flow.for_each_instruction([&](const Instruction& instruction) { checker.check(instruction); });
}

}  // namespace ebb::compiler
