// Takes a program through every stage. For each request:
//
// 1. analyse.cpp runs prepare and the analyses, after nesting.cpp has generated any derivatives that the request calls.
// 2. transform.cpp runs forward, reverse and checkpoint. The reverse stage asks storage what to keep on the tape.
// 3. publish.cpp names the result, and demand.cpp adds requests for the functions that it may look up at run time.
//
// A request that lacks a body is also listed for the link step, which runs this same pipeline; see gaps.hpp.
//
// Then all the derivatives are lowered together, which includes tuning. link.cpp later moves them to the user's module.
#pragma once

#include <ebb/abi/kernel_needs.hpp>
#include <set>

#include "ir/refusal.hpp"
#include "ir/stored_file.hpp"
#include "pipeline/options.hpp"

namespace ebb::compiler {

/// What was generated for one request, by name, so that it outlives the module.
struct Generated {
  std::string thunk;
  std::string entry;
  std::string propagate;    ///< It is empty unless the mode is `split`.
  ArgumentSet written = 0;  ///< The function may write these arguments.
  ArgumentSet paired = 0;   ///< The adjoints of these arguments are copied in and out.
  std::string place;
  // The next three are set only for a kernel.
  std::string measure;
  std::string launch_bounds;
  detail::KernelNeeds needs{};
  unsigned width = 1;
  ArgumentSet single = 0;  ///< Each of these pointer arguments leads to one object, and not to an array.
  ArgumentSet alone = 0;   ///< The function only reads this argument, and looks up the numbers of no other memory.
};

struct Outcome {
  std::vector<Generated> derivatives;
  std::vector<Refusal> refusals;
  std::vector<Waiting> waiting;  ///< Their tables have no names yet.
  std::set<std::string> wanted_symbols;
  std::set<std::string> wanted_families;
  std::string text;              ///< It takes the place of the derivatives if the program has spellings.
  std::deque<Request> requests;  ///< The pipeline's own variants of the program's requests, to which refusals point.
};

/// The stages recurse along chains of calls and of operations, so their thread needs a stack of this size.
inline constexpr unsigned stage_stack_bytes = 256U << 20;

/// Adds each request's derivative to the module.
Outcome differentiate(Program& program, const Options& options);

}  // namespace ebb::compiler
