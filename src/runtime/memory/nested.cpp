// The arena functions that a derivative calls when it is itself being differentiated.
#include <cstdlib>
#include <ebb/detail/generated/nested.hpp>
#include <new>

namespace ebb::detail {
namespace {

template <class T>
T* slot_of(Arena& arena, const void* primal) {
  return static_cast<T*>(arena.look_up(primal, plane_of<T>));
}

struct alignas(std::max_align_t) TangentsHead {
  Arena* owner;
};

}  // namespace

void* support::allocate_tangents(std::size_t bytes, std::size_t count, Arena* owner) {
  const std::size_t total = sizeof(TangentsHead) + (bytes * count);
  void* room = owner ? owner->allocate_heap_shadow(total) : std::calloc(total, 1);
  if (!room) throw std::bad_alloc();
  return new (room) TangentsHead{owner} + 1;
}

void support::free_tangents(void* tangents) noexcept {
  if (!tangents) return;
  TangentsHead* head = static_cast<TangentsHead*>(tangents) - 1;
  head->owner ? head->owner->free_heap_shadow(head) : std::free(head);
}

char* unseen::allocate(Arena& arena, std::size_t bytes) { return arena.allocate(bytes); }
char* unseen::allocate_zeroed(Arena& arena, std::size_t bytes) { return arena.allocate_shadow(bytes); }

float* unseen::slot(Arena& arena, const void* primal, float* /*kind*/) { return slot_of<float>(arena, primal); }
double* unseen::slot(Arena& arena, const void* primal, double* /*kind*/) { return slot_of<double>(arena, primal); }
long double* unseen::slot(Arena& arena, const void* primal, long double* /*kind*/) {
  return slot_of<long double>(arena, primal);
}
void** unseen::slot(Arena& arena, const void* primal, void** /*kind*/) { return slot_of<void*>(arena, primal); }

// The flag is stored as the slot's own shadow, so that the flag and the slot are cleared together.
bool& unseen::is_used(Arena& arena, const void* slot, Plane plane) {
  return *static_cast<bool*>(arena.look_up(slot, plane));
}

bool unseen::is_fresh(Arena& arena, const void* slot, Plane plane) {
  return !std::exchange(is_used(arena, slot, plane), true);
}

char* unseen::mark(const Arena& arena) noexcept { return arena.mark(); }
void unseen::rewind(Arena& arena, char* mark) noexcept { arena.rewind(mark); }
void unseen::check_limit(Arena& arena) { arena.check_limit(); }
void unseen::own(Arena& arena, void* object, void (*destroy)(void*)) { arena.own(object, destroy); }

}  // namespace ebb::detail
