#include "pipeline/compilation.hpp"

#include "prepare/integers.hpp"

#include <llvm/IR/Verifier.h>

#include "analysis/print.hpp"
#include "pipeline/extensions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral all_analyses = "analysis";

}  // namespace

std::vector<StringRef> printable_names() {
  std::vector<StringRef> names(std::begin(stage_names), std::end(stage_names));
  names.push_back(all_analyses);
  append_range(names, printable_analyses());
  return names;
}

Compilation::Compilation(Program& of, const Options& with)
    : program(of),
      options(with),
      library(of, extensions_for(of)),
      preparer(of, library, with.traps_nan && !library.is_for_device()) {
  outcome.refusals = lift_integers(preparer, library);
}

/// Invalid IR would crash the compiler, or worse, would not crash it. So it is verified in every kind of build.
bool Compilation::inspect(StringRef stage, ArrayRef<Function*> functions, const Request& request) {
  assert(is_contained(stage_names, stage));
  std::string complaint;
  raw_string_ostream stream(complaint);
  for (const Function* function : functions) {
    if (is_contained(options.printed, stage)) *options.output << "; after " << stage << "\n" << *function;
    if (!verifyFunction(*function, &stream)) continue;
    outcome.refusals.push_back({"Ebb's " + stage.str() + " stage made invalid code",
                                complaint,
                                "this is a fault in Ebb; please report it",
                                {},
                                &request});
    return false;
  }
  return stage != options.last_stage || request.is_nested;  // An inner derivative is part of the outer one's input.
}

void Compilation::print(const Activity& activity) const {
  for (const StringRef name : printable_analyses())
    if (is_contained(options.printed, name) || is_contained(options.printed, all_analyses))
      print_analysis(name, activity, *options.output);
}

}  // namespace ebb::compiler
