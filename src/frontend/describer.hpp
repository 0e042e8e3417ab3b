// Copies what the syntax tree knows about the private module into the `Program` and into IR attributes: layouts,
// interfaces, marks and requests. Later stages therefore need none of Clang's headers.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "frontend/interfaces.hpp"
#include "frontend/member_pointers.hpp"
#include "frontend/rules.hpp"

namespace ebb::compiler {

class Describer {
 public:
  Describer(clang::ASTContext& context, clang::CodeGenerator& generator, const Resolver& resolver, const Rules& rules,
            Program& program, bool reports_errors)
      : context_(context),
        generator_(generator),
        resolver_(resolver),
        rules_(rules),
        program_(program),
        layouts_(context, program, reports_errors),
        interfaces_(generator, layouts_, program) {}

  /// These ask the code generator for the partial derivatives and support functions, and for the rules. It would skip
  /// them otherwise, because nothing in the file calls them.
  void demand_support();
  void demand_rules();

  /// Describes the module's functions, globals and requests. The module must be complete.
  void describe();

 private:
  llvm::Function* function_for(const clang::FunctionDecl& function);
  const Layout* layout_of_variable(clang::QualType type);
  const clang::Decl* declaration_of(const llvm::GlobalVariable& global);
  void describe_function(llvm::Function& function, const clang::FunctionDecl& declaration);
  void describe_target(llvm::Function& function, const clang::FunctionDecl& declaration,
                       std::optional<std::int64_t> object_offset);
  void describe_request(const llvm::CallBase& marker);
  void describe_declared_request(const llvm::CallBase& marker);

  clang::ASTContext& context_;
  clang::CodeGenerator& generator_;
  const Resolver& resolver_;
  MemberPointers member_pointers_;
  const Rules& rules_;
  Program& program_;
  Layouts layouts_;
  Interfaces interfaces_;
};

}  // namespace ebb::compiler
