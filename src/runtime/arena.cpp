#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ebb/detail/arena.hpp>
#include <ebb/detail/pairing.hpp>
#include <ebb/detail/support.hpp>
#include <new>

#include "runtime/chunk_pool.hpp"
#include "runtime/shadow_table.hpp"

namespace ebb::detail {
namespace {

// Chunks start small because a program may hold many contexts, and then grow up to a limit.
constexpr std::size_t smallest_chunk = 512;
constexpr std::size_t largest_growth = std::size_t{1} << 20;
constexpr std::size_t shadow_alignment = alignof(std::max_align_t);

constexpr std::size_t first_segment_records = 4;
constexpr std::size_t largest_segment = std::size_t{1} << 14;

}  // namespace

/// The head of a shadow on the heap, in its arena's list.
struct alignas(std::max_align_t) HeapShadow {
  HeapShadow* previous;
  HeapShadow* next;
};

struct Cleanup {
  void* object;
  void (*destroy)(void*);
  Cleanup* previous;
};

void Arena::grow(std::size_t bytes) {
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  const std::size_t usual = chunk_ ? std::min(4 * chunk_->size, largest_growth) : smallest_chunk;
  Chunk* chunk = take_chunk(std::max(usual, bytes + sizeof(Chunk)));
  chunk->used_before = chunk_ ? chunk_->used_before + (next_ - chunk_->begin()) : 0;
  chunk->previous = std::exchange(chunk_, chunk);
  next_ = chunk->begin();
  end_ = chunk->end();
}

char* Arena::allocate_shadow(std::size_t bytes) {
  char* room = allocate(bytes + shadow_alignment);
  room += -reinterpret_cast<std::uintptr_t>(room) % shadow_alignment;
  return static_cast<char*>(std::memset(room, 0, bytes));
}

void Arena::rewind(char* mark) noexcept {
  const std::less_equal<> not_after;
  while (chunk_ && !(not_after(chunk_->begin(), mark) && not_after(mark, chunk_->end())))
    give_back_chunk(std::exchange(chunk_, chunk_->previous));
  next_ = mark;
  end_ = chunk_ ? chunk_->end() : nullptr;
}

void* Arena::allocate_heap_shadow(std::size_t bytes) {
  void* room = std::calloc(1, sizeof(HeapShadow) + bytes);
  if (!room) throw std::bad_alloc();
  auto* head = new (room) HeapShadow{nullptr, heap_shadows_};
  if (head->next) head->next->previous = head;
  heap_shadows_ = head;
  return head + 1;
}

void Arena::free_heap_shadow(void* shadow) noexcept {
  if (!shadow) return;
  HeapShadow* head = static_cast<HeapShadow*>(shadow) - 1;
  (head->previous ? head->previous->next : heap_shadows_) = head->next;
  if (head->next) head->next->previous = head->previous;
  std::free(head);
}

void* Arena::look_up(const void* address, Plane plane) {
  if (!table_) {  // the table lives in its own memory, which rewinding this arena does not touch
    Arena memory;
    table_ = new (memory.allocate_shadow(sizeof(ShadowTable))) ShadowTable;
    table_->memory() = std::move(memory);
  }
  return table_->slot(address, plane);
}

void Arena::own(void* object, void (*destroy)(void*)) {
  std::unique_ptr<void, void (*)(void*)> guard(object, destroy);
  void* room = allocate(sizeof(Cleanup));
  cleanups_ = new (room) Cleanup{guard.release(), destroy, cleanups_};
}

void Arena::fail(const char* problem) {
  const std::size_t bytes = std::strlen(problem) + 1;
  if (!failure_) failure_ = static_cast<char*>(std::memcpy(allocate_heap_shadow(bytes), problem, bytes));
  detail::fail(problem);
}

void Arena::clear_looked_up() noexcept {
  if (table_) table_->clear_numbers();
}

std::size_t Arena::bytes() const noexcept {
  return (chunk_ ? chunk_->used_before + (next_ - chunk_->begin()) : 0) + (table_ ? table_->bytes() : 0);
}

void Arena::release() noexcept {
  for (; cleanups_; cleanups_ = cleanups_->previous) cleanups_->destroy(cleanups_->object);
  if (table_) const Arena memory = std::move(std::exchange(table_, nullptr)->memory());
  while (heap_shadows_) std::free(std::exchange(heap_shadows_, heap_shadows_->next));
  rewind(nullptr);
}

Cursor add_segment(Arena& arena, Cursor full, std::size_t record_bytes) {
  const auto previous = static_cast<std::size_t>(full.end - full.begin);
  const std::size_t bytes =
      std::max(first_segment_records * record_bytes, previous < largest_segment ? 2 * previous : previous);
  char* room = arena.allocate(sizeof full + bytes);
  std::memcpy(room, &full, sizeof full);
  char* begin = room + sizeof full;
  return {begin, begin, begin + bytes};
}

void support::turn(Arena& arena, Pairings& pairings) {
  pairings.each(&Pairing::after_primal, true);
  pairings.each(&Pairing::before_propagate, arena);
}

}  // namespace ebb::detail
