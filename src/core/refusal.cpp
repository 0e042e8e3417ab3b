#include "core/refusal.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/Path.h>

namespace ebb::compiler {

std::vector<Place> places_of(const llvm::Instruction& instruction) {
  // An instruction that the optimiser moved or merged has no line, but its users or neighbours do.
  const auto has_line = [](const llvm::Instruction* at) {
    return at && at->getDebugLoc() && at->getDebugLoc().getLine() != 0;
  };
  const llvm::Instruction* located = &instruction;
  if (!has_line(located) && instruction.hasNUsesOrMore(1))
    located = llvm::cast<llvm::Instruction>(instruction.user_back());
  if (!has_line(located)) located = &instruction;
  while (located && !has_line(located)) located = located->getNextNode();

  std::vector<Place> places;
  for (const llvm::DILocation* at = located ? located->getDebugLoc().get() : nullptr; at; at = at->getInlinedAt()) {
    llvm::SmallString<0> file = at->getFilename();
    llvm::sys::path::make_absolute(at->getDirectory(), file);
    if (at->getLine() != 0) places.push_back({file.str().str(), at->getLine(), at->getColumn()});
  }
  return places;
}

std::string readable_name(const llvm::GlobalValue& symbol) { return llvm::demangle(symbol.getName()); }

}  // namespace ebb::compiler
