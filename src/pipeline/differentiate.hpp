// Takes a program through every stage.
#pragma once

#include <ebb/detail/cuda/needs.hpp>
#include "core/program.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

/// What was generated for one request, by name, so that it outlives the module.
struct Generated {
  std::string thunk;
  std::string entry;
  std::string propagate;
  ArgumentSet written = 0;
  ArgumentSet paired = 0;
  std::string place;
  // Of a kernel:
  std::string measure;
  std::string launch_bounds;
  detail::KernelNeeds needs{};
  unsigned lanes = 1;
};

struct Outcome {
  std::vector<Generated> derivatives;
  std::vector<Refusal> refusals;
};

/// Adds each request's derivative to the module. `dump` lists the stages whose IR goes to standard
/// error: any of prepare, forward, reverse and lower.
Outcome differentiate(Program& program, llvm::ArrayRef<std::string> dump);

}  // namespace ebb::compiler
