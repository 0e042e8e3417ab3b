#include "runtime/exports.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/loaded_files.hpp"

namespace ebb::detail {
namespace {

/// Calls `use(version, description)` for each of Ebb's notes in a segment.
template <class Use>
void for_each_note(const char* begin, const ElfW(Phdr) & segment, const Use& use) {
  const std::size_t alignment = std::max<std::size_t>(segment.p_align, 4);
  const auto aligned = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  for (std::size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(begin + offset);
    const char* owner = begin + offset + sizeof note;
    offset = aligned(offset + sizeof note + note.n_namesz);
    if (note.n_namesz == sizeof export_owner && std::memcmp(owner, export_owner, sizeof export_owner) == 0)
      use(note.n_type, begin + offset);
    offset = aligned(offset + note.n_descsz);
  }
}

}  // namespace

Search find_export(const void* function, Mode mode) {
  Search search;
  const auto consider = [&](const Export& candidate) {
    if (candidate.function != function) return;
    const Export*& best = candidate.mode == mode ? search.wanted : search.other_mode;
    if (!best || !best->entry) best = &candidate;
  };
  for_each_loaded_file([&](const LoadedFile& file) {
    const auto read = [&](std::uint32_t version, const char* description) {
      if (version == export_version) {
        const auto& note = *reinterpret_cast<const ExportNote*>(description);
        std::for_each_n(reinterpret_cast<const Export*>(description + note.distance), note.count, consider);
      } else if (holds(file, function)) {
        search.unknown_version = version;
      }
    };
    std::for_each_n(file.dlpi_phdr, file.dlpi_phnum, [&](const ElfW(Phdr) & segment) {
      if (segment.p_type == PT_NOTE) for_each_note(address_in(file, segment.p_vaddr), segment, read);
    });
  });
  return search;
}

}  // namespace ebb::detail
