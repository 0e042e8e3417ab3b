// How a derivative that the link step made finds the shared libraries whose code it contains.
#pragma once

#include <cstddef>

namespace ebb::detail {

struct LinkedLibrary {
  const char* problem;  ///< The error if the library has changed since the link.
  const char* build_id;
  std::size_t build_id_bytes;
  const void* const* functions;  ///< The exported functions whose bodies the derivative contains.
  std::size_t function_count;
  // The runtime fills in the rest.
  const char* base;
  std::size_t thread_module;
};

/// Finds each library among the loaded files, and returns null. Returns a library's `problem` if no file has its build
/// ID, or if another file has replaced one of its functions.
extern "C" const char* ebb_detail_find_libraries(LinkedLibrary* libraries, std::size_t count) noexcept;

/// Throws the problem, unless it is null.
extern "C" void ebb_detail_require_libraries(const char* problem);

}  // namespace ebb::detail
