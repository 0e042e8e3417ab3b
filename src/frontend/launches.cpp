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
  LaunchFinder(const Resolver& resolver, const StandIns& stand_ins) : resolver_(resolver), stand_ins_(stand_ins) {
    ShouldVisitImplicitCode = true;
  }

  /// Starts from the requests and the marked functions that need one half of a rule.
  void add_roots(std::size_t half) {
    for (const CallSite& site : resolver_.sites()) {
      if (half_of(site.mode) != half || (site.target && site.target->hasAttr<CUDAGlobalAttr>())) continue;
      add(site.target);
      if (const CXXRecordDecl* record = site.callable_type->getAsCXXRecordDecl()) add_call_operators(*record);
    }
    for (const FunctionDecl* function : resolver_.marked())
      if (inherits_mark(*function, half == 0 ? "ebb::forward" : "ebb::reverse")) add(function);
  }

  void find() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the loop.
    for (std::size_t next = 0; next < functions_.size(); ++next) TraverseDecl(functions_[next]);
  }

  [[nodiscard]] ArrayRef<const FunctionDecl*> kernels() const { return kernels_.getArrayRef(); }
  [[nodiscard]] bool has_met(const FunctionDecl& function) const { return met_.contains(&function); }

  bool VisitDeclRefExpr(const DeclRefExpr* reference) override { return visit(reference->getDecl()); }
  bool VisitMemberExpr(const MemberExpr* member) override { return visit(member->getMemberDecl()); }
  bool VisitCXXConstructExpr(const CXXConstructExpr* construction) override {
    return visit(construction->getConstructor());
  }

 private:
  void add(const FunctionDecl* function) {
    if (!function || !met_.insert(function->getCanonicalDecl()).second) return;
    if (const FunctionDecl* stand_in = stand_ins_.lookup(function->getCanonicalDecl()).call) {
      add(stand_in);
    } else if (function->hasAttr<CUDAGlobalAttr>()) {
      kernels_.insert(function->getCanonicalDecl());
    } else if (const FunctionDecl* definition = function->getDefinition()) {
      functions_.insert(definition);
    }
    const auto* method = dyn_cast<CXXMethodDecl>(function);
    if (method && method->isVirtual())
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

  /// Kokkos's own kernels get no derivative, since stand-ins replace them, and neither do the kernels of derivatives.
  bool visit(const ValueDecl* declaration) {
    const auto* function = dyn_cast<FunctionDecl>(declaration);
    const std::string name =
        function && function->hasAttr<CUDAGlobalAttr>() ? function->getQualifiedNameAsString() : "";
    if (function && !function->isTemplated() && !name.starts_with("Kokkos::") &&
        !name.starts_with("ebb::detail::cuda::"))
      add(function);
    return true;
  }

  const Resolver& resolver_;
  const StandIns& stand_ins_;
  llvm::SetVector<const FunctionDecl*> functions_;
  llvm::SetVector<const FunctionDecl*> kernels_;
  llvm::DenseSet<const FunctionDecl*> met_;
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

/// Binds the launching stand-ins. It repeats, because the body of one may call a function that has another.
StandIns bind_launching_stand_ins(Resolver& resolver, Sema& sema) {
  StandIns bound;
  while (true) {
    LaunchFinder finder(resolver, bound);
    for (const std::size_t half : llvm::seq(std::size(half_names))) finder.add_roots(half);
    finder.find();
    const auto is_met = [&](const FunctionDecl& function) { return finder.has_met(function); };
    if (!bind_stand_ins("launching_stand_ins", is_met, resolver, sema, bound)) return bound;
    // A launch without active numbers runs the plain kernel, which only the user's own module can register.
    for (const auto& [function, stand_in] : bound)
      if (!stand_in.call->hasAttr<UsedAttr>())
        const_cast<FunctionDecl*>(stand_in.call)->addAttr(UsedAttr::CreateImplicit(sema.Context));
    sema.PerformPendingInstantiations();
  }
}

}  // namespace

void bind_launches(Resolver& resolver, Sema& sema, Rules& rules, StandIns& stand_ins) {
  if (!find_detail(sema.Context, "LaunchAdaptor")) return;
  const StandIns launching = bind_launching_stand_ins(resolver, sema);
  if (!sema.getLangOpts().CUDAIsDevice)
    for (const auto& entry : launching) stand_ins.insert(entry);
  for (const auto [half, name] : llvm::enumerate(half_names)) {
    LaunchFinder finder(resolver, launching);
    finder.add_roots(half);
    finder.find();
    for (const FunctionDecl* kernel : finder.kernels())
      if (kernel->isDefined() && !rules[kernel][half]) rules[kernel][half] = adaptor_for(*kernel, name, resolver, sema);
  }
}

}  // namespace ebb::compiler
