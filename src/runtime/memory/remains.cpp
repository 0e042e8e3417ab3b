#include "runtime/memory/remains.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace ebb::detail {
namespace {

/// Only the tape of a derivative that is itself differentiated comes near this.
constexpr std::size_t most_lasting = std::size_t{1} << 30;

constexpr std::size_t least_window = std::size_t{1} << 20;
constexpr std::size_t most_windows = 4096;
constexpr std::size_t most_waste = std::size_t{1} << 42;

/// Returns `bytes` of address space in which one window of memory repeats, or null. `bytes` is a power of two.
char* map_repeatedly(std::size_t bytes) {
  const std::size_t window = std::max(least_window, bytes / most_windows);
  const int file = memfd_create("ebb", MFD_CLOEXEC);
  if (file < 0) return nullptr;
  void* range = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  bool is_mapped = range != MAP_FAILED && ftruncate(file, static_cast<off_t>(window)) == 0;
  for (std::size_t offset = 0; is_mapped && offset < bytes; offset += window)
    is_mapped = mmap(static_cast<char*>(range) + offset, window, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                     0) != MAP_FAILED;
  close(file);
  if (!is_mapped && range != MAP_FAILED) munmap(range, bytes);
  return is_mapped ? static_cast<char*>(range) : nullptr;
}

}  // namespace

Remains::~Remains() {
  std::for_each(shadows_.begin(), shadows_.end(), std::free);
  for (const Range& range : wastes_) munmap(range.begin, range.bytes);
}

char* Remains::allocate_shadow(std::size_t bytes) {
  void* shadow = std::calloc(std::max<std::size_t>(bytes, 1), 1);
  if (!shadow) throw std::bad_alloc();
  shadows_.insert(shadow);
  return static_cast<char*>(shadow);
}

void Remains::drop_shadow(void* shadow) noexcept {
  if (shadows_.erase(shadow) != 0) std::free(shadow);
}

char* Remains::allocate_lasting(std::size_t bytes) {
  if (bytes > most_lasting - lasting_bytes_) return nullptr;
  lasting_bytes_ += bytes;
  return static_cast<char*>(lasting_.allocate(bytes, alignof(double)));
}

char* Remains::waste(std::size_t bytes) {
  if (!wastes_.empty() && bytes <= wastes_.back().bytes) return wastes_.back().begin;
  if (bytes > most_waste) return nullptr;
  std::size_t size = least_window;
  while (size < bytes) size *= 2;
  char* begin = map_repeatedly(size);
  if (begin) wastes_.push_back({begin, size});
  return begin;
}

}  // namespace ebb::detail
