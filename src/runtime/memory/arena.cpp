// The arena owns the memory of one derivative: its tape, its shadows, and the blocks whose deallocation it defers.
//
// It allocates by advancing a pointer through a list of chunks, and checks the memory limit when it needs a new chunk.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ebb/abi/arena.hpp>
#include <ebb/detail/generated/support.hpp>
#include <ebb/detail/objects/pairing.hpp>
#include <new>
#include <string>

#include "runtime/checkpoints/checkpoints.hpp"
#include "runtime/memory/budget.hpp"
#include "runtime/memory/chunk_pool.hpp"
#include "runtime/memory/remains.hpp"
#include "runtime/memory/shadow_table.hpp"
#include "runtime/threads/crew.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t shadow_alignment = alignof(std::max_align_t);

constexpr std::size_t first_segment_records = 4;
constexpr std::size_t largest_segment = std::size_t{1} << 14;

std::string exhaustion(const char* loop, std::size_t bytes) {
  return std::string(loop ? loop : "this derivative") + " needs at least " + std::to_string(bytes) +
         " bytes of tape, and the system has no more; give the process more memory, or set ebb::memory_limit to what "
         "it has";
}

/// Puts a chunk after `last`, which is in use up to `next`, and returns its first free byte.
char* append(Chunk& chunk, Chunk*& last, char* next) {
  chunk.used_before = last ? last->used_before + (next - last->begin()) : 0;
  chunk.previous = std::exchange(last, &chunk);
  return chunk.begin();
}

/// The table lives in an arena of its own, so that rewinding its owner does not touch it.
ShadowTable& table_in(Windows*& holder) {
  if (!holder) {
    Arena memory;
    auto* made = new (memory.allocate_shadow(sizeof(ShadowTable))) ShadowTable;
    made->memory() = std::move(memory);
    holder = made;
  }
  return static_cast<ShadowTable&>(*holder);
}

}  // namespace

/// The header of a shadow on the heap, which links it into its arena's list.
struct alignas(std::max_align_t) HeapShadow {
  HeapShadow* previous;
  HeapShadow* next;
};

struct Cleanup {
  void* object;
  void (*destroy)(void*);
  Cleanup* previous;
  /// The value of `elsewhere_` (bytes that other arenas hold for this one) when the cleanup was registered.
  std::size_t elsewhere;
};

bool Arena::runs_checkpointed_steps() const { return checkpoints_ && checkpoints_->is_sweeping(); }

void Arena::check_room(std::size_t bytes, std::size_t margin) {
  if (!has_tape()) return;
  const std::size_t total = bytes_with_snapshots() + bytes;
  const bool has_own_plan = runs_checkpointed_steps();
  // The arena of a region's thread is counted in that of the thread that opened the region.
  if ((total >= smallest_charge || remains_ || checkpoints_) && !dynamic_cast<ThreadArena*>(this)) {
    Charge& charge = remains().charge;
    const std::size_t allowed = allowance(charge.bytes());
    if (!has_own_plan && allowed < call_limit() && total > std::max(allowed, charge.bytes()))
      return drop_tape(shortage(loop_, "at least", total, allowed).c_str());
    charge.set(charge_of(*this) + (bytes <= call_limit() ? bytes : 0));
  }
  if (has_own_plan || total <= call_limit()) return;
  if (total - call_limit() > grace) drop_tape(shortage(loop_, "at least", total, call_limit()).c_str());
  need(total + margin);
}

// Failure is reported by throwing, because an export from an earlier release cannot go on without a tape.
void Arena::grow(std::size_t bytes) {
  bytes = std::min<std::size_t>(bytes, PTRDIFF_MAX / 2);
  std::size_t usual = chunk_ ? std::min(4 * chunk_->size, usual_chunk) : smallest_chunk;
  if (chunk_ && chunk_->used_before >= long_tape) usual = large_chunk;
  check_room(bytes, usual);
  Chunk* chunk = nullptr;
  try {
    if (has_tape()) chunk = take_chunk(std::max(usual, bytes + sizeof(Chunk)));
  } catch (const std::bad_alloc&) {
    drop_tape(exhaustion(loop_, bytes_with_snapshots() + bytes).c_str());
  }
  if (!chunk) detail::fail(failure_ ? failure_ : "the tape has been dropped");
  next_ = append(*chunk, chunk_, next_);
  end_ = chunk->end();
}

/// Adds a chunk with room for `bytes`. Returns false if the tape has been dropped.
bool Arena::make_room(std::size_t bytes) {
  try {
    if (has_tape()) grow(bytes);
  } catch (const Error&) {
    if (has_tape()) throw;
  }
  return has_tape();
}

char* Arena::allocate_slowly(std::size_t bytes) { return make_room(bytes) ? take(bytes) : allocate_spare(bytes); }
char* Arena::allocate_tape_slowly(std::size_t bytes) { return make_room(bytes) ? take(bytes) : allocate_waste(bytes); }

