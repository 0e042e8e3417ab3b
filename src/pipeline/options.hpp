// What the user can ask of the pipeline, through the plugin or through ebb-opt.
#pragma once

#include <functional>

#include "ir/program.hpp"

namespace ebb::compiler {

/// The stages after which the IR can be printed, in order.
inline constexpr llvm::StringLiteral stage_names[] = {"prepare", "forward", "reverse", "checkpoint", "lower"};

struct Options {
  std::vector<std::string> printed;  ///< The names of stages and analyses. "analysis" stands for all of the latter.
  llvm::raw_ostream* output = &llvm::errs();
  std::string last_stage;     ///< No request goes past this stage, unless it is empty.
  std::string only_function;  ///< Only the requests for the function of this name are taken, unless it is empty.
  bool explains = false;
  bool traps_nan = false;
  bool may_wait = false;   ///< A request that reaches code outside the file is left to the link step.
  unsigned seconds = 600;  ///< The limit on the processor time for one request, under supervision.hpp.
  unsigned trace_granularity = 0;
  std::function<void(const Request&)> on_start = [](const Request&) {};  ///< It is told of each step of the work.
};

/// Returns all the names that `printed` may hold.
std::vector<llvm::StringRef> printable_names();

}  // namespace ebb::compiler
