// What the link step reads from an ELF file: the result of the trial link, or a shared library that it needs.
#pragma once

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MemoryBuffer.h>

#include "ir/stored_file.hpp"

namespace ebb::compiler {

struct Binary {
  /// A file that is not 64-bit ELF gives an empty result.
  static Binary read(std::unique_ptr<llvm::MemoryBuffer> file);
  static Binary read(llvm::StringRef path);

  /// Whether the file defines the symbol, and hides it from other files.
  [[nodiscard]] bool hides(llvm::StringRef symbol) const {
    return addresses.contains(symbol) && !exported.contains(symbol) && !imported.contains(symbol);
  }

  std::unique_ptr<llvm::MemoryBuffer> contents;
  std::vector<char> expanded_section;
  std::string name;
  std::vector<StoredFile> files;
  /// The defined symbols, with their offsets. An offset is missing if several local symbols have the name.
  llvm::StringMap<std::optional<std::uint64_t>> addresses;
  llvm::StringSet<> exported;
  llvm::StringSet<> imported;
  std::vector<std::string> needed;
  std::string build_id;
  bool is_library = false;
};

/// Reads the shared libraries that `output` needs, in the order in which the loader searches them.
std::vector<Binary> libraries_of(const Binary& output, llvm::ArrayRef<std::string> folders);

}  // namespace ebb::compiler
