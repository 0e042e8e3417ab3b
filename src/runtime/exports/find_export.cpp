// Finds a function's exported derivative. Each object file lists its exports in an array, to which an ELF note points,
// so the search reads the notes of every loaded file.
#include <ebb/abi/find_export.hpp>

#include <algorithm>

#include "runtime/exports/loaded_files.hpp"

namespace ebb::detail {

Search find_export(const void* function, Mode mode) {
  Search search;
  const auto consider = [&](const Export& candidate) {
    if (candidate.function != function) return;
    const Export*& best = candidate.mode == mode ? search.wanted : search.other_mode;
    if (!best || !best->entry) best = &candidate;
  };
  for_each_loaded_file([&](const LoadedFile& file) {
    for_each_note(file, export_owner, [&](std::uint32_t version, std::string_view description) {
      if (version == export_version) {
        const auto& note = *reinterpret_cast<const ExportNote*>(description.data());
        std::for_each_n(reinterpret_cast<const Export*>(description.data() + note.distance), note.count, consider);
      } else if (holds(file, function)) {
        search.unknown_version = version;
      }
    });
  });
  return search;
}

}  // namespace ebb::detail
