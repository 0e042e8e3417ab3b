#include "frontend/resolver.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/xxhash.h>

#include <clang/AST/ASTLambda.h>
#include <clang/AST/RecordLayout.h>

#include <clang/AST/Attr.h>
#include "frontend/destructors.hpp"
#include "frontend/forwarders.hpp"
#include "frontend/marks.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

struct ListedField {
  QualType type;
  CharUnits offset;
  Release release;
  CharUnits holder;  ///< The offset of the class that declares the field.
};

using FieldList = SmallVector<ListedField>;

/// Returns whether copying or destroying the class only copies or destroys its parts and the memory that they own.
bool is_memberwise(const CXXRecordDecl& record) {
  const auto is_custom = [](const CXXMethodDecl* method) { return method && method->isUserProvided(); };
  const bool is_plain =
      !is_custom(record.getDestructor()) && llvm::none_of(record.ctors(), [&](const CXXConstructorDecl* constructor) {
        return constructor->isCopyOrMoveConstructor() && is_custom(constructor);
      });
  return record.getNumVBases() == 0 && (is_plain || Releases(record).is_sole_owner()) &&
         llvm::all_of(record.bases(), [](const CXXBaseSpecifier& base) {
           return is_memberwise(*base.getType()->getAsCXXRecordDecl()) ||
                  !base.getType()->getAsCXXRecordDecl()->isDynamicClass();
         });
}

CharUnits offset_of(const FieldDecl& field) {
  const ASTContext& context = field.getASTContext();
  return context.toCharUnitsFromBits(static_cast<std::int64_t>(context.getFieldOffset(&field)));
}

void list_fields(const CXXRecordDecl& record, CharUnits start, FieldList& fields);

/// A base that has virtual bases is laid out differently as a subobject, so its parts are listed in its place.
void list_base(const CXXRecordDecl& base, CharUnits start, FieldList& fields, Release release = {}) {
  if (base.getNumVBases() > 0) return list_fields(base, start, fields);
  if (!base.isEmpty()) fields.push_back({tag_type(base), start, release, start});
}

void list_fields(const CXXRecordDecl& record, CharUnits start, FieldList& fields) {
  const ASTContext& context = record.getASTContext();
  const ASTRecordLayout& layout = context.getASTRecordLayout(&record);
  const Releases releases(record);
  for (const CXXBaseSpecifier& specifier : record.bases())
    if (const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl(); !specifier.isVirtual())
      list_base(*base, start + layout.getBaseClassOffset(base), fields, releases.of_bases());
  for (const FieldDecl* field : record.fields()) {
    QualType type = field->getType().getCanonicalType();
    if (field->isBitField() || field->isZeroSize(context) || type->isIncompleteArrayType()) continue;
    if (type->isReferenceType()) type = context.getPointerType(type.getNonReferenceType());
    if (const auto* complex = type->getAs<ComplexType>())
      type = context.getConstantArrayType(complex->getElementType(), llvm::APInt(64, 2), nullptr,
                                          ArraySizeModifier::Normal, 0);
    if (const auto* vector = type->getAs<VectorType>())
      type = context.getConstantArrayType(vector->getElementType(), llvm::APInt(64, vector->getNumElements()), nullptr,
                                          ArraySizeModifier::Normal, 0);
    fields.push_back({context.getUnqualifiedArrayType(type), start + offset_of(*field), releases.of(*field), start});
  }
}

/// Gives the call a new node for its callee. The old node must not change, because all instantiations of the enclosing
/// template share it.
void redirect(CallExpr& call, const DeclRefExpr& written, FunctionDecl& callee) {
  const ASTContext& context = callee.getASTContext();
  auto* name = DeclRefExpr::Create(context, written.getQualifierLoc(), written.getTemplateKeywordLoc(), &callee, false,
                                   written.getNameInfo(), callee.getType(), written.getValueKind());
  call.setCallee(ImplicitCastExpr::Create(context, context.getPointerType(callee.getType()), CK_FunctionToPointerDecay,
                                          name, nullptr, VK_PRValue, FPOptionsOverride()));
}

}  // namespace

TemplateArgument integer_argument(const ASTContext& context, std::uint64_t value, QualType type) {
  return {context, context.MakeIntValue(value, type), type.getCanonicalType()};
}

TemplateArgument address_argument(const ASTContext& context, const FunctionDecl* function, bool is_member) {
  if (!function) return {context.NullPtrTy, true};
  const QualType pointer =
      is_member ? member_pointer_type(*cast<CXXMethodDecl>(function)) : context.getPointerType(function->getType());
  return {const_cast<FunctionDecl*>(function->getCanonicalDecl()), pointer.getCanonicalType()};
}

