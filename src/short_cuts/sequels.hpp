// A *sequel* is the arithmetic that uses the results of a test's arms, after they have met again.
#pragma once

#include "short_cuts/arms.hpp"

namespace ebb::compiler {

struct Sequel {
  llvm::SmallSetVector<llvm::Instruction*, 8> steps;
  llvm::SmallVector<llvm::Instruction*> finals;  ///< The *final* steps are those that other code uses too.
};

Sequel find_sequel(const ExactTest& test, const Arms& arms, ControlFlow& control, const Flow& flow);

}  // namespace ebb::compiler
