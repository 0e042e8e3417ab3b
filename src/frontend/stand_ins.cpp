#include "frontend/stand_ins.hpp"

#include <clang/AST/GlobalDecl.h>
#include <clang/AST/Mangle.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "frontend/marks.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

constexpr llvm::StringLiteral lacks_stand_in =
    "Ebb could not compile its rule in the file that calls it\n"
    "compile that file as C++17 or later, and include <ebb/differentiable.hpp> first in it";

template <class Member>
Member* member_of(const CXXRecordDecl& record, StringRef name) {
  return record.lookup(&record.getASTContext().Idents.get(name)).find_first<Member>();
}

/// Returns the text of a stand-in's string constant, which may be inherited. It is empty if there is none.
StringRef text_of(const CXXRecordDecl& rule, StringRef name) {
  if (const auto* member = member_of<VarDecl>(rule, name))
    return cast<StringLiteral>(member->getInit()->IgnoreImplicit())->getString();
  const CXXRecordDecl* base = rule.getNumBases() > 0 ? rule.bases_begin()->getType()->getAsCXXRecordDecl() : nullptr;
  return base && base->hasDefinition() ? text_of(*base, name) : "";
}

/// Returns the type of an alias that is written "namespace::name", or void if the file has no such alias.
QualType type_named(StringRef name, ASTContext& context) {
  const auto [outer, inner] = name.split("::");
  const auto* space = context.getTranslationUnitDecl()->lookup(&context.Idents.get(outer)).find_first<NamespaceDecl>();
  const auto* alias = space ? space->lookup(&context.Idents.get(inner)).find_first<TypedefNameDecl>() : nullptr;
  return alias ? alias->getUnderlyingType().getCanonicalType() : QualType(context.VoidTy);
}

/// Returns the detail::StandInContext, with the stand-in's related type and the integer arguments of the function's
/// class.
QualType context_for(const CXXRecordDecl& rule, const FunctionDecl& function, Resolver& resolver) {
  ASTContext& context = function.getASTContext();
  SmallVector<TemplateArgument> options;
  if (const auto* owner = dyn_cast<ClassTemplateSpecializationDecl>(function.getDeclContext()))
    for (const TemplateArgument& argument : owner->getTemplateArgs().asArray())
      if (argument.getKind() == TemplateArgument::Integral)
        options.emplace_back(context, llvm::APSInt(argument.getAsIntegral().extOrTrunc(64), false), context.LongTy);
  return resolver.specialise("StandInContext", {TemplateArgument(type_named(text_of(rule, "related"), context)),
                                                TemplateArgument::CreatePackCopy(context, options)});
}

bool bind(const CXXRecordDecl& rule, const FunctionDecl& function, Resolver& resolver, Sema& sema,
          StandIns& stand_ins) {
  if (!function.isUsed() || function.isVariadic() || function.getReturnType()->isUndeducedType() ||
      function.isImplicit() || stand_ins.contains(&function))
    return false;
  ASTContext& context = sema.Context;
  // The link step merges adaptors of the same name, so that name must identify the function in every file.
  const std::uint64_t serial = llvm::xxh3_64bits(ASTNameGenerator(context).getName(&function));
  SmallVector<TemplateArgument> parameters;
  for (const QualType type : parameter_types(function)) parameters.emplace_back(type);
  const bool is_on_device = cast<NamespaceDecl>(rule.getDeclContext())->getName() == "device_stand_ins";
  const QualType type =
      resolver.specialise(is_on_device ? "DeviceStandInAdaptor" : "StandInAdaptor",
                          {TemplateArgument(tag_type(rule)), integer_argument(context, serial, context.getSizeType()),
                           TemplateArgument(context_for(rule, function, resolver)),
                           TemplateArgument(function.getReturnType().getCanonicalType()),
                           TemplateArgument::CreatePackCopy(context, parameters)});
  if (!sema.isCompleteType(function.getLocation(), type)) return false;
  const CXXRecordDecl& adaptor = *type->getAsCXXRecordDecl();
  if (member_of<EnumConstantDecl>(adaptor, "fits")->getInitVal().isZero()) return false;
  auto* call = member_of<FunctionDecl>(adaptor, "call");
  sema.MarkFunctionReferenced(function.getLocation(), call);
  stand_ins[&function] = {call, member_of<FunctionDecl>(adaptor, "original"), text_of(rule, "callers")};
  return true;
}

}  // namespace

