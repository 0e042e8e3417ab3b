#include "pipeline/prune.hpp"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "ir/exports.hpp"
#include "prepare/target_features.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The user's module has every definition that cannot be left out. A library has those that are only
/// available for inlining, unless they must be inlined.
bool is_defined_elsewhere(const GlobalObject& object) {
  if (!object.hasAvailableExternallyLinkage())
    return !object.isDiscardableIfUnused() && !object.getName().starts_with("ebb.");
  return !isa<Function>(object) || !cast<Function>(object).hasFnAttribute(Attribute::AlwaysInline);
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

}  // namespace

void make_declaration(GlobalObject& object) {
  if (auto* function = dyn_cast<Function>(&object)) function->deleteBody();
  if (auto* variable = dyn_cast<GlobalVariable>(&object)) variable->setInitializer(nullptr);
  object.setLinkage(GlobalValue::ExternalLinkage);
  object.setComdat(nullptr);
  object.eraseMetadata(LLVMContext::MD_dbg);
}

void prune(Module& module, bool keeps_debug_info) {
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (GlobalIFunc& chosen : make_early_inc_range(module.ifuncs())) {
    Function* declared =
        Function::Create(cast<FunctionType>(chosen.getValueType()), GlobalValue::ExternalLinkage, "", &module);
    declared->takeName(&chosen);
    chosen.replaceAllUsesWith(declared);
    chosen.eraseFromParent();
  }
  for (GlobalVariable& list : make_early_inc_range(module.globals()))
    if (list.hasAppendingLinkage()) list.eraseFromParent();
  for (GlobalObject& object : module.global_objects())
    if (!object.isDeclaration() && is_defined_elsewhere(object)) make_declaration(object);
  module.setModuleInlineAsm("");
  if (!keeps_debug_info) StripDebugInfo(module);
  for (NamedMDNode& node : make_early_inc_range(module.named_metadata()))
    if (node.getName() != "llvm.dbg.cu") module.eraseNamedMetadata(&node);
  if (keeps_debug_info) module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  ModuleAnalysisManager none;
  GlobalDCEPass().run(module, none);
  bridge_features(module);
  for_each(module, isolate_phis);
}

void internalise_derivatives(Module& module) {
  for (Function& function : module)
    if (function.getName().starts_with("ebb.") && !function.isDeclaration())
      function.setLinkage(GlobalValue::InternalLinkage);
  if (GlobalVariable* note = module.getGlobalVariable(export_note_name)) {
    note->setLinkage(GlobalValue::PrivateLinkage);
    appendToUsed(module, note);
  }
}

}  // namespace ebb::compiler
