// Handles the effects that a replay must undo or must not repeat, for the thread that runs the loop and for its guests.
#include "runtime/checkpoints/checkpoints.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t room_for_guests_lines = std::size_t{1} << 12;

thread_local Checkpoints* current = nullptr;
thread_local Checkpoints::Guest* current_guest = nullptr;

}  // namespace

Checkpoints::Guest::Guest(Checkpoints* sweeping, int number)
    : host_(sweeping),
      number_(number),
      outer_(std::exchange(current, sweeping)),
      outer_guest_(std::exchange(current_guest, this)) {}

Checkpoints::Guest::~Guest() {
  current = outer_;
  current_guest = outer_guest_;
}

Checkpoints::Guest* Checkpoints::Guest::of(const Checkpoints& host) {
  return current_guest && current_guest->host_ == &host ? current_guest : nullptr;
}

Checkpoints* Checkpoints::sweeping_or_null() { return current; }

Checkpoints* Checkpoints::start_sweeping(Checkpoints* checkpoints) { return std::exchange(current, checkpoints); }

void Checkpoints::meet(char* begin, std::size_t bytes, bool saves) {
  if (snapshots_.back().is_complete) return;
  Guest* const guest = Guest::of(*this);
  const auto add = [&] { saves ? undo_log().save(begin, bytes) : undo_log().ignore(begin, bytes); };
  if (!guest) return add();
  const auto covers = [&](const auto& range) { return range.first <= begin && begin + bytes <= range.second; };
  auto& met = guest->met_;
  auto* const found = std::find_if(met.begin(), met.end() - 1, covers);
  std::rotate(met.begin(), found, found + 1);
  if (covers(met.front())) return;
  met.front() = lock_.reading(guest->number_, [&] { return undo_log().met_around(begin); });
  if (covers(met.front())) return;
  const std::lock_guard guard(lock_);
  add();
  met.front() = undo_log().recent();
}

void Checkpoints::meet_value(char* begin, std::size_t bytes) {
  meet(begin, bytes, true);
  Guest* const guest = Guest::of(*this);
  if (!guest) return met_lines_.add(begin, undo_log().recent(), undo_log().bytes() / 2);
  guest->lines_->add(begin, guest->met_.front(), room_for_guests_lines);
}

const MetLines* Checkpoints::met_lines() const {
  if (snapshots_.back().is_complete) return nullptr;
  Guest* const guest = Guest::of(*this);
  if (!guest) return &met_lines_;
  return guest->lines_ ? &*guest->lines_ : &guest->lines_.emplace(*std::pmr::new_delete_resource());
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

void* Checkpoints::shadow_of_allocated(std::size_t bytes, bool is_reusable) {
  is_reusable &= bytes >= smallest_spare_shadow;
  if (is_reusable && phase_ != Phase::taping) blocks_.drop_outgrown_spare(bytes);
  void* shadow = blocks_.shadow_of(now_.allocations - 1, bytes, is_reusable);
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