llvm::SetVector<FunctionDecl*> library_functions(StringRef name, ASTContext& context) {
  llvm::SetVector<FunctionDecl*> found;
  if (name.contains("::"))
    return context.getLangOpts().CPlusPlus ? functions_named(name, context.getTranslationUnitDecl()).functions : found;
  const DeclContext* scope = context.getTranslationUnitDecl();
  if (context.getLangOpts().CPlusPlus) scope = context.getExternCContextDecl();
  for (NamedDecl* declaration : scope->lookup(&context.Idents.get(name)))
    if (auto* function = dyn_cast<FunctionDecl>(declaration); function && !function->isDefined())
      found.insert(function->getCanonicalDecl());
  return found;
}

bool bind_stand_ins(Resolver& resolver, Sema& sema, StandIns& stand_ins) {
  const StringRef space = sema.getLangOpts().CUDAIsDevice ? "device_stand_ins" : "stand_ins";
  return bind_stand_ins(space, [](const FunctionDecl&) { return true; }, resolver, sema, stand_ins);
}

bool bind_stand_ins(StringRef space, llvm::function_ref<bool(const FunctionDecl&)> is_wanted, Resolver& resolver,
                    Sema& sema, StandIns& stand_ins) {
  const auto* all = dyn_cast_or_null<NamespaceDecl>(find_detail(sema.Context, space));
  if (!all) return false;
  bool has_added = false;
  for (const NamespaceDecl* part : all->redecls())
    for (const Decl* declaration : llvm::make_filter_range(part->decls(), llvm::IsaPred<CXXRecordDecl>)) {
      const auto& rule = cast<CXXRecordDecl>(*declaration);
      for (const StringRef name : llvm::split(text_of(rule, "names").trim(), ' '))
        for (const FunctionDecl* function : library_functions(name, sema.Context))
          has_added |= is_wanted(*function) && bind(rule, *function, resolver, sema, stand_ins);
    }
  return has_added;
}

void demand_stand_ins(const StandIns& stand_ins, CodeGenerator& generator) {
  for (const auto& [function, stand_in] : stand_ins)
    if (stand_in.call)
      for (const FunctionDecl* demanded : {function, stand_in.call})
        generator.GetAddrOfGlobal(GlobalDecl(demanded), false);
}

void connect_stand_ins(const StandIns& stand_ins, const Rules& rules, CodeGenerator& generator) {
  const auto code_of = [&](const FunctionDecl* function) {
    return generator.GetModule()->getFunction(generator.GetMangledName(GlobalDecl(function)));
  };
  for (const auto& [declaration, stand_in] : stand_ins) {
    if (rules.contains(declaration) || inherits_mark(*declaration, "ebb::constant")) continue;
    if (!stand_in.call) {
      if (llvm::Function* function = code_of(declaration)) function->addFnAttr(withheld_attribute, lacks_stand_in);
      continue;
    }
    llvm::Function& function = *code_of(declaration);
    const llvm::Function& call = *code_of(stand_in.call);
    if (call.getFunctionType() != function.getFunctionType()) continue;
    function.addFnAttr(stand_in_attribute, call.getName());
    if (!stand_in.callers.empty()) function.addFnAttr(callers_attribute, stand_in.callers);
    llvm::Function* original = stand_in.original ? code_of(stand_in.original) : nullptr;
    for (llvm::User* user : original ? llvm::to_vector(original->users()) : llvm::SmallVector<llvm::User*>()) {
      auto& use = cast<llvm::CallBase>(*user);
      use.setCalledFunction(&function);
      use.addFnAttr(llvm::Attribute::get(use.getContext(), unruled_attribute));
    }
  }
}

}  // namespace ebb::compiler
