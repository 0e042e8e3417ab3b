// The run-time parts of the stand-ins for the C library's functions.
#include <algorithm>
#include <cstdlib>
#include <ebb/detail/generated/replacements.hpp>
#include <numeric>

namespace ebb::detail {

void sort_indices(const void* base, std::size_t count, std::size_t size, Comparison compare, std::size_t* order) {
  const auto* bytes = static_cast<const char*>(base);
  std::iota(order, order + count, 0);
  std::sort(order, order + count, [&](std::size_t a, std::size_t b) {
    const int sign = compare(bytes + (a * size), bytes + (b * size));
    return sign != 0 ? sign < 0 : a < b;
  });
}

std::size_t find_index(const void* key, const void* base, std::size_t count, std::size_t size, Comparison compare) {
  const auto* found = static_cast<const char*>(std::bsearch(key, base, count, size, compare));
  return found ? (found - static_cast<const char*>(base)) / size : count;
}

}  // namespace ebb::detail
