#include "runtime/crew.hpp"

#include "runtime/chunk_pool.hpp"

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

Crew::~Crew() {
  const CommonPool pool;
  members_.clear();
}

// It is kept in the table of shadow pointers, which the arenas of nested regions share.
Crew& Crew::of(Arena& arena) {
  auto* member = dynamic_cast<ThreadArena*>(&arena);
  const void* key = member ? static_cast<const void*>(member) : reinterpret_cast<const void*>(&Crew::of);
  auto*& crew = *static_cast<Crew**>(arena.look_up(key, Plane::pointer));
  if (!crew) {
    auto* made = new Crew;
    arena.own(made, [](void* owned) { delete static_cast<Crew*>(owned); });
    crew = made;
  }
  return *crew;
}

ThreadArena& Crew::member(int number, Arena& first) {
  const std::lock_guard guard(lock_);
  while (members_.size() <= static_cast<std::size_t>(number)) members_.emplace_back();
  members_[number].serve(first, lock_);
  members_[number].leave(first.traces());
  return members_[number];
}

void Crew::report_to(Arena& first) {
  std::size_t bytes = 0;
  for (const ThreadArena& member : members_) {
    bytes += member.bytes();
    first.leave(member.traces());
  }
  first.count_elsewhere(bytes - std::exchange(reported_, bytes));
}

}  // namespace ebb::detail
