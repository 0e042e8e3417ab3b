// Differentiable bodies for `qsort` and `bsearch`, which the plugin calls in place of the C library's.
#pragma once

#include <cstring>
#include <ebb/constant.hpp>

namespace ebb::detail {

using Comparison = int (*)(const void*, const void*);

/// Fills `order` with the indices of the elements, stably sorted.
EBB_CONSTANT void sort_indices(const void* base, std::size_t count, std::size_t size, Comparison compare,
                               std::size_t* order);

/// Returns the index of an element that equals the key, or `count` if there is none.
EBB_CONSTANT std::size_t find_index(const void* key, const void* base, std::size_t count, std::size_t size,
                                    Comparison compare);

namespace support {

inline void replace_qsort(void* base, std::size_t count, std::size_t size, Comparison compare) {
  auto* order = new std::size_t[count];
  char* copy = new char[count * size];
  sort_indices(base, count, size, compare, order);
  std::memcpy(copy, base, count * size);
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(static_cast<char*>(base) + (i * size), copy + (order[i] * size), size);
  delete[] copy;
  delete[] order;
}

inline const void* replace_bsearch(const void* key, const void* base, std::size_t count, std::size_t size,
                                   Comparison compare) {
  const std::size_t index = find_index(key, base, count, size, compare);
  return index < count ? static_cast<const char*>(base) + (index * size) : nullptr;
}

}  // namespace support
}  // namespace ebb::detail
