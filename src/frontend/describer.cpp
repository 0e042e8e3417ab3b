#include "frontend/describer.hpp"

#include <clang/AST/GlobalDecl.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include <clang/AST/Attr.h>
#include "frontend/buffers.hpp"
#include "frontend/casts.hpp"
#include "frontend/clad/rules.hpp"
#include "frontend/indirect_calls.hpp"
#include "frontend/marks.hpp"
#include "frontend/unions.hpp"
#include "ir/compatibility.hpp"
#include "ir/refusal.hpp"
#include "model/symbol.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// A virtual table may hold a thunk that adjusts `this` and then calls the declared function, whose name is `symbol`.
struct Adjustment {
  std::string symbol;
  std::optional<std::int64_t> object_offset = 0;  ///< The offset is unknown if it goes through a virtual base.
};

/// Decodes a thunk's name. In the Itanium ABI that is _ZT, one or two offsets, and the rest of the declared function's
/// name. Any other symbol is returned with no adjustment.
Adjustment adjustment_of(StringRef symbol) {
  StringRef rest = symbol;
  const bool adjusts_result = rest.consume_front("_ZTc");
  if (!adjusts_result && !(rest.consume_front("_ZT") && (rest.starts_with("h") || rest.starts_with("v"))))
    return {symbol.str()};
  Adjustment adjustment;
  std::int64_t offset = 0;
  StringRef digits = rest.split('_').first.drop_front();
  const int sign = digits.consume_front("n") ? 1 : -1;
  adjustment.object_offset =
      rest.starts_with("h") && !digits.getAsInteger(10, offset) ? std::optional(sign * offset) : std::nullopt;
  for (int count = adjusts_result ? 2 : 1; count > 0; --count)
    rest = (rest.starts_with("v") ? rest.split('_').second : rest).split('_').second;
  adjustment.symbol = "_Z" + rest.str();
  return adjustment;
}

const TemplateArgumentList& arguments_of(QualType instance) {
  return cast<ClassTemplateSpecializationDecl>(instance->getAsCXXRecordDecl())->getTemplateArgs();
}

}  // namespace

void Describer::demand_support() {
  for (const Partial& partial : resolver_.partials()) {
    Partials& table = program_.elementals[partial.elemental];
    if (partial.function) table[partial.precision].push_back(function_for(*partial.function));
  }
  const bool is_device = context_.getLangOpts().CUDAIsDevice;
  for (const NamespaceDecl* part :
       cast<NamespaceDecl>(find_detail(context_, is_device ? "device_support" : "support"))->redecls())
    for (const Decl* declaration : part->decls())
      if (const auto* function = dyn_cast<FunctionDecl>(declaration))
        program_.support[function->getName()] = function_for(*function);
}

void Describer::demand_rules() {
  for (const auto& [function, adaptors] : rules_) {
    if (!function->isUsed() || context_.getLangOpts().CUDAIsDevice) continue;
    if (!function->isDefined()) function_for(*function);
    for (const FunctionDecl* adaptor : adaptors)
      if (adaptor) function_for(*adaptor);
  }
}

void Describer::describe() {
  llvm::Module& module = *generator_.GetModule();
  for (llvm::Function& function : module) {
    const Adjustment adjustment = adjustment_of(function.getName());
    const auto* declaration = dyn_cast_or_null<FunctionDecl>(generator_.GetDeclForMangledName(adjustment.symbol));
    // The body of a parallel region is named after the function in which it is written.
    const StringRef owner = function.getName().split(".omp_outlined").first;
    if (const auto* around = dyn_cast_or_null<FunctionDecl>(generator_.GetDeclForMangledName(owner));
        around && owner != function.getName())
      describe_indirect_calls(function, *around, interfaces_, member_pointers_);
    if (!declaration) continue;
    describe_function(function, *declaration);
    if (!function.isDeclaration() && !function.hasFnAttribute(system_attribute)) open_heads(*declaration, layouts_);
    describe_target(function, *declaration, adjustment.object_offset);
    describe_indirect_calls(function, *declaration, interfaces_, member_pointers_);
    describe_buffers(function, *declaration, layouts_, program_);
  }
  for (const llvm::GlobalVariable& global : module.globals())
    if (const auto* variable = dyn_cast_or_null<VarDecl>(declaration_of(global)))
      program_.global_layouts[&global] = layout_of_variable(variable->getType());
  llvm::SmallPtrSet<const llvm::Value*, 8> thunks;
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (auto* call = dyn_cast<llvm::CallBase>(&instruction);
          call && call->getCalledOperand()->getName() == generated_marker &&
          thunks.insert(call->getArgOperand(0)).second)
        context_.getLangOpts().CPlusPlus ? describe_request(*call) : describe_declared_request(*call);
  // MPI is recognised by a type, because a file that was preprocessed first, as under -save-temps, has no macros left.
  program_.passes_messages = !context_.getTranslationUnitDecl()->lookup(&context_.Idents.get("MPI_Comm")).empty();
  program_.is_relocatable = context_.getLangOpts().GPURelocatableDeviceCode;
  pin_mixed_unions(resolver_.unions(), generator_, layouts_);
  layouts_.finish();
}

