// The program and the shared libraries that the process has loaded.
#pragma once

#include <link.h>

#include <string>

namespace ebb::detail {

using LoadedFile = dl_phdr_info;

/// `use` must not throw, because the loader holds its lock.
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

bool holds(const LoadedFile& file, const void* address);

/// "'f(double)'", or for a stripped file the function's place in it.
std::string function_name(const void* function);

std::string demangled(const char* name);

}  // namespace ebb::detail
