// The names of generated functions.
#pragma once

#include "ir/program.hpp"

namespace ebb::compiler {

/// The index is a Mode.
inline constexpr llvm::StringLiteral entry_names[] = {"jvp", "gradient", "primal"};

/// Returns a name such as "ebb.gradient.f.wrt.a.b". It lists the arguments so that a debugger or a profiler can tell
/// the derivatives of one function apart.
inline std::string derivative_symbol(llvm::StringRef part, llvm::StringRef function, ArgumentSet named,
                                     llvm::ArrayRef<std::string> arguments) {
  std::string symbol = "ebb." + part.str() + "." + function.str();
  if (named != detail::all_arguments) symbol += ".wrt";
  for (const auto [index, argument] : llvm::enumerate(arguments))
    if (named != detail::all_arguments && detail::contains(named, index)) symbol += "." + argument;
  std::replace_if(
      symbol.begin(), symbol.end(), [](char letter) { return llvm::StringRef(" ()<>:,@\"").contains(letter); }, '_');
  return symbol;
}

}  // namespace ebb::compiler
