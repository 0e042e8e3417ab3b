#include "runtime/exports/loaded_files.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <sstream>

namespace ebb::detail {
namespace {

template <class T>
T read_at(std::istream& file, std::size_t offset) {
  T value{};
  file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

/// Reads a function's name from the file's symbol tables. dladdr would not do, because it knows only dynamic symbols,
/// and a program's own functions are seldom among them.
std::string symbol_at(const char* path, ElfW(Addr) address) {
  std::ifstream file(path, std::ios::binary);
  const auto header = read_at<ElfW(Ehdr)>(file, 0);
  const auto section = [&](std::size_t index) {
    return read_at<ElfW(Shdr)>(file, header.e_shoff + (index * header.e_shentsize));
  };
  std::string name;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto table = section(index);
    const bool has_symbols = table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM;
    for (std::size_t offset = 0; has_symbols && file && offset < table.sh_size; offset += sizeof(ElfW(Sym))) {
      const auto symbol = read_at<ElfW(Sym)>(file, table.sh_offset + offset);
      if (symbol.st_value != address || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      std::getline(file.seekg(static_cast<std::streamoff>(section(table.sh_link).sh_offset + symbol.st_name)), name,
                   '\0');
      return name;
    }
  }
  return name;
}

}  // namespace

bool holds(const LoadedFile& file, const void* address) {
  return std::any_of(file.dlpi_phdr, file.dlpi_phdr + file.dlpi_phnum, [&](const ElfW(Phdr) & segment) {
    const auto offset = reinterpret_cast<ElfW(Addr)>(address) - file.dlpi_addr - segment.p_vaddr;
    return segment.p_type == PT_LOAD && offset < segment.p_memsz;
  });
}

std::string demangled(const char* name) {
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name, nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : name;
}

std::string function_name(const void* function) {
  const char* path = "";
  auto address = reinterpret_cast<ElfW(Addr)>(function);
  for_each_loaded_file([&](const LoadedFile& file) {
    if (!holds(file, function)) return;
    path = *file.dlpi_name ? file.dlpi_name : "/proc/self/exe";
    address -= file.dlpi_addr;
  });
  // Only C++ names are demangled, because a C name such as "f" would be taken for a mangled type.
  if (const std::string symbol = symbol_at(path, address); !symbol.empty())
    return "'" + (symbol.rfind("_Z", 0) == 0 ? demangled(symbol.c_str()) : symbol) + "'";
  std::ostringstream text;
  text << "the function at " << path << "+0x" << std::hex << address;
  return text.str();
}

}  // namespace ebb::detail
