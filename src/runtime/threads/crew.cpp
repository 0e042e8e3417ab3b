#include "runtime/threads/crew.hpp"

#include <algorithm>
#include <new>

#include "runtime/memory/budget.hpp"

namespace ebb::detail {

void* ThreadArena::allocate_heap_shadow(std::size_t bytes) {
  const std::lock_guard guard(*lock_);
  return first_->allocate_heap_shadow(bytes);
}

void ThreadArena::free_heap_shadow(void* shadow) noexcept {
  const std::lock_guard guard(*lock_);
  first_->free_heap_shadow(shadow);
}

void* ThreadArena::look_up(const void* address, Plane plane) {
  const std::lock_guard guard(*lock_);
  return first_->look_up(address, plane);
}

Window ThreadArena::open_window(const void* begin, std::size_t bytes, Plane plane) {
  if (!windows()) Arena::look_up(this, Plane::pointer);  // This makes a table, of which only the windows are used.
  for (const auto& [its_plane, window] : opened_)
    if (its_plane == plane && window.shows(begin, bytes, plane)) return window;
  const std::lock_guard guard(*lock_);
  const Window window = dynamic_cast<ThreadArena*>(first_)
                            ? first_->open_window(begin, bytes, plane)
                            : loans_->lend(*static_cast<ShadowTable*>(first_->windows()), begin, bytes, plane);
  if (opened_.size() == windows_per_plane) opened_.erase(opened_.begin());
  opened_.emplace_back(plane, window);
  return window;
}

void ThreadArena::close_windows() {
  if (opened_.empty()) return;
  opened_.clear();
  *windows() = {};
}

std::uint64_t ThreadArena::combine(std::uint64_t a, std::uint64_t b, bool crosses) noexcept {
  const std::lock_guard guard(*lock_);
  return first_->combine(a, b, crosses);
}

// A thread may drop its tape alone, because threads wait for each other only in a reverse sweep of the whole region.
void ThreadArena::grow(std::size_t bytes) {
  const std::size_t wanted = this->bytes() + std::min<std::size_t>(bytes, PTRDIFF_MAX / 4);
  const std::size_t taken = allowance_->taken += wanted - std::exchange(charged_, wanted);
  if (taken > allowance_->limit + grace && has_tape()) {
    try {
      detail::fail(shortage("a parallel region", "at least", taken, allowance_->limit).c_str());
    } catch (const Error&) {
      drop_tape_for_exception();
    }
  }
  Arena::grow(bytes);
}

// The crew is stored in the table of shadow pointers. The arenas of nested regions share that table, so each
// ThreadArena uses its own address as the key.
Crew& Crew::of(Arena& arena) {
  auto* member = dynamic_cast<ThreadArena*>(&arena);
  const void* key = member ? static_cast<const void*>(member) : reinterpret_cast<const void*>(&Crew::of);
  auto*& crew = *static_cast<Crew**>(arena.look_up(key, Plane::pointer));
  if (!crew) {
    auto* made = new Crew(crew);
    arena.own(made, [](void* owned) { delete static_cast<Crew*>(owned); });
    crew = made;
  }
  return *crew;
}

ThreadArena& Crew::member(int number, Arena& first, std::uint8_t traces) {
  ThreadArena& member = members_[number];
  member.serve(first, lock_, allowance_, loans_);
  member.leave(traces & ~has_failed);
  return member;
}

OwnedRanges& Crew::fresh_ranges() {
  owned_.clear();
  return owned_;
}

void Crew::rewind_with(Arena& first) {
  if (!first.has_tape()) return;
  struct Marks {
    Crew* crew;
    std::size_t count;

    char** all() { return reinterpret_cast<char**>(this + 1); }
  };
  auto* marks = new (first.allocate(sizeof(Marks) + (members_.size() * sizeof(char*)))) Marks{this, members_.size()};
  for (std::size_t number = 0; number < members_.size(); ++number) marks->all()[number] = members_[number].mark();
  first.own(marks, [](void* owned) {
    Marks& old = *static_cast<Marks*>(owned);
    for (std::size_t number = 0; number < old.crew->members_.size(); ++number)
      old.crew->members_[number].rewind(number < old.count ? old.all()[number] : nullptr);
  });
}

std::size_t Crew::bytes() {
  std::size_t total = 0;
  for (std::size_t number = 0; number < members_.size(); ++number) total += members_[number].bytes();
  return total;
}

void Crew::allow(const Arena& first) {
  allowance_.limit = std::min(first.runs_checkpointed_steps() ? SIZE_MAX : call_limit(), SIZE_MAX - grace);
  allowance_.taken = first.bytes_with_snapshots();
}

void Crew::hand_in(Arena& first) {
  for (std::size_t number = 0; number < members_.size(); ++number) {
    ThreadArena& member = members_[number];
    member.close_windows();
    try {
      member.repeat_failure();
    } catch (const Error& error) {
      member.has_tape() ? first.report(error.what()) : first.drop_tape_for_exception();
    }
    first.leave(member.traces() & ~has_failed);
  }
  loans_.take_back();
}

}  // namespace ebb::detail
