#include "analysis/unread_stores.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

bool may_read_shared(const Instruction& instruction, const Activity& activity) {
  const Flow& flow = activity.flow();
  if (const auto* call = dyn_cast<CallBase>(&instruction)) {
    if (flow.active_separate_calls().contains(call)) return true;
    if (flow.library().role(*call) == Role::body) return activity.moves_numbers(*call->getCalledFunction());
  }
  return any_of(activity.traffic(instruction), [&](const Activity::Traffic& access) {
    return !access.writes && access.has_numbers && any_of(flow.targets(*access.address), [&](const Target& target) {
      return !activity.owns_shadow(target.object);
    });
  });
}

bool stores_in_environment(const Instruction& instruction, const Flow& flow) {
  const auto* store = dyn_cast<StoreInst>(&instruction);
  return store && all_of(flow.targets(*store->getPointerOperand()), [&](const Target& target) {
           const Object& object = flow.memory()[target.object];
           return object.home == Home::external && object.reached_from == environment;
         });
}

}  // namespace

DenseSet<const Instruction*> find_unread_stores(const Activity& activity) {
  const Flow& flow = activity.flow();
  const Request& request = flow.request();
  // The seeds of an argument that is copied in and out lie in the same table, and a message may be read at any time.
  if (request.mode != Mode::gradient || !request.is_final_on_host() || activity.paired() != 0 ||
      !flow.messages().empty() || flow.has_teams() || (flow.memory().effects().dirty & environment) == 0)
    return {};
  df_iterator_default_set<const BasicBlock*> before_reads;
  for (const Instruction* instruction : flow.body(*request.thunk))
    if (may_read_shared(*instruction, activity))
      for (const BasicBlock* from : predecessors(instruction->getParent()))
        for ([[maybe_unused]] const BasicBlock* block : inverse_depth_first_ext(from, before_reads)) {
        }
  DenseSet<const Instruction*> unread;
  for (const BasicBlock& block : *request.thunk)
    for (const Instruction& instruction : reverse(block)) {
      if (before_reads.contains(&block) || may_read_shared(instruction, activity)) break;
      if (stores_in_environment(instruction, flow)) unread.insert(&instruction);
    }
  return unread;
}

}  // namespace ebb::compiler
