#include "pipeline/link.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "core/library.hpp"
#include "pipeline/device_link.hpp"
#include "pipeline/exports.hpp"
#include "tune/inlining.hpp"
#include "tune/passes.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Clang lists each symbol's declaration here when it is asked to.
constexpr StringLiteral declaration_table = "clang.global.decl.ptrs";

void make_declaration(GlobalObject& object) {
  if (auto* function = dyn_cast<Function>(&object)) function->deleteBody();
  if (auto* variable = dyn_cast<GlobalVariable>(&object)) variable->setInitializer(nullptr);
  object.setLinkage(GlobalValue::ExternalLinkage);
  object.setComdat(nullptr);
  object.eraseMetadata(LLVMContext::MD_dbg);
}

/// The user's module has every definition that cannot be left out. A library has those that are only
/// available for inlining, unless they must be inlined.
bool is_defined_elsewhere(const GlobalObject& object) {
  if (!object.hasAvailableExternallyLinkage())
    return !object.isDiscardableIfUnused() && !object.getName().starts_with("ebb.");
  return !isa<Function>(object) || !cast<Function>(object).hasFnAttribute(Attribute::AlwaysInline);
}

void erase_named_metadata(Module& module, function_ref<bool(StringRef)> is_erased) {
  for (NamedMDNode& node : make_early_inc_range(module.named_metadata()))
    if (is_erased(node.getName())) module.eraseNamedMetadata(&node);
}

/// At -O0, LLVM's FastISel::tryToFoldLoad follows a load's users round a phi of the same block, and so moves
/// the load past a store. Clang's own code has no such phi at that level.
void isolate_phis(Function& function) {
  for (BasicBlock* block : to_vector(make_pointer_range(function))) {
    const auto is_own = [&](const Value* value) {
      return isa<Instruction>(value) && cast<Instruction>(value)->getParent() == block;
    };
    if (any_of(block->phis(), [&](const PHINode& phi) { return any_of(phi.operand_values(), is_own); }))
      block->splitBasicBlock(block->getFirstInsertionPt());
  }
}

Constant* value_of(Part part, const Generated& generated, Module& module) {
  IRBuilder<> builder(module.getContext());
  const auto function = [&](StringRef name) -> Constant* {
    return name.empty() ? static_cast<Constant*>(ConstantPointerNull::get(builder.getPtrTy()))
                        : module.getFunction(name);
  };
  switch (part) {
    case Part::entry:
      return function(generated.entry);
    case Part::propagate:
      return function(generated.propagate);
    case Part::measure:
      return function(generated.measure);
    case Part::written:
    case Part::paired:
      return ConstantExpr::getIntToPtr(builder.getInt64(part == Part::written ? generated.written : generated.paired),
                                       builder.getPtrTy());
    case Part::lanes:
      return ConstantExpr::getIntToPtr(builder.getInt64(generated.lanes), builder.getPtrTy());
    case Part::place:
      return builder.CreateGlobalString(generated.place, "ebb.place", 0, &module);
    default: {
      const StringRef bytes(reinterpret_cast<const char*>(&generated.needs), sizeof generated.needs);
      GlobalVariable* needs = builder.CreateGlobalString(bytes, "ebb.needs", 0, &module);
      needs->setAlignment(Align::Of<detail::KernelNeeds>());
      return needs;
    }
  }
}

/// Replaces each call of ebb_generated with what it asks for.
void resolve_markers(Module& module, function_ref<const Generated*(StringRef)> generated_for) {
  Function* marker = module.getFunction(generated_marker);
  if (!marker) return;
  for (User* user : to_vector(marker->users())) {
    auto* call = cast<CallInst>(user);
    const Generated* generated = generated_for(call->getArgOperand(0)->stripPointerCasts()->getName());
    if (!generated) continue;
    inherit_launch_bounds(*call, *generated);
    call->replaceAllUsesWith(
        value_of(static_cast<Part>(cast<ConstantInt>(call->getArgOperand(3))->getZExtValue()), *generated, module));
    call->eraseFromParent();
  }
}

void report_unresolved(Module& module) {
  for (const StringRef name : {generated_marker, StringLiteral("ebb_unresolved")})
    if (const Function* marker = module.getFunction(name); marker && !marker->use_empty())
      module.getContext().emitError(
          "Ebb cannot resolve a request that is not a direct call: write ebb::gradient(f), and do not take its "
          "address");
}

class Binder {
 public:
  Binder(Module& module, const Parcel& parcel) : module_(module), parcel_(parcel) {
    for (const auto& entry : identities_of(module)) by_identity_[entry.second] = module.getNamedValue(entry.first());
  }

  /// The user's symbol for one of the private module's.
  [[nodiscard]] GlobalValue* counterpart(StringRef name) const {
    if (GlobalValue* same = by_identity_.lookup(parcel_.identities.lookup(name))) return same;
    GlobalValue* named = module_.getNamedValue(name);
    const bool is_stable =
        (name.starts_with("_Z") && !name.contains('$')) || name == "__tls_guard" || parcel_.identities.contains(name);
    return named && (!named->hasLocalLinkage() || (is_stable && !name.contains('$'))) ? named : nullptr;
  }