QualType instance_of(ClassTemplateDecl& pattern, ArrayRef<TemplateArgument> arguments) {
  void* place = nullptr;
  ClassTemplateSpecializationDecl* instance = pattern.findSpecialization(arguments, place);
  if (!instance) {
    instance = create_specialisation(pattern, arguments);
    pattern.AddSpecialization(instance, place);
  }
  return tag_type(*instance);
}

Resolver::Resolver(Sema& sema) : sema_(sema), context_(sema.Context), may_postpone_(sema.TUKind == TU_Complete) {
  ShouldVisitImplicitCode = true;
}

// A template is skipped here, because each of its instantiations is visited.
bool Resolver::TraverseDecl(Decl* declaration) {
  if (!declaration || declaration->isTemplated()) return true;
  if (auto* variable = dyn_cast<VarTemplateSpecializationDecl>(declaration)) return TraverseStmt(variable->getInit());
  if (const auto* function = dyn_cast<CXXMethodDecl>(declaration);
      function && isGenericLambdaCallOperatorSpecialization(function) && !seen_.insert(function).second)
    return true;
  return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
}

bool Resolver::TraverseLambdaExpr(LambdaExpr* lambda) {
  for (Expr* capture : lambda->capture_inits()) TraverseStmt(capture);
  if (!lambda->isGenericLambda()) return TraverseStmt(lambda->getBody());
  generic_lambdas_.insert(lambda->getDependentCallOperator());
  return true;
}

bool Resolver::visit_unannounced_lambdas() {
  SmallVector<FunctionDecl*> instances;
  for (const FunctionTemplateDecl* pattern : generic_lambdas_)
    for (FunctionDecl* instance : pattern->specializations())
      if (instance->isUsed() && instance->doesThisDeclarationHaveABody() && !instance->isTemplated() &&
          !seen_.contains(instance))
        instances.push_back(instance);
  for (FunctionDecl* instance : instances) TraverseDecl(instance);
  return !instances.empty();
}

// An implicit constructor runs the default member initialisers, but Clang announces it to no consumer.
bool Resolver::VisitCXXConstructExpr(CXXConstructExpr* construction) {
  const CXXConstructorDecl* constructor = construction->getConstructor();
  if (!constructor->isUserProvided() && seen_.insert(constructor).second)
    for (const CXXCtorInitializer* initialiser : constructor->inits()) TraverseStmt(initialiser->getInit());
  return true;
}

bool Resolver::VisitFunctionDecl(FunctionDecl* function) {
  if (function->isThisDeclarationADefinition() &&
      (inherits_mark(*function, "ebb::forward") || inherits_mark(*function, "ebb::reverse"))) {
    marked_.push_back(function);
    const AtFileScope at_file_scope(sema_);
    if (!needs_derivatives()) instantiate_partials(function->getLocation());
  }
  return true;
}

bool Resolver::VisitStaticAssertDecl(StaticAssertDecl* assertion) {
  const auto* call = dyn_cast<CallExpr>(assertion->getAssertExpr()->IgnoreImplicit());
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  if (callee && has_mark(*callee, "ebb::rule") && seen_.insert(assertion).second)
    attachments_.push_back({cast<StringLiteral>(call->getArg(0)->IgnoreImplicit())->getString().str(),
                            callee->getTemplateSpecializationArgs()->get(0).getAsType(), assertion->getDeclContext(),
                            context_.getSourceManager().getExpansionLoc(assertion->getLocation())});
  return true;
}

bool Resolver::VisitCallExpr(CallExpr* call) {
  const auto* reference = dyn_cast<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts());
  const auto* callee = reference ? dyn_cast<FunctionDecl>(reference->getDecl()) : nullptr;
  if (!callee || !callee->hasAttrs() || !callee->getPrimaryTemplate() || call->containsErrors()) return true;
  const bool is_request = has_mark(*callee, "ebb::request");
  const bool wants_fields = has_mark(*callee, "ebb::reflect");
  if (!is_request && !wants_fields && !has_mark(*callee, "ebb::derived")) return true;
  SmallVector<TemplateArgument> arguments(callee->getTemplateSpecializationArgs()->asArray());
  if (arguments.back().getAsType()->getAsCXXRecordDecl() != find_detail(context_, "Unresolved") ||
      !seen_.insert(call).second)
    return true;

  const AtFileScope at_file_scope(sema_);
  if (is_request && postpone(*call, *reference)) return true;
  QualType resolved;
  if (is_request) {
    resolved = is_clad_request(*callee) ? resolve_clad_request(*call, *this, sema_) : site_of(*call, *callee);
  } else {
    resolved = wants_fields ? fields_of(arguments.front().getAsType(), call->getExprLoc())
                            : classes_from(arguments.front().getAsType());
  }
  if (resolved.isNull()) return true;
  arguments.back() = TemplateArgument(resolved);
  if (FunctionDecl* replacement = instantiate(callee->getPrimaryTemplate(), arguments, call->getExprLoc()))
    redirect(*call, *reference, *replacement);
  return true;
}

