// A *unit* is the text of one request: its entries (entry.hpp), the functions that they call, and their structs and
// constants. The steps of emit.hpp share this state while they write it.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "emit/frames.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

struct Unit {
  Unit(const Request& asked, const Spellings& spelled, const Library& known, const std::string& prefix)
      : request(asked), spellings(spelled), library(known), name(prefix), frames(known, prefix) {}

  /// Records that the request cannot be written. Only the first refusal is kept, so a writer may go on with a
  /// placeholder.
  void refuse(const llvm::Instruction* at, const llvm::Twine& what, llvm::StringRef remedy = "") {
    if (refusal) return;
    refusal = {"cannot write " + what.str() + " as C++", "",
               remedy.empty() ? "use the compiled derivative, and --explain to see what it does" : remedy.str(),
               at ? places_of(*at) : std::vector<Place>(), &request};
  }

  const Request& request;
  const Spellings& spellings;
  const Library& library;
  std::string name;  ///< The prefix of every name that the unit declares.
  Frames frames;
  std::vector<llvm::Function*> entries;    ///< The functions that the user calls.
  std::vector<llvm::Function*> functions;  ///< The entries, and then every function that they reach.
  llvm::DenseMap<const llvm::Argument*, SpelledParameter> parameters;
  llvm::MapVector<const llvm::GlobalValue*, std::string> symbols;  ///< The name of each global in the text.
  std::optional<Refusal> refusal;
};

inline bool is_arena(const llvm::Value& value) {
  return llvm::isa<llvm::Argument>(value) && value.getName() == "arena";
}

/// This attribute marks an entry that declares the tape as a local variable, instead of taking it as a parameter.
inline constexpr llvm::StringLiteral own_tape_attribute = "ebb-own-tape";

}  // namespace ebb::compiler
