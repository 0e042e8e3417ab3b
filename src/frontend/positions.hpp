// Matches an instruction with the expression that it came from.
#pragma once

#include <clang/Basic/SourceManager.h>
#include <llvm/IR/DebugLoc.h>

namespace ebb::compiler {

/// In the argument of a macro, Clang gives an instruction either the place where it is written or that of the macro.
inline bool is_at(const llvm::DebugLoc& at, clang::SourceLocation location, const clang::SourceManager& sources) {
  const auto matches = [&](const clang::PresumedLoc& place) {
    return place.isValid() && at.getLine() == place.getLine() && at.getCol() == place.getColumn();
  };
  return at &&
         (matches(sources.getPresumedLoc(location)) || matches(sources.getPresumedLoc(sources.getFileLoc(location))));
}

}  // namespace ebb::compiler
