// The names by which a model recognises the functions of its library.
#pragma once

#include <llvm/IR/Function.h>
#include <string>

namespace ebb::compiler {

struct Demangled {
  std::string name;        ///< The qualified name, without the function's own template arguments.
  std::string parameters;  ///< The parameter list, which is empty for a C function.
};

Demangled demangled(llvm::StringRef symbol);

struct Symbol : Demangled {
  explicit Symbol(const llvm::Function& of) : Demangled(demangled(of.getName())), function(of) {}

  [[nodiscard]] bool is_c_function() const { return parameters.empty(); }
  [[nodiscard]] bool is_c_declaration() const { return is_c_function() && function.isDeclaration(); }

  const llvm::Function& function;
};

bool starts_with_any(llvm::StringRef name, llvm::ArrayRef<llvm::StringLiteral> starts);

/// Whether a table of qualified names has this name. An entry that ends in '<', '::' or '_' is a prefix.
bool is_listed(llvm::ArrayRef<llvm::StringLiteral> table, llvm::StringRef name);

/// Until the link, a call of this function stands for a derivative, or for a fact about one.
inline constexpr llvm::StringLiteral generated_marker = "ebb_generated";

/// Whether the callee is a function of Ebb's headers or runtime.
bool is_ebbs_own(const llvm::Value& callee);

/// Whether a model has marked the global as a stream; see `stream_attribute`.
bool is_standard_stream(const llvm::Value& global);

/// Sets `stream_attribute` on those of these globals that the module has.
void mark_streams(llvm::Module& module, llvm::ArrayRef<llvm::StringLiteral> symbols);

}  // namespace ebb::compiler
