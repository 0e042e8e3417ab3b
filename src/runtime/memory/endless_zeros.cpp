// Provides zeroed tangents and adjoints for arrays of unknown length. Each is a large reservation of address space, in
// which only the touched pages take memory.
#include <sys/mman.h>
#include <unistd.h>

#include <ebb/detail/clad/endless_zeros.hpp>
#include <ebb/error.hpp>
#include <iterator>

namespace ebb::detail {
namespace {

/// Returns the bytes reserved on each side of the pointer, which may lead into the middle of its array.
std::size_t reach() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

void* start_of(const void* middle) { return static_cast<char*>(const_cast<void*>(middle)) - reach(); }

/// Reservations that are all zero again and can be reused. The struct has no destructor, so that a derivative may run
/// while the program exits.
struct Spares {
  void* middles[8];
  std::size_t count;
  bool is_closed;
};
thread_local Spares spares;

struct SparesOwner {
  SparesOwner() = default;
  SparesOwner(const SparesOwner&) = delete;
  SparesOwner& operator=(const SparesOwner&) = delete;
  ~SparesOwner() {
    spares.is_closed = true;
    while (spares.count > 0) munmap(start_of(spares.middles[--spares.count]), 2 * reach());
  }
};

}  // namespace

void* borrow_zeros() {
  if (spares.count > 0) return spares.middles[--spares.count];
  thread_local const SparesOwner owner;
  void* start = mmap(nullptr, 2 * reach(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    fail(
        "cannot reserve address space for the derivatives of an array of unknown length; lift the limit on virtual "
        "memory, or use Ebb's own interface, which takes the caller's arrays");
  // Without this advice, one number could take a huge page, and a core dump would include the whole reservation.
  madvise(start, 2 * reach(), MADV_NOHUGEPAGE);
  madvise(start, 2 * reach(), MADV_DONTDUMP);
  return static_cast<char*>(start) + reach();
}

void wipe_zeros(const void* middle) {
  if (madvise(start_of(middle), 2 * reach(), MADV_DONTNEED) != 0)
    fail("cannot clear the derivatives of an array of unknown length; unlock the program's memory");
}

void return_zeros(const void* middle, bool is_dirty) noexcept {
  if (spares.is_closed || spares.count == std::size(spares.middles) ||
      (is_dirty && madvise(start_of(middle), 2 * reach(), MADV_DONTNEED) != 0)) {
    munmap(start_of(middle), 2 * reach());
  } else {
    spares.middles[spares.count++] = const_cast<void*>(middle);
  }
}

}  // namespace ebb::detail
