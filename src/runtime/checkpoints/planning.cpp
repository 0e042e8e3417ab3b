// Divides a checkpointed loop's memory between leaves and snapshots, and reports a limit that cannot be met.
#include "runtime/checkpoints/checkpoints.hpp"
#include "runtime/checkpoints/schedule.hpp"
#include "runtime/memory/budget.hpp"

namespace ebb::detail {
namespace {

/// Ebb refuses a memory limit under which a step would run more often than this.
constexpr std::int64_t most_runs = 100;

/// With this many snapshots, tens of thousands of leaves run at most three times, and more would only fill the disk.
constexpr std::int64_t most_filed_snapshots = 64;

/// An eighth of the limit is set aside for the unused part of each chunk.
std::size_t usable(std::size_t limit) { return limit - (limit / 8); }

/// Brings the arena's charge up to date, and returns it.
std::size_t renew_charge(Arena& arena) {
  arena.count_elsewhere(0);
  return charge_of(arena);
}

}  // namespace

std::size_t charge_of(Arena& arena) {
  return std::max(arena.bytes_with_snapshots(), arena.checkpoints() ? arena.checkpoints()->planned_bytes() : 0);
}

std::size_t share_of_limit(Arena& arena, const TimeLoop& loop, std::size_t start, std::size_t unit) {
  const std::size_t own = renew_charge(arena);
  const std::size_t left = std::max(usable(allowance(own)), start) - start;
  return start + ((loop.is_last_resort ? left : std::min(left, usable(planned_memory(own, unit)))) /
                  (loop.is_followed ? 2 : 1));
}

/// Returns the budget that is left once the last snapshot has reached its full size and the final state is saved.
std::size_t Checkpoints::room() const {
  const std::size_t to_fill =
      snapshot_bytes_ - std::min(snapshot_bytes_, snapshots_.back().undo.bytes() + blocks_.bytes_without_spares());
  return budget_ - std::min(budget_, arena_.bytes_with_snapshots() + to_fill + (final_ ? 0 : snapshot_bytes_));
}

std::int64_t Checkpoints::free_snapshots() const {
  const auto fitting = static_cast<std::int64_t>((room() - std::min(room(), leaf_ * step_bytes_)) / snapshot_bytes_);
  const std::int64_t unfiled = most_filed_snapshots - static_cast<std::int64_t>(snapshots_.size());
  return file_.is_used() ? std::clamp<std::int64_t>(unfiled, 0, fitting) : fitting;
}

/// Sets the number of steps in a leaf. A long leaf needs fewer replays, but a leaf whose tape stays in the cache is
/// faster to write and read.
void Checkpoints::choose_leaf() {
  const std::size_t bytes =
      std::min(room() / 2, loop_.is_bound_by_tape ? std::max(cached_tape, 4 * snapshot_bytes_) : SIZE_MAX);
  leaf_ = std::max<std::int64_t>(1, static_cast<std::int64_t>(bytes / step_bytes_));
}

std::int64_t Checkpoints::next_stop(std::int64_t from, std::int64_t end, std::int64_t snapshots) const {
  const std::int64_t leaves = leaves_in(end - from);
  return leaves < 2 ? end : end - ((leaves - leaves_to_advance(leaves, snapshots)) * leaf_);
}

/// Reserves the budget, so that the loops of other threads plan around it.
void Checkpoints::set_budget(std::size_t bytes) {
  budget_ = bytes;
  phase_ = Phase::planning;
  renew_charge(arena_);
  phase_ = Phase::idle;
}

/// Takes the room that was left for later loops, since those are reversed first.
void Checkpoints::plan_reversal() {
  const std::size_t own = charge_of(arena_);
  const std::size_t planned = usable(planned_memory(own, std::max(step_bytes_, snapshot_bytes_)));
  set_budget(std::max(budget_, std::min(usable(allowance(own)), arena_.bytes() + planned)));
  check_plan();
}

/// Tells the arena how much memory is needed, if the limit does not allow the rest of the schedule.
void Checkpoints::check_plan() {
  leaf_ = std::clamp<std::int64_t>(static_cast<std::int64_t>(room() / step_bytes_), 1, leaf_);
  const std::int64_t steps = front_.step - snapshots_.front().position.step;
  const std::int64_t snapshots = free_snapshots() + static_cast<std::int64_t>(snapshots_.size()) - 1;
  if (room() >= step_bytes_ && reversible_leaves(snapshots, most_runs) >= static_cast<double>(leaves_in(steps))) return;
  const std::size_t allowed = allowance(charge_of(arena_));
  if (budget_ < usable(allowed)) {
    set_budget(usable(allowed));
    return check_plan();
  }
  std::int64_t wanted = 0;
  while (reversible_leaves(wanted, most_runs) < static_cast<double>(steps)) ++wanted;
  // The need is doubled because a leaf takes half of the room.
  const std::size_t least = arena_.bytes_with_snapshots() + (2 * (step_bytes_ + ((wanted + 1) * snapshot_bytes_)));
  arena_.enter_loop(loop_.description);
  if (allowed < call_limit()) arena_.report(shortage(loop_.description, "about", least, allowed).c_str());
  arena_.need(std::max(least, call_limit()) / 2 * 3);
}

void Checkpoints::meet_obstacle(const std::string& what) {
  const std::lock_guard guard(lock_);
  if (obstacle_.empty()) obstacle_ = loop_.description + (", which cannot be checkpointed because " + what + ",");
}

/// Asks for a limit under which the loop tapes all its steps. It gets only a share of the limit, and less if its length
/// is not known.
void Checkpoints::report_obstacle() {
  if (earlier_) earlier_->report_obstacle();
  if (!file_.problem().empty()) arena_.report(file_.problem().c_str());
  if (obstacle_.empty()) return;
  const std::size_t whole = start_bytes_ + ((loop_.is_followed ? 4 : 2) * step_bytes_ * (front_.step + 1));
  arena_.report(shortage(obstacle_.c_str(), "about", std::max(whole, call_limit() / 2 * 3), call_limit()).c_str());
}

}  // namespace ebb::detail
