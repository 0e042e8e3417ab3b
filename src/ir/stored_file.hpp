// What an object file stores for the link step: its Program, and an index by which the link step decides whether to
// read that Program at all.
//
// The linker joins the records of all objects in one section. Each record starts with the magic text, the format's
// version, the source file's name and the length of the rest. That start stays the same in every version, so an error
// can name a file that it cannot read. The rest is a checksum, the version of LLVM, the index and the bitcode.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <cstdint>
#include <string>
#include <vector>

namespace ebb::compiler {

inline constexpr std::uint32_t stored_file_version = 1;

/// The name starts with ".debug", so that `strip` removes the section.
inline constexpr llvm::StringLiteral stored_section = ".debug_ebb";

/// The name of a table that only the link step defines starts with this. A linker that runs without the link step
/// reports the name, so it states the remedy.
inline constexpr llvm::StringLiteral missing_table_prefix = "ebb.link_with_ebb++_or_ebbcc.";

/// A request, or a marked definition, that reaches code outside its file.
struct Waiting {
  std::string symbol;  ///< The request's thunk, or the marked function.
  bool is_export = false;
  bool has_fallback = false;  ///< The file has a derivative that treats the other files as opaque.
  std::string table;          ///< The array through which the file gets each detail::Part of the derivative.
};

struct StoredFile {
  enum class Strength : std::uint8_t { repeated, weak, strong };

  /// Inline functions and templates are not listed, since each file that uses one has its own definition.
  struct Definition {
    std::string symbol;
    Strength strength;
  };

  /// A function that an indirect call of this family may reach.
  struct Target {
    std::string family;
    std::string symbol;
    bool is_local;
  };

  /// C++ that gives a function of a C file its rule or its stand-in; see linker/companion.hpp.
  struct Companion {
    std::string symbol;
    std::string text;
  };

  /// The compiler's options that matter to a derivative.
  struct Settings {
    unsigned level = 0;
    bool has_debug_info = false;
    bool explains = false;
    bool traps_nan = false;
    unsigned seconds = 0;
    std::vector<std::string> printed;
    std::vector<std::string> sanitizers;  ///< The names of LLVM's function attributes.
  };

  std::string name;
  std::uint64_t id = 0;  ///< The hash of the bitcode.
  Settings settings;
  bool has_support = false;  ///< The Program has the partial derivatives and the support functions.
  std::vector<Definition> definitions;
  std::vector<Target> targets;
  std::vector<std::string> described;  ///< The functions to which this file gives a rule or a stand-in.
  std::vector<std::string> exposed;    ///< The local and weak symbols that have an alias.
  std::vector<std::string> templates;  ///< The templates and inline functions that this file's requests reach.
  std::vector<Companion> companions;
  std::vector<Waiting> waiting;
  std::vector<std::string> wanted_symbols;  ///< What the waiting requests lacked.
  std::vector<std::string> wanted_families;
  std::uint64_t bitcode_bytes = 0;
  llvm::StringRef compressed_bitcode;

  /// Returns the name under which other objects can refer to an exposed symbol.
  [[nodiscard]] std::string alias_of(llvm::StringRef symbol) const;

  /// Returns the name of a local symbol that is lost if the linker discards local symbols.
  [[nodiscard]] std::string stamp() const { return alias_of("file"); }

  [[nodiscard]] llvm::Expected<std::string> bitcode() const;
};

std::string compressed(llvm::StringRef bytes);

std::string write_record(const StoredFile& file);

/// The files point into `section`. A record that is damaged, or of another version, gives an error.
llvm::Expected<std::vector<StoredFile>> read_records(llvm::StringRef section);

}  // namespace ebb::compiler
