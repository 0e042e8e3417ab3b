#include "frontend/arguments.hpp"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

bool parse(StringRef word, Arguments& arguments) {
  const auto [key, value] = word.split('=');
  if (word == "explain" || word == "trap-nan") {
    (word == "explain" ? arguments.explains : arguments.traps_nan) = true;
    return true;
  }
  if (word == "omit-bodies") return arguments.omits_bodies = true;
  if (key == "emit-derivatives" || key == "save") {
    (key == "save" ? arguments.program_file : arguments.text_file) = value;
    return !value.empty();
  }
  if (key == "seconds") return !value.getAsInteger(10, arguments.seconds);
  if (key != "dump" || !is_contained(printable_names(), value)) return false;
  arguments.printed.push_back(value.str());
  return true;
}

}  // namespace

Arguments parse_arguments(ArrayRef<std::string> words, clang::DiagnosticsEngine& diagnostics) {
  Arguments arguments;
  for (const StringRef word : words)
    if (!parse(word, arguments))
      diagnostics.Report(diagnostics.getCustomDiagID(
          clang::DiagnosticsEngine::Error,
          "Ebb has no option '%0'; it takes explain, trap-nan, omit-bodies, seconds=N, emit-derivatives=FILE, "
          "save=FILE, and dump= with one of %1"))
          << word << join(printable_names(), ", ");
  return arguments;
}

}  // namespace ebb::compiler
