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
  std::string text;  ///< In place of the derivatives, if the program has spellings.
};

struct Options {
  std::vector<std::string> dump;  ///< The stages whose IR goes to standard error: prepare, forward, reverse or lower.
  std::string text_file;          ///< Where the derivatives go as C++, if anywhere.
  bool explains = false;
  bool traps_nan = false;
};

/// Adds each request's derivative to the module.
Outcome differentiate(Program& program, const Options& options);

}  // namespace ebb::compiler
