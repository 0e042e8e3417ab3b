// Checks that the shared libraries are still those from which the link step took code.
#include <ebb/abi/linked.hpp>
#include <ebb/error.hpp>
#include <string_view>

#include "runtime/exports/loaded_files.hpp"

namespace ebb::detail {
namespace {

bool find(LinkedLibrary& library) {
  LoadedFile found{};
  LoadedFile own{};
  for_each_loaded_file([&](const LoadedFile& file) {
    if (holds(file, &library)) own = file;
    for_each_note(file, "GNU", [&](std::uint32_t type, std::string_view description) {
      if (type == NT_GNU_BUILD_ID && description == std::string_view(library.build_id, library.build_id_bytes))
        found = file;
    });
  });
  library.base = address_in(found, 0);
  library.thread_module = found.dlpi_tls_modid;
  // A program that is not position-independent has an address of its own for a library's function.
  const auto is_original = [&](const void* function) { return holds(found, function) || holds(own, function); };
  return found.dlpi_phdr && std::all_of(library.functions, library.functions + library.function_count, is_original);
}

}  // namespace

const char* ebb_detail_find_libraries(LinkedLibrary* libraries, std::size_t count) noexcept {
  const LinkedLibrary* changed = std::find_if_not(libraries, libraries + count, find);
  return changed == libraries + count ? nullptr : changed->problem;
}

void ebb_detail_require_libraries(const char* problem) {
  if (problem) fail(problem);
}

}  // namespace ebb::detail
