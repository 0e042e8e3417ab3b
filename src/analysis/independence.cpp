#include "analysis/independence.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "analysis/unread_stores.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Each pair of a read and a write costs a proof.
constexpr std::size_t most_proofs = 400;

/// Whether an instruction is the load of `*p += term`, or of several such statements in a row.
bool is_only_added_to(const Instruction& read) {
  using namespace PatternMatch;
  if (!isa<LoadInst>(read)) return false;
  SmallSetVector<const Value*, 8> sums;
  sums.insert(&read);
  for (std::size_t next = 0; next < sums.size(); ++next)
    for (const User* user : sums[next]->users()) {
      const auto sum = m_Specific(sums[next]);
      if (match(user, m_c_FAdd(sum, m_Value())) || match(user, m_FSub(sum, m_Value())) ||
          match(user, m_Intrinsic<Intrinsic::fmuladd>(m_Value(), m_Value(), sum))) {
        sums.insert(user);
      } else if (!match(user, m_Store(sum, m_Specific(read.getOperand(0))))) {
        return false;
      }
    }
  return true;
}

}  // namespace

Independence::Independence(const Activity& activity, ControlFlow& root)
    : flow_(activity.flow()),
      root_(root),
      root_sites_(flow_, root.function()),
      touches_(flow_.memory().size() + 1),
      has_remote_sums_(!flow_.messages().empty()),
      read_by_terms_(touches_.size()) {
  const Memory& memory = flow_.memory();
  const auto class_of = [&](ObjectId id) {
    return activity.reach(Targets(id)).looks_up ? memory.size() : alias_class(id, memory);
  };
  const auto unread = find_unread_stores(activity);
  flow_.for_each_instruction([&](const Instruction& instruction) {
    for (const Activity::Traffic& access : activity.traffic(instruction)) {
      if (unread.contains(&instruction)) continue;
      const Targets& targets = flow_.targets(*access.address);
      const auto* call = dyn_cast<CallBase>(&instruction);
      looks_up_ |= activity.reach(targets).looks_up && access.has_numbers;
      has_remote_sums_ |= call && flow_.library().describe(*call).is_on_device;
      for (const Target& target : access.has_numbers ? targets : Targets())
        for (const Instruction* root_site : root_sites_.of(instruction)) {
          Touches& touches = touches_[class_of(target.object)];
          const bool is_plain = root_site == &instruction && isa<LoadInst, StoreInst, MemIntrinsic>(instruction);
          (access.writes ? touches.writes : touches.reads).push_back({root_site, is_plain ? access.address : nullptr});
        }
    }
  });
  // A separately differentiated call may read and write all shared memory, and any object that such a call is given.
  for (const CallBase* call : flow_.active_separate_calls())
    for (const Instruction* root_site : root_sites_.of(*call))
      for (const ObjectId id : seq<ObjectId>(touches_.size())) {
        if (id < memory.size() && !memory[id].is_exposed) continue;
        touches_[id].reads.push_back({root_site, nullptr});
        touches_[id].writes.push_back({root_site, nullptr});
      }
  for (ObjectId id = 0; id < flow_.memory().size(); ++id)
    if (activity.owns_shadow(id))
      append_range(touches_[id].allocations, root_sites_.of(cast<Instruction>(*flow_.memory()[id].site)));
}

