// Parses the plugin's command-line arguments, each of which is given as -fplugin-arg-ebb-ARGUMENT.
#pragma once

#include <clang/Basic/Diagnostic.h>

#include "pipeline/options.hpp"

namespace ebb::compiler {

struct Arguments : Options {
  std::string text_file;      ///< If set, the derivatives are written to this file as C++.
  std::string program_file;   ///< If set, the program is saved to this file for ebb-opt.
  bool omits_bodies = false;  ///< The object file stores nothing for the link step.
};

/// Reports an error for each unknown or malformed argument.
Arguments parse_arguments(llvm::ArrayRef<std::string> words, clang::DiagnosticsEngine& diagnostics);

}  // namespace ebb::compiler