char* Arena::allocate_shadow(std::size_t bytes) {
  const std::size_t padded = rounded_up(bytes + shadow_alignment);
  if (!has_room(padded) && !make_room(padded)) return remains().allocate_shadow(bytes);
  char* room = take(padded);
  room += -reinterpret_cast<std::uintptr_t>(room) % shadow_alignment;
  return static_cast<char*>(std::memset(room, 0, bytes));
}

// The newest chunk stays, since each term of a sum would otherwise take it from the pool again.
void Arena::rewind(char* mark) noexcept {
  if (!has_tape()) return;
  const auto lies_from = [this](const void* place, const void* begin) {
    return std::less_equal<>()(begin, place) && std::less_equal<const void*>()(place, chunk_->end());
  };
  Chunk* const newest = chunk_;
  while (chunk_) {
    const bool stays = lies_from(mark, chunk_->begin());
    for (; cleanups_ && lies_from(cleanups_, stays ? mark : chunk_->begin()); cleanups_ = cleanups_->previous) {
      cleanups_->destroy(cleanups_->object);
      elsewhere_ = cleanups_->elsewhere;
    }
    if (stays) break;
    if (Chunk* passed = std::exchange(chunk_, chunk_->previous); passed != newest) give_back_chunk(passed);
  }
  next_ = mark;
  if (chunk_ != newest) next_ = append(*newest, chunk_, mark);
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

void* Arena::look_up(const void* address, Plane plane) { return table_in(table_).slot(address, plane); }

Window Arena::open_window(const void* begin, std::size_t bytes, Plane plane) {
  return table_in(table_).window(begin, bytes, plane);
}

void Arena::own(void* object, void (*destroy)(void*)) {
  std::unique_ptr<void, void (*)(void*)> guard(object, destroy);
  void* room = allocate(sizeof(Cleanup));
  cleanups_ = new (room) Cleanup{guard.release(), destroy, cleanups_, elsewhere_};
}

std::uint64_t Arena::combine(std::uint64_t /*a*/, std::uint64_t /*b*/, bool /*crosses*/) noexcept { return 0; }

void Arena::clear_looked_up() noexcept {
  if (table_) table_in(table_).clear_numbers();
}

std::size_t Arena::bytes() const noexcept {
  return (chunk_ ? chunk_->used_before + (next_ - chunk_->begin()) : 0) +
         (table_ ? static_cast<const ShadowTable*>(table_)->bytes() : 0) + elsewhere_;
}

std::size_t Arena::bytes_with_snapshots() const noexcept {
  return bytes() + (checkpoints_ ? checkpoints_->bytes() : 0);
}

void Arena::need(std::size_t bytes) {
  if (!remains().culprit || bytes > 2 * needed_) remains().culprit = loop_;
  needed_ = std::max(needed_, bytes);
}

void Arena::count_elsewhere(std::size_t bytes) {
  elsewhere_ += bytes;
  check_room(0, bytes);
}

void Arena::check_bytes() {
  repeat_failure();
  if (const std::size_t total = bytes_with_snapshots(); total > call_limit()) need(total + (total / 8));
  if (needed_ != 0) fail(shortage(remains().culprit, "about", needed_, call_limit()).c_str());
}

void Arena::release() noexcept {
  while (checkpoints_) checkpoints_->~Checkpoints();
  for (; cleanups_; cleanups_ = cleanups_->previous) cleanups_->destroy(cleanups_->object);
  if (table_) const Arena memory = std::move(static_cast<ShadowTable*>(std::exchange(table_, nullptr))->memory());
  while (heap_shadows_) std::free(std::exchange(heap_shadows_, heap_shadows_->next));
  delete std::exchange(remains_, nullptr);
  traces_ = 0;
  while (chunk_) give_back_chunk(std::exchange(chunk_, chunk_->previous));
  next_ = end_ = nullptr;
}

Cursor add_segment(Arena& arena, Cursor full, std::size_t record_bytes, std::size_t records) {
  const auto previous = static_cast<std::size_t>(full.end - full.begin);
  const std::size_t usual =
      std::max(first_segment_records * record_bytes, previous < largest_segment ? 2 * previous : previous);
  const std::size_t bytes =
      records == 0 ? usual : std::min(records, 1 + (largest_segment / record_bytes)) * record_bytes;
  char* room = arena.allocate_tape(sizeof full + bytes);
  std::memcpy(room, &full, sizeof full);
  char* begin = room + sizeof full;
  return {begin, begin, begin + bytes};
}

void support::free_later(Arena& arena, void (*function)(void*, std::size_t, std::size_t), void* block,
                         std::size_t second, std::size_t third) {
  if (!arena.has_tape()) return function(block, second, third);
  arena.own(new (arena.allocate(sizeof(Release))) Release{function, block, second, third},
            [](void* release) { static_cast<Release*>(release)->carry_out(); });
}

void* support::note_allocation(void* data, std::size_t, void*) noexcept { return data; }

void support::turn(Arena& arena, Pairings& pairings) {
  pairings.each(&Pairing::after_primal, true);
  pairings.each(&Pairing::before_propagate, arena);
}

}  // namespace ebb::detail