/// Returns the objects that are allocated and die within one iteration.
BitVector Independence::local_objects(const Loop& loop) const {
  const Memory& memory = flow_.memory();
  const auto is_inside = [&](const Instruction* at) { return loop.contains(at) || !root_.returns(at->getParent()); };
  BitVector scoped(memory.size());
  BitVector local(memory.size());
  for (ObjectId id = 0; id < memory.size(); ++id) {
    if (!memory[id].is_internal() || memory[id].is_shared()) continue;
    const auto& site = cast<Instruction>(*memory[id].site);
    local[id] = all_of(root_sites_.of(site), is_inside);
    const auto markers = filter_to_vector(map_range(site.users(), CastTo<Instruction>),
                                          [](const Instruction* user) { return user->isLifetimeStartOrEnd(); });
    scoped[id] = site.getFunction() == &root_.function() && !markers.empty() && all_of(markers, is_inside);
  }
  const auto outlive = [&](const Targets& targets) {
    for (const Target& target : targets) local.reset(target.object);
  };
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block) {
      const bool is_carried = (isa<PHINode>(instruction) && block == loop.getHeader()) ||
                              !all_of(map_range(instruction.users(), CastTo<Instruction>), is_inside);
      for (const Field& field : is_carried ? flow_.contents(instruction) : Contents()) outlive(field.targets);
    }
  for (BitVector before; before != local;) {
    before = local;
    for (ObjectId id = 0; id < memory.size(); ++id)
      for (const Cell& cell : local[id] || scoped[id] ? ArrayRef<Cell>() : memory[id].cells) outlive(cell.targets);
  }
  return local |= scoped;
}

bool Independence::is_scratch(ObjectId id, const Loop& loop) {
  assert(id < touches_.size() && "the id is an alias class");
  const auto inside = [&](const std::vector<Touch>& all) {
    return filter_to_vector(all, [&](const Touch& touch) { return loop.contains(touch.at); });
  };
  const auto reads = inside(touches_[id].reads);
  const auto writes = inside(touches_[id].writes);
  if (id == flow_.memory().size() || reads.size() * writes.size() > most_proofs) return false;
  if (any_of(touches_[id].reads, [&](const Touch& read) { return root_.follows(*read.at, loop); })) return false;
  return all_of(reads, [&](const Touch& read) {
    return any_of(writes, [&](const Touch& write) { return covers(write, read, id, loop, flow_, root_); });
  });
}

bool Independence::carries_memory(const Loop& loop) {
  const BitVector local = local_objects(loop);
  const auto is_inside = [&](const Touch& touch) { return loop.contains(touch.at); };
  const auto is_input = [&](const Touch& read) { return is_inside(read) && !is_only_added_to(*read.at); };
  return any_of(seq<ObjectId>(touches_.size()), [&](ObjectId id) {
    return !(id < local.size() && local[id]) && any_of(touches_[id].reads, is_input) &&
           any_of(touches_[id].writes, is_inside) && !is_scratch(id, loop);
  });
}

bool Independence::only_adds_to_adjoints(const CallBase& region) const {
  const auto is_inside = [&](const Touch& touch) { return touch.at == &region; };
  const auto is_later = [&](const Touch& touch) {
    return root_.returns(touch.at->getParent()) && root_.precedes(region, *touch.at);
  };
  return !has_remote_sums_ && !looks_up_ && flow_.active_separate_calls().empty() &&
         !root_.loops().getLoopFor(region.getParent()) && all_of(seq<ObjectId>(touches_.size()), [&](ObjectId id) {
           const Touches& touches = touches_[id];
           if (id < flow_.memory().size() && flow_.is_threads_own(id)) return true;
           return !is_contained(touches.allocations, &region) && none_of(touches.writes, is_inside) &&
                  (none_of(touches.reads, is_inside) || none_of(touches.writes, is_later));
         });
}

bool Independence::has_independent_terms(const Loop& loop) {
  if (has_remote_sums_) return false;
  BitVector read(touches_.size());
  const BitVector local = local_objects(loop);
  const auto is_inside = [&](const Touch& touch) { return loop.contains(touch.at); };
  for (ObjectId id = 0; id < touches_.size(); ++id) {
    const Touches& touches = touches_[id];
    if (id < local.size() && local[id]) continue;
    read[id] = any_of(touches.reads, is_inside);
    // Shadows that are allocated in an iteration are given back at its end.
    if (any_of(touches.allocations, [&](const Instruction* site) { return loop.contains(site); })) return false;
    if (any_of(touches.writes, is_inside)) {
      if (!is_scratch(id, loop)) return false;
    } else if (read[id] && any_of(touches.writes, [&](const Touch& write) { return root_.follows(*write.at, loop); })) {
      return false;
    }
  }
  read_by_terms_ |= read;
  return true;
}

}  // namespace ebb::compiler
