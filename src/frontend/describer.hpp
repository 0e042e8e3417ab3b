// Writes down, as plain data and attributes, what the syntax tree knows about the private module.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "frontend/interfaces.hpp"
#include "frontend/rules.hpp"

namespace ebb::compiler {

class Describer {
 public:
  Describer(clang::ASTContext& context, clang::CodeGenerator& generator, const Resolver& resolver, const Rules& rules,
            Program& program)
      : context_(context),
        generator_(generator),
        resolver_(resolver),
        rules_(rules),
        program_(program),
        layouts_(context, program),
        interfaces_(generator, layouts_, program) {}

  /// Nothing in the file calls the partials, the support functions and the rules, so they are asked for.
  void demand();

  /// Runs once the module is complete.
  void describe();

 private:
  llvm::Function* function_for(const clang::FunctionDecl& function);
  const Layout* layout_of_variable(clang::QualType type);
  const clang::Decl* declaration_of(const llvm::GlobalVariable& global);
  void describe_function(llvm::Function& function, const clang::FunctionDecl& declaration);
  void describe_target(llvm::Function& function, const clang::FunctionDecl& declaration,
                       std::optional<std::int64_t> object_offset);
  void describe_request(const llvm::CallBase& marker);

  clang::ASTContext& context_;
  clang::CodeGenerator& generator_;
  const Resolver& resolver_;
  const Rules& rules_;
  Program& program_;
  Layouts layouts_;
  Interfaces interfaces_;
};

}  // namespace ebb::compiler
