#include "frontend/unions.hpp"

#include <clang/CodeGen/CodeGenABITypes.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

bool is_mixed(const RecordDecl& record, Layouts& layouts) {
  const ASTContext& context = layouts.context();
  const auto has_content = [&](const FieldDecl* field) {
    const CXXRecordDecl* type = field->getType()->getAsCXXRecordDecl();
    return !type || (!type->isEmpty() && !(type->isUnion() && type->field_empty()));
  };
  const auto members = llvm::filter_to_vector(llvm::to_vector_of<const FieldDecl*>(record.fields()), has_content);
  const auto fills_it = [&](const FieldDecl* field) {
    const QualType type = field->getType();
    return (type->isScalarType() || type->isVectorType()) &&
           context.getTypeSize(type) == context.getTypeSize(tag_type(record));
  };
  const auto has_number = [&](const FieldDecl* field) {
    return !context.getBaseElementType(field->getType())->isIntegralOrEnumerationType() &&
           llvm::any_of(layouts.of(field->getType())->members,
                        [](const Layout::Member& member) { return is_number(member.kind); });
  };
  return members.size() > 1 && !llvm::all_of(members, fills_it) && llvm::any_of(members, has_number);
}

bool contains(llvm::Type* type, llvm::DenseMap<llvm::Type*, bool>& known) {
  if (const auto found = known.find(type); found != known.end()) return found->second;
  const bool is_found = llvm::any_of(type->subtypes(), [&](llvm::Type* part) { return contains(part, known); });
  return known[type] = is_found;
}

/// An annotation has no effect except to take the address. llvm.fake.use would not serve, because the inliner drops it.
void pin(llvm::AllocaInst& variable) {
  llvm::Instruction* place = variable.getNextNode();
  while (isa<llvm::AllocaInst>(place)) place = place->getNextNode();
  llvm::IRBuilder<> builder(place);
  llvm::Value* none = llvm::ConstantPointerNull::get(builder.getPtrTy());
  builder.CreateIntrinsic(builder.getVoidTy(), llvm::Intrinsic::var_annotation,
                          {&variable, none, none, builder.getInt32(0), none});
}

}  // namespace

void pin_mixed_unions(ArrayRef<const RecordDecl*> unions, CodeGenerator& generator, Layouts& layouts) {
  llvm::DenseMap<llvm::Type*, bool> known;
  for (const RecordDecl* record : unions)
    if (is_mixed(*record, layouts)) known[CodeGen::convertTypeForMemory(generator.CGM(), tag_type(*record))] = true;
  if (known.empty()) return;
  for (llvm::Function& function : *generator.GetModule())
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (auto* variable = dyn_cast<llvm::AllocaInst>(&instruction);
          variable && contains(variable->getAllocatedType(), known))
        pin(*variable);
}

}  // namespace ebb::compiler
