#include "linker/binary.hpp"

#include <llvm/Object/BuildID.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/FileSystem.h>

#include "linker/errors.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Elf = object::ELF64LEFile;

constexpr StringLiteral unreadable_remedy =
    "compile that code again with this Ebb, or remove the bodies from its object or library with 'strip -g'";

void read_symbols(const Elf& elf, const Elf::Elf_Shdr& table, Binary& binary) {
  const StringRef names = value_or_fail(elf.getStringTableForSymtab(table));
  for (const Elf::Elf_Sym& symbol : value_or_fail(elf.symbols(&table))) {
    if (symbol.getType() == ELF::STT_FILE) continue;
    const StringRef name = value_or_fail(symbol.getName(names));
    if (symbol.isUndefined()) {
      binary.imported.insert(name);
    } else if (table.sh_type == ELF::SHT_DYNSYM) {
      binary.exported.insert(name);
    } else if (const auto [entry, is_new] = binary.addresses.try_emplace(name, symbol.st_value); !is_new) {
      // Global symbols come last, and other objects mean those.
      entry->second = symbol.getBinding() == ELF::STB_LOCAL ? std::nullopt : std::optional<uint64_t>(symbol.st_value);
    }
  }
}

void read_needed(const Elf& elf, const Elf::Elf_Shdr& dynamic, Binary& binary) {
  const StringRef names = value_or_fail(elf.getLinkAsStrtab(dynamic));
  for (const Elf::Elf_Dyn& entry : value_or_fail(elf.getSectionContentsAsArray<Elf::Elf_Dyn>(dynamic)))
    if (entry.getTag() == ELF::DT_NEEDED) binary.needed.push_back(names.substr(entry.getVal()).split('\0').first.str());
}

void read_files(const Elf& elf, const Elf::Elf_Shdr& section, Binary& binary) {
  StringRef bytes = toStringRef(value_or_fail(elf.getSectionContents(section)));
  if ((section.sh_flags & ELF::SHF_COMPRESSED) != 0) {  // The option -gz does this.
    auto reader = value_or_fail(object::Decompressor::create(stored_section, bytes, true, true));
    if (llvm::Error error = reader.resizeAndDecompress(binary.expanded_section)) fail(toString(std::move(error)));
    bytes = {binary.expanded_section.data(), binary.expanded_section.size()};
  }
  append_range(binary.files, value_or_fail(read_records(bytes), unreadable_remedy));
}

}  // namespace

Binary Binary::read(std::unique_ptr<MemoryBuffer> file) {
  Binary binary{.contents = std::move(file)};
  const auto opened = expectedToOptional(object::ObjectFile::createObjectFile(*binary.contents));
  const auto* object = opened ? dyn_cast<object::ELF64LEObjectFile>(opened->get()) : nullptr;
  if (!object) return binary;
  binary.build_id = toStringRef(object::getBuildID(object));
  const Elf& elf = object->getELFFile();
  for (const Elf::Elf_Shdr& section : value_or_fail(elf.sections())) {
    if (section.sh_type == ELF::SHT_SYMTAB || section.sh_type == ELF::SHT_DYNSYM) read_symbols(elf, section, binary);
    if (section.sh_type == ELF::SHT_DYNAMIC) read_needed(elf, section, binary);
    if (value_or_fail(elf.getSectionName(section)) == stored_section) read_files(elf, section, binary);
  }
  return binary;
}

Binary Binary::read(StringRef path) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) fail("cannot read '" + path + "': " + file.getError().message());
  return read(std::move(*file));
}

std::vector<Binary> libraries_of(const Binary& output, ArrayRef<std::string> folders) {
  std::vector<Binary> libraries;
  for (const std::string& name : output.needed) {
    const auto path_in = [&](const Twine& folder) {
      return StringRef(name).contains('/') ? name : (folder + "/" + name).str();
    };
    const auto* folder = find_if(folders, [&](const std::string& any) { return sys::fs::exists(path_in(any)); });
    if (folder == folders.end()) continue;
    Binary& library = libraries.emplace_back(Binary::read(path_in(*folder)));
    library.name = name;
    library.is_library = true;
    // Without a build ID a change would go unnoticed, and without local symbols the static variables are out of reach.
    erase_if(library.files, [&](const StoredFile& file) {
      return library.build_id.empty() || !library.addresses.contains(file.stamp());
    });
  }
  return libraries;
}

}  // namespace ebb::compiler
