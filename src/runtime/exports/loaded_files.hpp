// Inspects the program and the shared libraries that the process has loaded.
#pragma once

#include <link.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

namespace ebb::detail {

using LoadedFile = dl_phdr_info;

/// Calls `use(file)` for each loaded file. `use` must not throw, because the loader's lock is held.
template <class Use>
void for_each_loaded_file(Use use) {
  const auto visit = [](LoadedFile* file, std::size_t, void* closure) {
    (*static_cast<Use*>(closure))(*file);
    return 0;
  };
  dl_iterate_phdr(visit, &use);
}

inline const char* address_in(const LoadedFile& file, ElfW(Addr) offset) {
  return reinterpret_cast<const char*>(file.dlpi_addr + offset);  // NOLINT(performance-no-int-to-ptr)
}

/// Calls `use(type, description)` for each of a file's ELF notes that has this owner.
template <class Use>
void for_each_note(const LoadedFile& file, const char* owner, const Use& use) {
  std::for_each_n(file.dlpi_phdr, file.dlpi_phnum, [&](const ElfW(Phdr) & segment) {
    if (segment.p_type != PT_NOTE) return;
    const char* begin = address_in(file, segment.p_vaddr);
    const std::size_t alignment = std::max<std::size_t>(segment.p_align, 4);
    const auto aligned = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
    for (std::size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(begin + offset);
      const char* name = begin + offset + sizeof note;
      offset = aligned(offset + sizeof note + note.n_namesz);
      if (note.n_namesz == std::strlen(owner) + 1 && std::memcmp(name, owner, note.n_namesz) == 0)
        use(note.n_type, std::string_view(begin + offset, note.n_descsz));
      offset = aligned(offset + note.n_descsz);
    }
  });
}

bool holds(const LoadedFile& file, const void* address);

/// Returns a name for a message, such as "'f(double)'". For a stripped file it gives the path and the function's
/// offset.
std::string function_name(const void* function);

std::string demangled(const char* name);

}  // namespace ebb::detail