QualType Resolver::site_of(const CallExpr& call, const FunctionDecl& request) {
  const QualType type = request.getParamDecl(0)->getType().getCanonicalType();
  const FunctionDecl* target = constant_target(*call.getArg(0), context_);
  const TemplateArgument& first = request.getTemplateSpecializationArgs()->get(0);
  const Callable callable = describe_callable(
      type, target,
      first.getKind() == TemplateArgument::Type ? first.getAsType()->getAs<FunctionProtoType>() : nullptr);
  const bool takes_names =
      call.getNumArgs() > 1 && call.getArg(1)->getType()->getAsCXXRecordDecl() == find_detail(context_, "Names");
  const auto named = takes_names ? named_arguments(*call.getArg(1), callable, context_) : detail::all_arguments;
  if (!named) return {};
  if (partials_.empty()) instantiate_partials(call.getExprLoc());

  const QualType site = site_for(target, type->isMemberPointerType(), *named);
  const Mode mode = llvm::StringSwitch<Mode>(request.getName())
                        .Case("gradient", Mode::gradient)
                        .Case("split", Mode::split)
                        .Case("check_gradient", Mode::split)
                        .Default(Mode::forward);
  sites_.push_back({site, type, mode, call.getExprLoc(), callable, target});
  return site;
}

void Resolver::add(const CallSite& written, const CladRequest& request) {
  if (partials_.empty()) instantiate_partials(written.location);
  sites_.push_back(written);
  clad_requests_.push_back(request);
}

bool Resolver::postpone(CallExpr& call, const DeclRefExpr& reference) {
  const FunctionDecl& request = *call.getDirectCallee();
  if (!may_postpone_ || call.getNumArgs() < 2) return false;
  const FunctionDecl* target =
      is_clad_request(request) ? clad_target(call, context_) : constant_target(*call.getArg(0), context_);
  if (!target || target->isDefined() || !llvm::is_contained(parameter_names(*target), "")) return false;
  const std::optional<std::string> list = listed_names(*call.getArg(1), context_);
  if (!list || list->empty()) return false;
  SmallVector<TemplateArgument> arguments(request.getTemplateSpecializationArgs()->asArray());
  const QualType unnamed = site_for(target, parameter_types(*target).size() > target->getNumParams(), 0);
  arguments.back() = TemplateArgument(specialise(
      "LaterSite",
      {TemplateArgument(unnamed), integer_argument(context_, llvm::xxh3_64bits(*list), context_.UnsignedLongLongTy)}));
  FunctionDecl* later = sema_.InstantiateFunctionDeclaration(
      request.getPrimaryTemplate(), TemplateArgumentList::CreateCopy(context_, arguments), call.getExprLoc());
  if (!later) return false;
  postponed_.emplace_back(&call, call.getCallee());
  redirect(call, reference, *later);
  return true;
}

void Resolver::resolve_postponed() {
  may_postpone_ = false;
  for (const auto& [call, unresolved] : std::exchange(postponed_, {})) {
    FunctionDecl& later = *call->getDirectCallee();
    call->setCallee(unresolved);
    seen_.erase(call);
    VisitCallExpr(call);
    // The user's module may already have a call of `later`.
    if (call->getCallee() != unresolved && !later.hasBody())
      define_forwarder(later, *call->getDirectCallee(), sema_, is_clad_request(later) ? call->getArg(2) : nullptr);
  }
}

QualType Resolver::site_for(const FunctionDecl* target, bool is_member, ArgumentSet named) {
  const QualType set_type = cast<TypedefNameDecl>(find_detail(context_, "ArgumentSet"))->getUnderlyingType();
  return specialise("Site", {address_argument(context_, target, is_member), integer_argument(context_, named, set_type),
                             integer_argument(context_, target && target->hasAttr<CUDAGlobalAttr>(), context_.BoolTy)});
}