  void link(std::unique_ptr<Module> derivatives) {
    SmallVector<std::pair<GlobalObject*, GlobalValue*>> bound;
    for (GlobalObject& object : derivatives->global_objects()) {
      GlobalValue* users = counterpart(object.getName());
      if (users && !users->isDeclarationForLinker() && users->hasLocalLinkage() == object.hasLocalLinkage())
        bound.emplace_back(&object, users);
    }
    SmallVector<std::pair<GlobalValue*, GlobalValue::LinkageTypes>> exposed;
    for (const auto& [object, users] : bound) {
      make_declaration(*object);
      object->setName("");
      if (!users->hasLocalLinkage()) continue;
      exposed.emplace_back(users, users->getLinkage());
      users->setLinkage(GlobalValue::ExternalLinkage);
    }
    for (const auto& [object, users] : bound) {
      if (GlobalValue* clash = derivatives->getNamedValue(users->getName()))
        clash->setName(clash->getName() + ".private");
      object->setName(users->getName());
    }
    for (Function& function : *derivatives)
      for (const Attribute::AttrKind sanitizer : parcel_.sanitizers)
        if (!function.isDeclaration()) function.addFnAttr(sanitizer);
    Linker::linkModules(module_, std::move(derivatives));
    for (const auto& [symbol, linkage] : exposed) symbol->setLinkage(linkage);
  }

 private:
  Module& module_;
  const Parcel& parcel_;
  StringMap<GlobalValue*> by_identity_;
};

void link_derivatives(Module& module, const Parcel& parcel) {
  if (parcel.bitcode.empty()) return report_unresolved(module);
  Binder binder(module, parcel);
  StringMap<const Generated*> by_thunk;
  for (const Generated& generated : parcel.derivatives)
    if (const GlobalValue* thunk = binder.counterpart(generated.thunk)) by_thunk[thunk->getName()] = &generated;
  erase_named_metadata(module, [](StringRef name) { return name == declaration_table; });
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (isa<AllocaInst>(instruction)) instruction.setMetadata("clang.decl.ptr", nullptr);

  auto derivatives = parseBitcodeFile(MemoryBufferRef(StringRef(parcel.bitcode.data(), parcel.bitcode.size()), "ebb"),
                                      module.getContext());
  if (!derivatives)
    return module.getContext().emitError("Ebb cannot read its own derivatives: " + toString(derivatives.takeError()));
  binder.link(std::move(*derivatives));
  resolve_markers(module, [&](StringRef thunk) { return by_thunk.lookup(thunk); });
  for (const Generated& generated : parcel.derivatives)
    if (Function* entry = module.getFunction(generated.entry); entry && generated.propagate.empty())
      inline_if_small(*entry);
  for (Function& function : module)
    if (function.getName().starts_with("ebb.") && !function.isDeclaration())
      function.setLinkage(GlobalValue::InternalLinkage);
  if (parcel.is_for_device) finish_device_link(module, parcel.device_libraries);
  if (GlobalVariable* note = module.getGlobalVariable(export_note_name)) {
    note->setLinkage(GlobalValue::PrivateLinkage);
    appendToUsed(module, note);
  }
  report_unresolved(module);
}

struct LinkPass : PassInfoMixin<LinkPass> {
  std::shared_ptr<const Parcel> parcel;

  PreservedAnalyses run(Module& module, ModuleAnalysisManager&) const {
    link_derivatives(module, *parcel);
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming): LLVM's name
};

}  // namespace

StringMap<std::string> identities_of(const Module& module) {
  StringMap<std::string> identities;
  const NamedMDNode* table = module.getNamedMetadata(declaration_table);
  for (unsigned index = 0; table && index < table->getNumOperands(); ++index) {
    const MDNode* row = table->getOperand(index);
    const auto* symbol = mdconst::dyn_extract_or_null<GlobalValue>(row->getOperand(0));
    if (!symbol || !symbol->hasLocalLinkage()) continue;
    // The name without its counters tells apart the symbols of one declaration, such as a class's destructors.
    std::string name;
    for (const char letter : symbol->getName())
      if (!isDigit(letter) || name.empty() || name.back() == 'C' || name.back() == 'D') name += letter;
    const std::string declaration = std::to_string(mdconst::extract<ConstantInt>(row->getOperand(1))->getZExtValue());
    identities[symbol->getName()] = declaration + name;
    if (const std::string guard = "_ZGV" + symbol->getName().substr(2).str(); module.getNamedValue(guard))
      identities[guard] = declaration + " guard";
  }
  return identities;
}

void pack(Module& private_module, bool keeps_debug_info, Parcel& parcel) {
  resolve_markers(private_module, [&](StringRef thunk) {
    const auto found =
        find_if(parcel.derivatives, [&](const Generated& generated) { return generated.thunk == thunk; });
    return found == parcel.derivatives.end() ? nullptr : &*found;
  });
  for (GlobalAlias& alias : make_early_inc_range(private_module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (GlobalVariable& list : make_early_inc_range(private_module.globals()))
    if (list.hasAppendingLinkage()) list.eraseFromParent();
  for (GlobalObject& object : private_module.global_objects())
    if (!object.isDeclaration() && is_defined_elsewhere(object)) make_declaration(object);
  private_module.setModuleInlineAsm("");
  if (!keeps_debug_info) StripDebugInfo(private_module);
  erase_named_metadata(private_module, [](StringRef name) { return name != "llvm.dbg.cu"; });
  if (keeps_debug_info) private_module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  ModuleAnalysisManager none;
  GlobalDCEPass().run(private_module, none);
  for_each(private_module, isolate_phis);
  raw_svector_ostream stream(parcel.bitcode);
  WriteBitcodeToFile(private_module, stream);
}

void link_first(PassBuilder& builder, const std::shared_ptr<const Parcel>& parcel) {
  builder.registerPipelineStartEPCallback([parcel, &builder](ModulePassManager& passes, OptimizationLevel) {
    passes.addPass(LinkPass{{}, parcel});
    if (parcel->is_for_device) cantFail(builder.parsePassPipeline(passes, device_pipeline));
  });
  add_tuning(builder, [parcel] { return !parcel->bitcode.empty() && !parcel->is_for_device; });
}

}  // namespace ebb::compiler
