#include "extensions/cuda/grid.hpp"

#include <cassert>

#include "analysis/sync.hpp"
#include "extensions/cuda/exact_indices.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

Grid::Grid(const Activity& activity) : flow_(activity.flow()) {
  if (!flow_.request().is_kernel() || flow_.request().mode == Mode::forward) return;
  for (const Instruction* instruction : flow_.body(*flow_.request().thunk))
    for (const Activity::Traffic& access : activity.traffic(*instruction))
      if (const Space space = space_of(flow_.targets(*access.address), flow_);
          access.has_numbers && space != Space::stack)
        touches_.push_back({instruction, access.address, access.writes, space});
  const Uniformity in_row(flow_, Uniformity::row);
  const Uniformity in_block(flow_, Uniformity::block);
  find_early_exits(in_block);
  find_intervals(in_block);
  find_updates();
  if (flow_.request().runs_on == RunsOn::kernel_apart && flow_.active_separate_calls().empty()) find_owners(in_block);
  for (const Touch& touch : touches_) {
    Contention& both = contentions_[{touch.instruction, touch.address}];
    both = std::max(both, classify(touch, in_row, in_block));
  }
}

Contention Grid::contention(const Instruction& access, const Value& address) const {
  if (space_of(flow_.targets(address), flow_) == Space::stack) return Contention::none;
  return lookup_or(contentions_, {&access, &address}, Contention::possible);
}

void Grid::find_early_exits(const Uniformity& in_block) {
  const BlockSet divergent = in_block.divergent_code();
  unsigned sync_kinds = 0;
  bool has_early_exits = false;
  for (const Instruction* instruction : flow_.body(*flow_.request().thunk))
    if (const Sync sync = sync_of(*instruction, flow_); sync != Sync::none) {
      sync_kinds |= sync == Sync::barrier ? detail::of_blocks : detail::of_warps;
      has_early_exits |= divergent.contains(instruction->getParent());
    }
  if (has_early_exits) syncs_after_exits_ = sync_kinds;
}

/// Two threads can be at two accesses at once if one access leads to the other with no barrier between them, or if a
/// divergent branch leads to both. Such accesses get an interval in common.
void Grid::find_intervals(const Uniformity& in_block) {
  const auto accesses = map_range(touches_, [](const Touch& touch) { return touch.instruction; });
  const DenseSet<const Instruction*> is_access(accesses.begin(), accesses.end());
  DenseSet<const Instruction*> covered;
  for (const Instruction* start : flow_.body(*flow_.request().thunk)) {
    if (covered.contains(start) || !(is_access.contains(start) || in_block.is_fork(*start))) continue;
    SetVector<const Instruction*> reached;
    reached.insert(start);
    for (std::size_t next = 0; next < reached.size(); ++next)
      if (const Instruction* at = reached[next]; at->isTerminator()) {
        for (const BasicBlock* block : successors(at)) reached.insert(&block->front());
      } else if (sync_of(*at, flow_) != Sync::barrier) {
        reached.insert(at->getNextNode());
      }
    insert_all(covered, reached);
    for (Touch& touch : touches_) touch.intervals.push_back(reached.contains(touch.instruction));
  }
}

/// Marks the load and the store of each `a[i] += b` as exclusive. If another thread touched that address, the plain
/// kernel would have a race.
void Grid::find_updates() {
  for (Touch& load : touches_)
    for (Touch& store : isa<LoadInst>(load.instruction) ? MutableArrayRef(touches_) : MutableArrayRef<Touch>()) {
      if (!isa<StoreInst>(store.instruction) || store.address != load.address ||
          store.instruction->getParent() != load.instruction->getParent() ||
          !load.instruction->comesBefore(store.instruction) ||
          getLoadStoreType(store.instruction) != load.instruction->getType() || store.instruction->isAtomic() ||
          store.instruction->isVolatile())
        continue;
      if (none_of(make_range(load.instruction->getIterator(), store.instruction->getIterator()),
                  [&](const Instruction& between) { return sync_of(between, flow_) != Sync::none; }))
        load.is_exclusive = store.is_exclusive = true;
    }
}

