#include "frontend/indirect_calls.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include "frontend/positions.hpp"
#include "ir/compatibility.hpp"
#include "ir/member_pointers.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

struct Expression {
  Declared declared;
  SourceLocation location;
};

class Collector : public ConstDynamicRecursiveASTVisitor {
 public:
  Collector() { ShouldVisitImplicitCode = true; }

  bool TraverseLambdaExpr(const LambdaExpr* lambda) override {
    for (const Expr* capture : lambda->capture_inits()) TraverseStmt(capture);
    return true;
  }

  bool VisitCallExpr(const CallExpr* call) override {
    const Expr* callee = call->getCallee()->IgnoreParens();
    if (call->isInstantiationDependent()) return true;
    if (const FunctionDecl* function = call->getDirectCallee()) {
      add_if_virtual(dyn_cast<CXXMethodDecl>(function), *call);
    } else if (const auto* binary = dyn_cast<BinaryOperator>(callee); binary && binary->isPtrMemOp()) {
      const auto* member = binary->getRHS()->getType()->castAs<MemberPointerType>();
      const CXXRecordDecl* owner = member->getMostRecentCXXRecordDecl();
      owners.push_back(owner);
      if (const auto* type = member->getPointeeType()->getAs<FunctionProtoType>())
        found.push_back({{type, owner}, call->getExprLoc()});
    }
    if (!call->getDirectCallee() && callee->getType()->isFunctionPointerType())
      found.push_back({{callee->getType()->getPointeeType()->getAs<FunctionProtoType>()}, call->getExprLoc()});
    return true;
  }

  bool VisitCXXDeleteExpr(const CXXDeleteExpr* deletion) override {
    const QualType type = deletion->isInstantiationDependent() ? QualType() : deletion->getDestroyedType();
    const CXXRecordDecl* record = type.isNull() || type->isIncompleteType() ? nullptr : type->getAsCXXRecordDecl();
    add_if_virtual(record ? record->getDestructor() : nullptr, *deletion);
    return true;
  }

  std::vector<Expression> found;
  std::vector<const CXXRecordDecl*> owners;  ///< The classes of the member pointers that are called.

 private:
  void add_if_virtual(const CXXMethodDecl* method, const Expr& expression) {
    if (method && method->isVirtual()) found.push_back({Declared::of(*method), expression.getExprLoc()});
  }
};

/// Merges `other` into `into` if both pass the same parameters, and returns whether they do. The calls of one macro or
/// pack expansion share a position, so they need a common interface.
bool absorb(Interface& into, const Interface& other) {
  const auto is_alike = [](const Interface::Parameter& a, const Interface::Parameter& b) {
    return a.layout == b.layout && a.is_array == b.is_array && a.image == b.image;
  };
  if (!llvm::equal(into.parameters, other.parameters, is_alike)) return false;
  for (auto [kept, added] : llvm::zip_equal(into.parameters, other.parameters))
    kept.writes = std::max(kept.writes, added.writes);
  llvm::append_range(into.families, other.families);
  if (into.name != other.name) into.name.clear();
  into.is_constant &= other.is_constant;
  into.is_destructor &= other.is_destructor;
  return true;
}

}  // namespace

void describe_indirect_calls(llvm::Function& function, const FunctionDecl& definition, Interfaces& interfaces,
                             MemberPointers& member_pointers) {
  const auto calls = llvm::filter_to_vector(
      llvm::make_pointer_range(llvm::instructions(function)),
      [](llvm::Instruction* any) { return isa<llvm::CallBase>(any) && cast<llvm::CallBase>(any)->isIndirectCall(); });
  if (calls.empty()) return;
  Collector collector;
  collector.TraverseDecl(&definition);
  // A library's template, such as that of std::thread, gets its member pointers from the file that instantiates it.
  const bool is_in_library = definition.getASTContext().getSourceManager().isInSystemHeader(definition.getLocation());
  const bool has_plain_members = llvm::all_of(collector.owners, [&](const CXXRecordDecl* owner) {
    return (owner->hasDefinition() && owner->getNumBases() == 0 && !owner->isPolymorphic()) ||
           (is_in_library && member_pointers.are_plain(*owner));
  });
  for (llvm::CallBase* call : llvm::map_range(calls, llvm::CastTo<llvm::CallBase>)) {
    if (has_plain_members && !definition.getASTContext().getLangOpts().CUDAIsDevice) mark_plain_member_call(*call);
    SmallVector<Interface, 1> of_type;
    SmallVector<Interface, 1> at_position;
    for (const Expression& expression : collector.found) {
      auto interface = interfaces.describe(expression.declared, call->getFunctionType());
      if (!interface) continue;
      if (!expression.declared.function)
        interface->families.push_back(pointer_family(expression.declared, *call->getFunctionType()));
      const bool is_here =
          is_at(call->getDebugLoc(), expression.location, definition.getASTContext().getSourceManager());
      (is_here ? at_position : of_type).push_back(std::move(*interface));
    }
    auto& candidates = at_position.empty() ? of_type : at_position;
    if (candidates.empty() || !llvm::all_of(llvm::drop_begin(candidates),
                                            [&](const Interface& other) { return absorb(candidates.front(), other); }))
      continue;
    Interface& chosen = candidates.front();
    for (const Interface::Parameter& parameter : chosen.parameters)
      if (chosen.is_constant && !parameter.image && parameter.writes == Interface::Writes::nothing)
        call->addParamAttr(parameter.first_piece, llvm::Attribute::ReadOnly);
    call->addFnAttr(interfaces.add(std::move(chosen)));
  }
}

}  // namespace ebb::compiler
