// The functions through which generated code reaches its Log.
#include "mpi/log.hpp"

namespace ebb::detail::mpi {
namespace {

/// The log is stored in the arena's table of shadow pointers, under this function's address.
Log*& log_of(Arena& arena) {
  return *static_cast<Log**>(arena.look_up(reinterpret_cast<const void*>(&log_of), Plane::pointer));
}

Bindings bind(const Site& site, char* sent, char* sent_shadow, char* received, char* received_shadow) {
  return {{sent, sent_shadow, site.sent, site.has_layouts ? site.sent_layout : BufferLayout{}},
          {received, received_shadow, site.received, site.has_layouts ? site.received_layout : BufferLayout{}},
          site.place};
}

}  // namespace

// Generated code calls these functions; see extensions/mpi/linearize.hpp.
extern "C" {

std::size_t ebb_mpi_enter(Arena& arena, unsigned mode, unsigned trusts_opaque_code) {
  if (!log_of(arena)) {
    auto* owner = new std::shared_ptr<Log>(std::make_shared<Log>(arena, static_cast<Mode>(mode)));
    arena.own(owner, [](void* owned) { delete static_cast<std::shared_ptr<Log>*>(owned); });
    log_of(arena) = owner->get();
  }
  return log_of(arena)->enter(trusts_opaque_code != 0);
}

void ebb_mpi_follow_windows(Arena& arena) { log_of(arena)->follow_windows(); }

void ebb_mpi_leave(Arena& arena, unsigned is_outermost) { log_of(arena)->leave(is_outermost != 0); }

std::size_t ebb_mpi_announce(Arena& arena, const Site& site, char* sent, char* sent_shadow, char* received,
                             char* received_shadow) {
  return log_of(arena)->announce(bind(site, sent, sent_shadow, received, received_shadow), arena);
}

void ebb_mpi_second_order(Arena& arena) { log_of(arena)->begin_second_order(); }

void ebb_mpi_pattern(Arena& arena) { log_of(arena)->begin_pattern(); }

void ebb_mpi_tangents(Arena& inner, const Site& site, char* sent, char* sent_shadow, char* received,
                      char* received_shadow) {
  Log::live()->expect_tangent_call(bind(site, sent, sent_shadow, received, received_shadow), inner);
}

void ebb_mpi_conclude(Arena& arena) { log_of(arena)->conclude(); }

void ebb_mpi_reverse(std::size_t mark, Arena& arena) { log_of(arena)->reverse(mark, arena); }

}  // extern "C"

}  // namespace ebb::detail::mpi
