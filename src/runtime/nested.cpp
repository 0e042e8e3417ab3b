// The arena's side of a derivative that is itself being differentiated.
#include <ebb/detail/nested.hpp>

namespace ebb::detail {
namespace {

template <class T>
T* slot_of(Arena& arena, const void* primal) {
  return static_cast<T*>(arena.look_up(primal, plane_of<T>));
}

}  // namespace

char* unseen::allocate(Arena& arena, std::size_t bytes) { return arena.allocate(bytes); }
char* unseen::allocate_zeroed(Arena& arena, std::size_t bytes) { return arena.allocate_shadow(bytes); }

float* unseen::slot(Arena& arena, const void* primal, float* /*kind*/) { return slot_of<float>(arena, primal); }
double* unseen::slot(Arena& arena, const void* primal, double* /*kind*/) { return slot_of<double>(arena, primal); }
long double* unseen::slot(Arena& arena, const void* primal, long double* /*kind*/) {
  return slot_of<long double>(arena, primal);
}
void** unseen::slot(Arena& arena, const void* primal, void** /*kind*/) { return slot_of<void*>(arena, primal); }

// The flag is the slot's own shadow, so the two are cleared together.
bool unseen::is_fresh(Arena& arena, const void* slot, Plane plane) {
  return !std::exchange(*static_cast<bool*>(arena.look_up(slot, plane)), true);
}

char* unseen::mark(const Arena& arena) noexcept { return arena.mark(); }
void unseen::rewind(Arena& arena, char* mark) noexcept { arena.rewind(mark); }
void unseen::check_limit(Arena& arena) { arena.check_limit(); }
void unseen::own(Arena& arena, void* object, void (*destroy)(void*)) { arena.own(object, destroy); }

}  // namespace ebb::detail