void Grid::find_owners(const Uniformity& in_block) {
  ControlFlow control(*flow_.request().thunk);
  DenseSet<const Loop*> shared_loops;
  for (const Instruction* instruction : flow_.body(control.function()))
    if (sync_of(*instruction, flow_) == Sync::barrier && syncs_after_exits_ == 0)
      for (const Loop* loop = control.loops().getLoopFor(instruction->getParent());
           loop && control.dominators().dominates(instruction->getParent(), loop->getLoopLatch());
           loop = loop->getParentLoop())
        shared_loops.insert(loop);
  const Uniformity in_launch(flow_, Uniformity::launch);
  Ownership of_shared(control, in_block, std::move(shared_loops));
  Ownership of_global(control, in_launch, {});
  for (Touch& touch : touches_)
    if (isa<LoadInst, StoreInst>(touch.instruction) && touch.space != Space::mixed)
      touch.footprint = (touch.space == Space::shared ? of_shared : of_global).prove(*touch.instruction);
  for (const Touch& touch : touches_) {
    if (touch.is_exclusive || !is_own(touch)) continue;
    assume_exact(*touch.address, control.evolution(), extents_);
    for (const auto& [condition, outcome] : touch.footprint->conditions)
      assume_exact(*condition, outcome, control.evolution(), extents_);
  }
}

bool Grid::may_alias(const Touch& a, const Touch& b) const {
  if (flow_.is_in_parameter(*a.address) || flow_.is_in_parameter(*b.address)) return false;
  return any_of(flow_.targets(*a.address), [&](const Target& first) {
    return any_of(flow_.targets(*b.address), [&](const Target& second) {
      const bool are_external =
          !flow_.memory()[first.object].is_internal() && !flow_.memory()[second.object].is_internal();
      return first.object == second.object || (are_external && !flow_.are_apart(first.object, second.object));
    });
  });
}

/// Returns whether two threads may make these accesses to one address at once. A load and a store never collide,
/// because the plain kernel would then have a race.
bool Grid::may_collide(const Touch& a, const Touch& b) const {
  assert(a.intervals.size() == b.intervals.size() && "find_intervals gives every access a bit for each interval");
  if (a.writes != b.writes || b.is_exclusive || is_atomic_sum(*b.instruction) || !may_alias(a, b)) return false;
  if (a.space == Space::shared && syncs_after_exits_ == 0 && !a.intervals.anyCommon(b.intervals)) return false;
  if (!a.footprint || !b.footprint || a.space != b.space || !share_owner(*a.footprint, *b.footprint)) return true;
  const bool is_same_position = a.instruction->getParent() == b.instruction->getParent() && a.intervals == b.intervals;
  return (a.footprint->needs_position || b.footprint->needs_position) && !is_same_position;
}

bool Grid::is_own(const Touch& touch) const {
  return touch.footprint && !flow_.is_in_parameter(*touch.address) &&
         none_of(touches_, [&](const Touch& other) { return may_collide(touch, other); });
}

Contention Grid::classify(const Touch& touch, const Uniformity& in_row, const Uniformity& in_block) {
  if (touch.is_exclusive) return Contention::none;
  if (touch.space == Space::mixed) return Contention::possible;
  if (is_own(touch)) {
    for (const auto [coordinate, extent] : enumerate(touch.footprint->extents.largest))
      extents_.limit(coordinate, extent);
    return Contention::none;
  }
  if (touch.writes || !in_row.is_uniform(*touch.address)) return Contention::grid;
  const bool is_written = (!flow_.active_separate_calls().empty() && !flow_.is_in_parameter(*touch.address)) ||
                          any_of(touches_, [&](const Touch& other) { return other.writes && may_alias(touch, other); });
  return in_block.is_uniform(*touch.address) && !is_written ? Contention::block : Contention::warp;
}

}  // namespace ebb::compiler