QualType Resolver::fields_of(QualType type, SourceLocation location) {
  const CXXRecordDecl* record = sema_.isCompleteType(location, type) ? type->getAsCXXRecordDecl() : nullptr;
  FieldList fields;
  if (record && !record->isInvalidDecl()) {
    list_fields(*record, CharUnits::Zero(), fields);
    for (const CXXBaseSpecifier& specifier : record->vbases()) {
      const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
      list_base(*base, context_.getASTRecordLayout(record).getVBaseClassOffset(base), fields);
    }
  }
  const QualType size_type = context_.getSizeType();
  const auto plain = [&](QualType member, CharUnits offset) {
    return TemplateArgument(specialise("Field", {TemplateArgument(member.getCanonicalType()),
                                                 integer_argument(context_, offset.getQuantity(), size_type)}));
  };
  const auto disposal = [&](detail::Disposal value) {
    return integer_argument(context_, static_cast<std::uint64_t>(value),
                            tag_type(*cast<EnumDecl>(find_detail(context_, "Disposal"))));
  };
  const auto each = llvm::map_to_vector(fields, [&](const ListedField& field) {
    const auto [own, inner, rows] = field.release;
    if (own == detail::Disposal::none) return plain(field.type, field.offset);
    return TemplateArgument(specialise("OwnedField", {plain(field.type, field.offset), disposal(own), disposal(inner),
                                                      rows ? plain(rows->getType(), field.holder + offset_of(*rows))
                                                           : TemplateArgument(context_.VoidTy)}));
  });
  return specialise("Fields", {integer_argument(context_, record && is_memberwise(*record), context_.BoolTy),
                               TemplateArgument::CreatePackCopy(context_, each)});
}

void Resolver::note_class(const TagDecl& tag) {
  if (tag.isInvalidDecl() || tag.isDependentType()) return;
  if (tag.isUnion()) unions_.push_back(cast<RecordDecl>(&tag));
  const auto* record = dyn_cast<CXXRecordDecl>(&tag);
  if (!record) return;
  if (record->isPolymorphic() && !record->isAbstract()) concrete_classes_.insert(record);
  if (!context_.getSourceManager().isInSystemHeader(record->getLocation())) users_classes_.push_back(record);
}

QualType Resolver::classes_from(QualType base) {
  const CXXRecordDecl* root = base->getAsCXXRecordDecl()->getDefinition();
  note_class(*root);
  SmallVector<TemplateArgument> classes;
  for (const CXXRecordDecl* record : concrete_classes_)
    if (record == root || record->isDerivedFrom(root)) classes.emplace_back(tag_type(*record));
  return specialise("Classes", TemplateArgument::CreatePackCopy(context_, classes));
}

QualType Resolver::specialise(StringRef name, ArrayRef<TemplateArgument> arguments) {
  return instance_of(*cast<ClassTemplateDecl>(find_detail(context_, name)), arguments);
}

FunctionDecl* Resolver::instantiate(FunctionTemplateDecl* pattern, ArrayRef<TemplateArgument> arguments,
                                    SourceLocation location) {
  FunctionDecl* instance =
      sema_.InstantiateFunctionDeclaration(pattern, TemplateArgumentList::CreateCopy(context_, arguments), location);
  if (instance) sema_.MarkFunctionReferenced(location, instance);
  return instance;
}

void Resolver::instantiate_partials(SourceLocation location) {
  for (const NamespaceDecl* part : cast<NamespaceDecl>(find_detail(context_, "elementals"))->redecls())
    for (const Decl* declaration : part->decls()) instantiate_partials(*cast<CXXRecordDecl>(declaration), location);
}

void Resolver::instantiate_partials(const CXXRecordDecl& elemental, SourceLocation location) {
  SmallVector<QualType> precisions{context_.FloatTy, context_.DoubleTy};
  if (!context_.getLangOpts().CUDAIsDevice) precisions.push_back(context_.LongDoubleTy);
  const std::string name = elemental.getName().lower();
  partials_.push_back({name, 0, nullptr});
  const CXXRecordDecl* owner =
      elemental.getNumBases() > 0 ? elemental.bases_begin()->getType()->getAsCXXRecordDecl() : &elemental;
  for (Decl* member : owner->decls())
    if (auto* pattern = dyn_cast<FunctionTemplateDecl>(member))
      for (const auto [precision, type] : llvm::enumerate(precisions))
        partials_.push_back(
            {name, static_cast<unsigned>(precision), instantiate(pattern, TemplateArgument(type), location)});
}

}  // namespace ebb::compiler
