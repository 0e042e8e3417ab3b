// Asks the allocator for the size of a buffer that a class frees in its destructor.
#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <ebb/abi/releases.hpp>
#include <new>

namespace ebb::detail {
namespace {

template <class Function>
const void* file_of(Function* function) {
  Dl_info info{};
  return dladdr(reinterpret_cast<const void*>(function), &info) != 0 ? info.dli_fbase : nullptr;
}

/// Returns whether `malloc_usable_size` can measure such a buffer. It can if the same library defines `malloc`. For an
/// array, `operator new` must also come from that library, or from the C++ library, whose `new` calls `malloc`.
bool is_size_known(Disposal disposal) {
  const void* allocator = file_of(&malloc_usable_size);
  if (!allocator || file_of(&malloc) != allocator) return false;
  if (disposal == Disposal::block) return true;
  const void* standard = file_of(&std::get_new_handler);
  const auto calls_malloc = [&](void* (*function)(std::size_t)) {
    const void* file = file_of(function);
    return file == allocator || (file == standard && standard != file_of(&is_size_known));
  };
  return calls_malloc(&::operator new) && calls_malloc(&::operator new[]);
}

}  // namespace

std::size_t unseen::allocated_bytes(std::uintptr_t buffer, Disposal disposal) noexcept {
  static const bool of_blocks = is_size_known(Disposal::block);
  static const bool of_arrays = is_size_known(Disposal::array);
  if (!(disposal == Disposal::block ? of_blocks : of_arrays)) return 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return std::max<std::size_t>(malloc_usable_size(reinterpret_cast<void*>(buffer)), 1);
}

}  // namespace ebb::detail