llvm::Function* Describer::function_for(const FunctionDecl& function) {
  return cast<llvm::Function>(generator_.GetAddrOfGlobal(GlobalDecl(&function), false));
}

const Layout* Describer::layout_of_variable(QualType type) {
  return layouts_.of(type->isReferenceType() ? context_.getPointerType(type.getNonReferenceType()) : type);
}

const Decl* Describer::declaration_of(const llvm::GlobalVariable& global) {
  return global.isConstant() && global.hasInitializer() ? nullptr : generator_.GetDeclForMangledName(global.getName());
}

void Describer::describe_function(llvm::Function& function, const FunctionDecl& declaration) {
  if (context_.getSourceManager().isInSystemHeader(declaration.getFirstDecl()->getLocation()) ||
      declaration.isImplicit())
    function.addFnAttr(system_attribute);
  if (const llvm::DISubprogram* lines = function.getSubprogram();
      lines && !function.hasFnAttribute(system_attribute) && !lines->getFilename().contains("include/ebb/"))
    program_.users_files.insert(path_of(*lines));
  if (!inherits_mark(declaration, "ebb::constant")) return;
  function.addFnAttr(constant_attribute);
  // Pointers and references keep their order among the parameters, whatever the calling convention adds.
  SmallVector<bool> is_const;
  if (const auto* method = dyn_cast<CXXMethodDecl>(&declaration); method && method->isImplicitObjectMemberFunction())
    is_const.push_back(method->isConst());
  for (const ParmVarDecl* parameter : declaration.parameters())
    if (const QualType type = parameter->getType(); type->isPointerType() || type->isReferenceType())
      is_const.push_back(type->getPointeeType().isConstQualified());
  const auto pointers =
      llvm::filter_to_vector(llvm::make_pointer_range(function.args()), [](const llvm::Argument* argument) {
        return argument->getType()->isPointerTy() && !argument->hasStructRetAttr() && !argument->hasByValAttr();
      });
  for (const auto [argument, is_read_only] : llvm::zip(pointers, is_const))
    if (is_read_only && pointers.size() == is_const.size()) argument->addAttr(llvm::Attribute::ReadOnly);
}

void Describer::describe_target(llvm::Function& function, const FunctionDecl& declaration,
                                std::optional<std::int64_t> object_offset) {
  const bool is_marked = inherits_mark(declaration, "ebb::forward") || inherits_mark(declaration, "ebb::reverse");
  const bool is_derivative =
      declaration.getIdentifier() && llvm::is_contained({"entry", "without_state"}, declaration.getName());
  const bool is_target = is_marked || (function.hasAddressTaken() && (is_derivative || !is_ebbs_own(function)));
  const auto adaptors = object_offset == 0 ? rules_.lookup(declaration.getCanonicalDecl()) : Rules::value_type().second;
  const bool is_device = context_.getLangOpts().CUDAIsDevice;
  if ((!is_target && !adaptors[0] && !adaptors[1]) || (is_device && declaration.hasAttr<CUDAGlobalAttr>())) return;
  const Declared declared = Declared::of(declaration);
  auto interface = interfaces_.describe(declared, function.getFunctionType());
  if (!interface) {
    if (is_marked && !function.isDeclaration())
      context_.getDiagnostics().Report(
          declaration.getLocation(),
          context_.getDiagnostics().getCustomDiagID(
              DiagnosticsEngine::Error,
              "cannot export the derivatives of a function with this kind of parameter list; "
              "give it fewer than 60 parameters, of complete types and with no '...'"));
    return;
  }
  interface->families.push_back(pointer_family(declared, *function.getFunctionType()));
  interface->object_offset = object_offset;
  interface->is_marked_twice = inherits_mark(declaration, "ebb::twice");
  for (auto [rule, adaptor] : llvm::zip_equal(interface->rules, adaptors))
    if (adaptor && declaration.isUsed())
      rule = is_device ? &function : function_for(*adaptor);  // A device refuses rules, so it needs no adaptor.
  function.addFnAttr(interfaces_.add(std::move(*interface)));
  if (const ArgumentSet late = late_reads_of(declaration))
    function.addFnAttr(late_reads_attribute, std::to_string(late));
  if (is_target) program_.targets.push_back(&function);
}

