// Gives the results of a short cut the slopes of the general formula, where that formula cannot simply be run.
//
//   y = x == 0 ? 1 : expm1(x) / x      =>      the same, and where x == 0, with the derivative of 1 + x / 2
//
// The short arm runs as before. A block after it, which runs only at the tested point, computes the formula's limit and
// its slope in each tested number (expansion.hpp). That makes the first derivatives exact. A higher derivative there is
// a run-time error, and so is any derivative of a result that has no such expansion.
#pragma once

#include "short_cuts/rewrite.hpp"
#include "short_cuts/sequels.hpp"

namespace ebb::compiler {

/// `positions` index the arms' results.
void restore_slopes(const ShortCut& cut, llvm::ArrayRef<std::size_t> positions, ControlFlow& control, const Flow& flow);

/// `positions` index the sequel's final steps.
void restore_slopes(const ShortCut& cut, const Sequel& sequel, llvm::ArrayRef<std::size_t> positions,
                    ControlFlow& control);

}  // namespace ebb::compiler
