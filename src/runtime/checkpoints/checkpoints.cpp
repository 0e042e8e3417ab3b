#include "runtime/checkpoints/checkpoints.hpp"

#include <cerrno>
#include <string>
#include <thread>

#include "runtime/checkpoints/schedule.hpp"
#include "runtime/memory/budget.hpp"

namespace ebb::detail {
namespace {

/// Ebb refuses a memory limit under which a step would run more often than this.
constexpr std::int64_t most_runs = 100;

/// A leaf is taped in this many parts, with a check after each, in case its steps take more memory than earlier ones.
constexpr std::int64_t parts_of_leaf = 8;

/// The cost of a snapshot is measured over two steps, because a loop that swaps two buffers writes only one per step.
constexpr std::int64_t trial_steps = 2;

/// With this many snapshots, tens of thousands of leaves run at most three times, and more would only fill the disk.
constexpr std::int64_t most_filed_snapshots = 64;

constexpr std::size_t snapshot_overhead = 512;
constexpr int most_spins = 200;

thread_local Checkpoints* current = nullptr;
thread_local Checkpoints::Guest* guest = nullptr;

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

Checkpoints::Guest::Guest(Checkpoints* sweeping)
    : outer_(std::exchange(current, sweeping)), outer_guest_(std::exchange(guest, this)) {}

Checkpoints::Guest::~Guest() {
  current = outer_;
  guest = outer_guest_;
}

Checkpoints* Checkpoints::sweeping_or_null() { return current; }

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

// Planning.

/// Returns the budget that is left once the last snapshot has reached its full size and the final state is saved.
std::size_t Checkpoints::room() const {
  const std::size_t to_fill =
      snapshot_bytes_ - std::min(snapshot_bytes_, snapshots_.back().undo.bytes() + blocks_.bytes());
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
    ~Guard() { std::exchange(current, outer)->phase_ = Phase::idle; }
  } const guard{std::exchange(current, this)};
  phase_ = phase;
  (phase == Phase::taping ? loop_.record : loop_.advance)(invariants_, state_.data(), arena_, cursor, until);
  now_.step = progress().step;
  if (replays() && !arena_.has_tape()) arena_.repeat_failure();
  if (replays() && (has_diverged_ || now_.step != until)) fail_to_repeat();
}

void Checkpoints::advance(Phase phase, std::int64_t until) {
  const std::size_t blocks_before = blocks_.bytes();
  recent_ = snapshots_.back().position.allocations;
  Cursor none{};
  sweep(phase, until, none);
  const std::size_t kept_blocks = blocks_.bytes() - std::min(blocks_.bytes(), blocks_before);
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

// Effects that a replay must undo or must not repeat.

void Checkpoints::meet(char* begin, std::size_t bytes, bool saves) {
  if (snapshots_.back().is_complete) return;
  std::unique_lock guard(lock_, std::defer_lock);
  if (guest && guest->met_.first <= begin && begin + bytes <= guest->met_.second) return;
  // The lock is held so briefly that spinning is cheaper than sleeping.
  for (int spin = 0; guest && !guard.try_lock(); ++spin)
    spin < most_spins ? __builtin_ia32_pause() : std::this_thread::yield();
  saves ? undo_log().save(begin, bytes) : undo_log().ignore(begin, bytes);
  if (guest) guest->met_ = undo_log().recent();
}

void Checkpoints::meet_value(char* begin, std::size_t bytes) {
  meet(begin, bytes, true);
  if (!guest) met_lines_.add(begin, undo_log().recent(), undo_log().bytes() / 2);
}

const MetLines* Checkpoints::met_lines() const {
  static MetLines::Line no_line{};
  static const MetLines none{&no_line, 0};
  if (snapshots_.back().is_complete) return nullptr;
  return guest ? &none : &met_lines_;
}

void Checkpoints::remember(void* value, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += sizeof(std::uint64_t)) {
    char* part = static_cast<char*>(value) + done;
    const std::size_t size = std::min(bytes - done, sizeof(std::uint64_t));
    if (!replays()) {
      std::uint64_t word = 0;
      std::memcpy(&word, part, size);
      log_.append(now_.logged, word);
    } else if (const auto word = log_.read(now_.logged)) {
      std::memcpy(part, &*word, size);
    } else {
      has_diverged_ = true;
    }
  }
}

void Checkpoints::digest(double number) {
  // Each step is a bijection, so one number that differs always changes the result.
  now_.checksum = (now_.checksum ^ __builtin_bit_cast(std::uint64_t, number)) * 0x9e3779b97f4a7c15;
  now_.checksum ^= now_.checksum >> 32;
}

void* Checkpoints::allocated(void* block, std::size_t bytes, std::size_t alignment) {
  if (!replays() && !block) throw std::bad_alloc();
  block = blocks_.add(now_.allocations++, block, bytes, alignment);
  meet(static_cast<char*>(block), bytes, false);
  return block;
}

void* Checkpoints::shadow_of_allocated(std::size_t bytes) {
  void* shadow = blocks_.shadow_of(now_.allocations - 1, bytes);
  meet(static_cast<char*>(shadow), bytes, false);
  return shadow;
}

bool Checkpoints::keeps(const Release& release) {
  if (!is_sweeping()) return blocks_.free(release, INT64_MAX, INT64_MAX);
  if (replays()) {
    blocks_.free_again(release.block, recent_, phase_ == Phase::taping);
    return true;
  }
  const std::size_t bytes = blocks_.size_of(release.block);
  if (blocks_.free(release, recent_, now_.allocations)) return true;
  met_lines_.forget(static_cast<char*>(release.block), bytes);
  undo_log().forget(static_cast<char*>(release.block), bytes);  // The allocator may never use that address again.
  return false;
}

}  // namespace ebb::detail
