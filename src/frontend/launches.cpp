#include "frontend/launches.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

#include "frontend/marks.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// Follows every mention of a function, not only calls, so it also finds the functions that are called through a
/// pointer.
class LaunchFinder : public ConstDynamicRecursiveASTVisitor {
 public:
  explicit LaunchFinder(const Resolver& resolver) : resolver_(resolver) { ShouldVisitImplicitCode = true; }

  void add(const FunctionDecl* function) {
    if (!function) return;
    if (function->hasAttr<CUDAGlobalAttr>()) {
      kernels_.insert(function->getCanonicalDecl());
    } else if (const FunctionDecl* definition = function->getDefinition()) {
      functions_.insert(definition);
    }
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (method && method->isVirtual() && virtuals_.insert(method).second)
      for (const CXXRecordDecl* record : resolver_.concrete_classes())
        add(method->getCorrespondingMethodInClass(record));
  }

  void add_call_operators(const CXXRecordDecl& record) {
    for (const NamedDecl* found : record.lookup(record.getASTContext().DeclarationNames.getCXXOperatorName(OO_Call))) {
      add(dyn_cast<FunctionDecl>(found->getUnderlyingDecl()));
      if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(found->getUnderlyingDecl()))
        for (const FunctionDecl* instance : pattern->specializations()) add(instance);
    }
    for (const CXXBaseSpecifier& base : record.bases()) add_call_operators(*base.getType()->getAsCXXRecordDecl());
  }

  ArrayRef<const FunctionDecl*> find() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the loop.
    for (std::size_t next = 0; next < functions_.size(); ++next) TraverseDecl(functions_[next]);
    return kernels_.getArrayRef();
  }

  bool VisitDeclRefExpr(const DeclRefExpr* reference) override { return visit(reference->getDecl()); }
  bool VisitMemberExpr(const MemberExpr* member) override { return visit(member->getMemberDecl()); }
  bool VisitCXXConstructExpr(const CXXConstructExpr* construction) override {
    return visit(construction->getConstructor());
  }

 private:
  /// Kokkos hands its kernels views whose shadows are on the host, so those launches stay without a derivative.
  bool visit(const ValueDecl* declaration) {
    const auto* function = dyn_cast<FunctionDecl>(declaration);
    const std::string name =
        function && function->hasAttr<CUDAGlobalAttr>() ? function->getQualifiedNameAsString() : "";
    if (function && !function->isTemplated() && !name.starts_with("Kokkos::") && !name.starts_with("ebb::"))
      add(function);
    return true;
  }

  const Resolver& resolver_;
  llvm::SetVector<const FunctionDecl*> functions_;
  llvm::SetVector<const FunctionDecl*> kernels_;
  llvm::DenseSet<const CXXMethodDecl*> virtuals_;
};

const FunctionDecl* adaptor_for(const FunctionDecl& kernel, StringRef half, Resolver& resolver, Sema& sema) {
  ASTContext& context = sema.Context;
  SmallVector<TemplateArgument> parameters;
  for (const QualType type : kernel.getType()->castAs<FunctionProtoType>()->param_types())
    parameters.emplace_back(context.getCanonicalParamType(type));
  const QualType adaptor =
      resolver.specialise("LaunchAdaptor", {TemplateArgument(resolver.site_for(&kernel, false, detail::all_arguments)),
                                            TemplateArgument::CreatePackCopy(context, parameters)});
  if (!sema.isCompleteType(kernel.getLocation(), adaptor)) return nullptr;
  auto* entry = adaptor->getAsCXXRecordDecl()->lookup(&context.Idents.get(half)).find_first<FunctionDecl>();
  // Only the user's own module registers kernels with CUDA, so that module must emit the adaptor too.
  entry->addAttr(UsedAttr::CreateImplicit(context));
  sema.MarkFunctionReferenced(kernel.getLocation(), entry);
  return entry;
}

}  // namespace

void bind_launches(Resolver& resolver, Sema& sema, Rules& rules) {
  if (!find_detail(sema.Context, "LaunchAdaptor")) return;
  for (const auto [half, name] : llvm::enumerate(half_names)) {
    LaunchFinder finder(resolver);
    for (const CallSite& site : resolver.sites()) {
      if (half_of(site.mode) != half || (site.target && site.target->hasAttr<CUDAGlobalAttr>())) continue;
      finder.add(site.target);
      if (const CXXRecordDecl* record = site.callable_type->getAsCXXRecordDecl()) finder.add_call_operators(*record);
    }
    for (const FunctionDecl* function : resolver.marked())
      if (inherits_mark(*function, half == 0 ? "ebb::forward" : "ebb::reverse")) finder.add(function);
    for (const FunctionDecl* kernel : finder.find())
      if (kernel->isDefined() && !rules[kernel][half]) rules[kernel][half] = adaptor_for(*kernel, name, resolver, sema);
  }
}

}  // namespace ebb::compiler
