// What the functions of one request's text share.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "core/refusal.hpp"
#include "emit/frames.hpp"

namespace ebb::compiler {

struct Unit {
  Unit(const Request& asked, const Spellings& spelled, const Library& known, const std::string& prefix)
      : request(asked), spellings(spelled), library(known), name(prefix), frames(known, prefix) {}

  /// Only the first is kept, so the text may go on with a placeholder.
  void refuse(const llvm::Instruction* at, const llvm::Twine& what, llvm::StringRef remedy = "") {
    if (refusal) return;
    refusal = {"cannot write " + what.str() + " as C++", "",
               remedy.empty() ? "use the compiled derivative, and --explain to see what it does" : remedy.str(),
               at ? places_of(*at) : std::vector<Place>(), &request};
  }

  const Request& request;
  const Spellings& spellings;
  const Library& library;
  std::string name;  ///< It starts the names of all that the unit declares.
  Frames frames;
  std::vector<llvm::Function*> entries;    ///< Those that the user calls.
  std::vector<llvm::Function*> functions;  ///< The entries, and then all that they call.
  llvm::DenseMap<const llvm::Argument*, SpelledParameter> parameters;
  llvm::MapVector<const llvm::GlobalValue*, std::string> symbols;  ///< The text's name for each.
  std::optional<Refusal> refusal;
};

inline bool is_arena(const llvm::Value& value) {
  return llvm::isa<llvm::Argument>(value) && value.getName() == "arena";
}

/// On an entry whose arena is a variable of its own.
inline constexpr llvm::StringLiteral own_tape_attribute = "ebb-own-tape";

}  // namespace ebb::compiler
