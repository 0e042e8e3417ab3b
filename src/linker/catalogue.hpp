// Says which stored file has the definition that the linker and the loader will use for a symbol.
//
// The trial link has chosen the members of archives, so each stored strong definition in its result has won. A weak
// one has won if the symbol has the address of its alias. A definition that no file has stored is opaque.
#pragma once

#include "linker/binary.hpp"

namespace ebb::compiler {

/// A stored file, and the binary into which it was linked.
struct Source {
  const StoredFile* file = nullptr;
  const Binary* home = nullptr;
};

class Catalogue {
 public:
  struct Target {
    Source source;
    const StoredFile::Target* target;
  };

  /// The linker gives the symbols in `redirected` another meaning, so they stay opaque.
  Catalogue(const Binary& output, llvm::ArrayRef<Binary> libraries, const llvm::StringSet<>& redirected);

  [[nodiscard]] bool is_redirected(llvm::StringRef symbol) const { return redirected_.contains(symbol); }

  /// Lists the rules and stand-ins of a file that is not linked.
  void add_descriptions(Source source);

  /// Returns the definition that code in `from` means, which may have no file.
  [[nodiscard]] Source definer(llvm::StringRef symbol, const Binary& from) const;

  /// Returns the file whose ordinary definition of a C++ function takes the place of a template's, or null.
  [[nodiscard]] const StoredFile* specialiser(llvm::StringRef symbol, const Binary& in) const {
    return strong_definers_.at(&in).lookup(symbol);
  }

  /// Returns the files that give the function a rule or a stand-in.
  [[nodiscard]] llvm::SmallVector<Source, 1> describers(llvm::StringRef symbol) const {
    return describers_.lookup(symbol);
  }

  [[nodiscard]] llvm::SmallVector<Target, 1> targets(llvm::StringRef family) const { return targets_.lookup(family); }

  /// Whether the link has anything that the file's waiting requests lacked.
  [[nodiscard]] bool can_improve(const StoredFile& file) const;

  [[nodiscard]] bool has_companions() const { return !with_companions_.empty(); }

  /// The output comes first.
  [[nodiscard]] llvm::ArrayRef<const Binary*> binaries() const { return binaries_; }
  [[nodiscard]] const Binary& output() const { return *binaries_.front(); }

 private:
  void add(const Binary& binary);

  const llvm::StringSet<>& redirected_;
  std::vector<const Binary*> binaries_;
  std::map<const Binary*, llvm::StringMap<const StoredFile*>> definers_;
  std::map<const Binary*, llvm::StringMap<const StoredFile*>> strong_definers_;
  llvm::StringMap<llvm::SmallVector<Source, 1>> describers_;
  llvm::StringMap<llvm::SmallVector<Target, 1>> targets_;
  llvm::StringSet<> with_companions_;
};

}  // namespace ebb::compiler
