#include "linker/catalogue.hpp"

using namespace llvm;

namespace ebb::compiler {

Catalogue::Catalogue(const Binary& output, ArrayRef<Binary> libraries, const StringSet<>& redirected)
    : redirected_(redirected) {
  add(output);
  for (const Binary& library : libraries) add(library);
}

void Catalogue::add(const Binary& binary) {
  using Strength = StoredFile::Strength;
  binaries_.push_back(&binary);
  StringMap<const StoredFile*>& definers = definers_[&binary];
  StringMap<const StoredFile*>& strong_definers = strong_definers_[&binary];
  for (const StoredFile& file : binary.files) {
    for (const auto& [symbol, strength] : file.definitions) {
      const auto has_won = [&, name = symbol] {
        const auto address = binary.addresses.lookup(name);
        return address && address == binary.addresses.lookup(file.alias_of(name));
      };
      if (is_redirected(symbol) || (strength == Strength::weak && !has_won())) continue;
      const StoredFile*& definer = definers[symbol];
      if (!definer || strength == Strength::strong) definer = &file;
      // A C library may offer one function both inline and compiled, so only C++ names count.
      if (strength == Strength::strong && symbol.starts_with("_Z")) strong_definers[symbol] = &file;
    }
    for (const StoredFile::Target& target : file.targets)
      targets_[target.family].push_back({{&file, &binary}, &target});
    for (const StoredFile::Companion& companion : file.companions) with_companions_.insert(companion.symbol);
    add_descriptions({&file, &binary});
  }
}

void Catalogue::add_descriptions(Source source) {
  for (const std::string& symbol : source.file->described) describers_[symbol].push_back(source);
}

Source Catalogue::definer(StringRef symbol, const Binary& from) const {
  const auto in = [&](const Binary& binary) { return Source{definers_.at(&binary).lookup(symbol), &binary}; };
  // The linker may have dropped or inlined a definition, and then the binary has no symbol for it.
  if (!from.exported.contains(symbol) && (in(from).file || (from.is_library && from.hides(symbol)))) return in(from);
  const auto first = find_if(binaries_, [&](const Binary* binary) { return binary->exported.contains(symbol); });
  return first == binaries_.end() ? Source() : in(**first);
}

bool Catalogue::can_improve(const StoredFile& file) const {
  const auto is_known = [&](const std::string& symbol) {
    return definer(symbol, output()).file || describers_.contains(symbol) || with_companions_.contains(symbol);
  };
  const auto has_targets = [&](const std::string& family) {
    return any_of(targets(family), [&](const Target& target) {
      return target.source.file != &file || (!target.target->is_local && is_known(target.target->symbol) &&
                                             definer(target.target->symbol, output()).file != &file);
    });
  };
  return any_of(file.wanted_symbols, is_known) || any_of(file.wanted_families, has_targets);
}

}  // namespace ebb::compiler
