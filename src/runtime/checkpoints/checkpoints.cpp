#include "runtime/checkpoints/checkpoints.hpp"

#include <cerrno>
#include <string>

#include "runtime/memory/budget.hpp"

namespace ebb::detail {
namespace {

/// A leaf is taped in this many parts, with a check after each, in case its steps take more memory than earlier ones.
constexpr std::int64_t parts_of_leaf = 8;

/// The cost of a snapshot is measured over two steps, because a loop that swaps two buffers writes only one per step.
constexpr std::int64_t trial_steps = 2;

constexpr std::size_t snapshot_overhead = 512;

}  // namespace

Checkpoints::Checkpoints(Arena& arena, const TimeLoop& loop, const void* invariants, Cursor taped,
                         std::size_t step_bytes)
    : arena_(arena),
      earlier_(arena.checkpoints()),
      loop_(loop),
      invariants_(invariants),
      taped_(taped),
      step_bytes_(step_bytes) {
  arena.checkpoints() = this;
}

Checkpoints::~Checkpoints() {
  arena_.checkpoints() = earlier_;
  if (!earlier_) return;
  for (const Release& release : blocks_.older()) earlier_->keeps(release);
  blocks_.older().clear();
}

std::size_t Checkpoints::bytes() const {
  return lower_bytes_ + (snapshots_.empty() ? 0 : snapshots_.back().undo.bytes()) + blocks_.bytes() +
         (snapshots_.size() * (loop_.state_bytes + snapshot_overhead)) + log_.bytes() + (final_ ? final_->bytes() : 0) +
         met_lines_.bytes() + (earlier_ ? earlier_->bytes() : 0);
}

Progress Checkpoints::progress() const {
  Progress head{};
  std::memcpy(&head, state_.data(), sizeof head);
  return head;
}

// Snapshots.

void Checkpoints::take_snapshot() {
  met_lines_.clear();
  if (!snapshots_.empty()) lower_bytes_ += undo_log().bytes();
  snapshots_.emplace_back(memory_, file_, now_, state_);
}

void Checkpoints::take_snapshot_in_replay() {
  const Snapshot& before = snapshots_.back();
  take_snapshot();
  if (!before.is_complete || blocks_.holds_any(before.position.allocations, now_.allocations)) return;
  undo_log().save_like(before.undo);
  snapshots_.back().is_complete = true;
}

void Checkpoints::drop_snapshot() {
  met_lines_.clear();
  const auto last = std::prev(snapshots_.end());
  if (last != snapshots_.begin()) {
    const UndoLog& previous = std::prev(last)->undo;
    if (!previous.includes(last->undo)) last->undo.restore();
    lower_bytes_ -= previous.bytes();
  }
  snapshots_.pop_back();
}

/// Drops every other snapshot.
void Checkpoints::thin_out() {
  met_lines_.clear();
  lower_bytes_ = 0;
  for (auto kept = snapshots_.begin(); kept != snapshots_.end(); ++kept) {
    auto next = std::next(kept);
    if (next != snapshots_.end()) {
      kept->undo.append(next->undo);
      next = snapshots_.erase(next);
      blocks_.drop_between(kept->position.allocations, (next == snapshots_.end() ? now_ : next->position).allocations);
    }
    if (next != snapshots_.end()) lower_bytes_ += kept->undo.bytes();
  }
}

void Checkpoints::save_final_state() {
  UndoLog& log = final_.emplace(memory_, file_);
  log.append(left_undone_);
  blocks_.add_to_final(log);
  for (const Snapshot& snapshot : snapshots_) log.save_like(snapshot.undo);
}

// Running the loop.

void Checkpoints::sweep(Phase phase, std::int64_t until, Cursor& cursor) {
  struct Guard {
    Checkpoints* outer;
    ~Guard() { start_sweeping(outer)->phase_ = Phase::idle; }
  } const guard{start_sweeping(this)};
  phase_ = phase;
  (phase == Phase::taping ? loop_.record : loop_.advance)(invariants_, state_.data(), arena_, cursor, until);
  now_.step = progress().step;
  if (replays() && !arena_.has_tape()) arena_.repeat_failure();
  if (replays() && (has_diverged_ || now_.step != until)) fail_to_repeat();
}

void Checkpoints::advance(Phase phase, std::int64_t until) {
  const std::size_t blocks_before = blocks_.bytes_without_spares();
  recent_ = snapshots_.back().position.allocations;
  Cursor none{};
  sweep(phase, until, none);
  const std::size_t kept_blocks = std::max(blocks_.bytes_without_spares(), blocks_before) - blocks_before;
  snapshot_bytes_ = std::max(snapshot_bytes_, undo_log().bytes() + kept_blocks + loop_.state_bytes + snapshot_overhead);
}

void Checkpoints::run(void* state, const Stretch& stretch) {
  state_.assign(static_cast<char*>(state), static_cast<char*>(state) + loop_.state_bytes);
  now_.step = stretch.step;
  start_bytes_ = *stretch.start;
  take_snapshot();
  advance(Phase::first_run, now_.step + trial_steps);
  phase_ = Phase::planning;
  set_budget(share_of_limit(arena_, loop_, start_bytes_, std::max(step_bytes_, snapshot_bytes_)));
  choose_leaf();
  // A loop of unknown length gets evenly spaced snapshots in half of the room, and doubles the spacing as it goes.
  const std::size_t most_online = 1 + (free_snapshots() / 2);
  for (std::int64_t spacing = leaf_; progress().exit == 0;) {
    const std::int64_t from = snapshots_.back().position.step;
    const std::int64_t planned =
        stretch.last < 0 ? from + spacing
                         : next_stop(from, stretch.last + 1, std::max<std::int64_t>(free_snapshots() - 1, 0));
    advance(Phase::first_run, free_snapshots() == 0 ? INT64_MAX : std::max(planned, now_.step + 1));
    if (progress().exit != 0) break;
    if (stretch.last < 0 && snapshots_.size() > most_online) {
      thin_out();
      spacing *= 2;
    }
    if (free_snapshots() > 0) take_snapshot();
  }
  std::memcpy(state, state_.data(), state_.size());
  front_ = now_;
  for (Snapshot& snapshot : snapshots_) snapshot.is_complete = true;
  report_obstacle();
  plan_reversal();
}

/// Tapes the steps from `now_` to `front_`. If their tape does not fit, it shortens the leaves and returns nothing.
std::optional<Cursor> Checkpoints::tape_leaf() {
  const Position start = now_;
  const std::size_t before = arena_.bytes_with_snapshots();
  recent_ = start.allocations;
  Cursor cursor{};
  while (now_.step < front_.step) {
    sweep(Phase::taping, std::min(front_.step, now_.step + 1 + (leaf_ / parts_of_leaf)), cursor);
    const std::size_t after = arena_.bytes_with_snapshots();
    if (after <= std::max(budget_, allowance(charge_of(arena_)))) continue;
    if (front_.step - start.step == 1) {
      arena_.enter_loop(loop_.description);
      if (after <= call_limit())
        arena_.report(shortage(loop_.description, "about", after, allowance(charge_of(arena_))).c_str());
      arena_.need(2 * after);
      arena_.check_limit();
    }
    step_bytes_ = std::max(step_bytes_, (after - std::min(after, before)) / (now_.step - start.step));
    leaf_ = std::max<std::int64_t>(1, (now_.step - start.step) / 2);
    return std::nullopt;
  }
  if (now_.allocations != front_.allocations || now_.logged.offset != front_.logged.offset ||
      now_.checksum != front_.checksum)
    fail_to_repeat();
  front_ = start;
  return cursor;
}

std::optional<Cursor> Checkpoints::replay() {
  for (;;) {
    arena_.rewind(leaf_mark_);
    if (snapshots_.back().position.step == front_.step) drop_snapshot();
    blocks_.drop_from(front_.allocations);
    if (snapshots_.empty()) return std::nullopt;
    const Snapshot& snapshot = snapshots_.back();
    snapshot.undo.restore();
    state_ = snapshot.variables;
    now_ = snapshot.position;
    while (front_.step - now_.step > leaf_) {
      advance(Phase::advancing, next_stop(now_.step, front_.step, free_snapshots()));
      if (front_.step - now_.step > leaf_ && free_snapshots() > 0) take_snapshot_in_replay();
    }
    if (const auto cursor = tape_leaf()) return cursor;
  }
}

Cursor Checkpoints::earlier_records() {
  if (!final_) {
    report_obstacle();
    plan_reversal();
    arena_.check_limit();
    save_final_state();
    leaf_mark_ = arena_.mark();
  }
  const int programs_errno = errno;
  std::optional<Cursor> cursor;
  try {
    cursor = replay();
  } catch (...) {
    final_->restore();
    throw;
  }
  errno = programs_errno;
  if (cursor) return *cursor;
  final_->restore();
  const Cursor taped = taped_;
  this->~Checkpoints();
  return taped;
}

void Checkpoints::fail_to_repeat() {
  arena_.fail((loop_.description +
               std::string(" took another course when it was run again from a checkpoint, as code can that "
                           "depends on addresses, on other threads or on a rule with a state; raise ebb::memory_limit"))
                  .c_str());
  __builtin_unreachable();  // GCC does not trust [[noreturn]] on a virtual function
}

}  // namespace ebb::detail