void Describer::describe_request(const llvm::CallBase& marker) {
  const auto constant = [&](unsigned index) {
    return cast<llvm::ConstantInt>(marker.getArgOperand(index))->getZExtValue();
  };
  Request request{cast<llvm::Function>(marker.getArgOperand(0)), static_cast<Mode>(constant(1)), constant(2)};
  const auto& thunk = cast<CXXMethodDecl>(*generator_.GetDeclForMangledName(request.thunk->getName()));
  const TemplateArgumentList& key = cast<ClassTemplateSpecializationDecl>(thunk.getParent())->getTemplateArgs();
  request.runs_on = static_cast<RunsOn>(constant(4));
  request.carried = static_cast<Carried>(constant(5));
  request.width = constant(6);
  QualType own_site = key[0].getAsType();
  QualType callable_type = key[2].getAsType();
  bool has_written_mode = request.carried == Carried::number;
  for (; own_site->getAsCXXRecordDecl()->getName() != "Site"; own_site = arguments_of(own_site)[0].getAsType()) {
    if (own_site->getAsCXXRecordDecl()->getName() != "Around") continue;
    callable_type = arguments_of(own_site)[1].getAsType();
    has_written_mode = false;
  }
  const auto* site = llvm::find_if(resolver_.sites(), [&](const CallSite& candidate) {
    return (candidate.mode == request.mode || !has_written_mode) && candidate.site == own_site &&
           (request.is_kernel() || candidate.callable_type == callable_type);
  });
  CallSite written{.location = thunk.getPointOfInstantiation(), .callable = {"function", {}}};
  if (site != resolver_.sites().end()) {
    written = *site;
  } else if (request.is_kernel()) {  // The request comes from a launch in a differentiated host function.
    const auto* kernel = cast<FunctionDecl>(arguments_of(own_site)[0].getAsDecl());
    written = {.location = kernel->getLocation(), .callable = describe_callable(kernel->getType(), kernel, nullptr)};
    request.is_required = false;
  }
  const PresumedLoc place = context_.getSourceManager().getPresumedLoc(written.location);
  // A stand-in for a root finder may never be reached, so its request is optional. If it is reached, the enclosing
  // derivative makes the same demands of the residual.
  request.is_required &= !StringRef(place.getFilename()).ends_with("ebb/detail/maths/scalar_root.hpp");
  request.function_name = written.callable.name;
  request.place = {place.getFilename(), place.getLine(), place.getColumn()};
  request.callable = layouts_.of(thunk.getParamDecl(0)->getType()->getPointeeType());
  if (const CXXRecordDecl* callable = key[2].getAsType()->getAsCXXRecordDecl())
    for (const StringRef tag : {masks_traps_tag, ignores_value_tag})
      if (!callable->lookup(&context_.Idents.get(tag)).empty()) request.thunk->addFnAttr(tag);
  const ArrayRef<TemplateArgument> declared = key[4].pack_elements();
  for (const auto [index, parameter] : llvm::enumerate(thunk.parameters().drop_front())) {
    const bool is_result = index == declared.size();
    const bool has_name = index < written.callable.parameters.size() && !written.callable.parameters[index].empty();
    request.arguments.push_back({has_name ? written.callable.parameters[index] : std::to_string(index),
                                 layouts_.of(parameter->getType()->getPointeeType()), 0,
                                 parameter->getType()->getPointeeType()->isPointerType(),
                                 !is_result && is_read_only(declared[index].getAsType(), context_), is_result});
  }
  program_.requests.push_back(std::move(request));
}

void Describer::describe_declared_request(const llvm::CallBase& marker) {
  Request request{cast<llvm::Function>(marker.getArgOperand(0)),
                  static_cast<Mode>(cast<llvm::ConstantInt>(marker.getArgOperand(1))->getZExtValue()),
                  detail::all_arguments};
  // Every file that includes the declaration has the same thunk.
  if (!request.thunk->hasLocalLinkage()) request.thunk->setLinkage(llvm::GlobalValue::WeakODRLinkage);
  const auto& thunk = cast<FunctionDecl>(*generator_.GetDeclForMangledName(request.thunk->getName()));
  const FunctionDecl& target = *function_in(*thunk.getAttr<AnnotateAttr>());
  const PresumedLoc place = context_.getSourceManager().getPresumedLoc(thunk.getLocation());
  request.function_name = target.getName();
  request.place = {place.getFilename(), place.getLine(), 1};
  request.callable = layouts_.passive();
  const std::vector<std::string> names = parameter_names(target);
  for (const auto [index, parameter] : llvm::enumerate(thunk.parameters().drop_front())) {
    const bool is_result = index == names.size();
    const QualType type = parameter->getType()->getPointeeType();
    request.arguments.push_back({is_result || names[index].empty() ? std::to_string(index) : names[index],
                                 layouts_.of(type), 0, type->isPointerType(),
                                 !is_result && is_read_only(type, context_), is_result});
  }
  program_.requests.push_back(std::move(request));
}

}  // namespace ebb::compiler
