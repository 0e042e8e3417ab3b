#include "pipeline/link.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>

#include "extensions/cuda/link.hpp"
#include "model/library.hpp"
#include "pipeline/markers.hpp"
#include "pipeline/prune.hpp"
#include "tune/inlining.hpp"
#include "tune/passes.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Clang lists each symbol's declaration here when it is asked to.
constexpr StringLiteral declaration_table = "clang.global.decl.ptrs";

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
    for (const auto& entry : take_identities(module)) by_identity_[entry.second] = module.getNamedValue(entry.first());
  }

  /// The user's symbol for one of the private module's.
  [[nodiscard]] GlobalValue* counterpart(StringRef name) const {
    if (GlobalValue* same = by_identity_.lookup(parcel_.identities.lookup(name))) return same;
    GlobalValue* named = module_.getNamedValue(name);
    const bool is_stable = (name.starts_with("_Z") && !name.contains('$')) || name == "__tls_guard" ||
                           name.starts_with(".compoundliteral") || parcel_.identities.contains(name);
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

/// The link step overwrites the table as the program starts, if it has made a better derivative.
void define_fallback(GlobalVariable& table, Constant* parts) {
  table.setInitializer(parts);
  table.setLinkage(GlobalValue::WeakAnyLinkage);
  table.setVisibility(GlobalValue::HiddenVisibility);
}

void link_derivatives(Module& module, const Parcel& parcel) {
  Binder binder(module, parcel);
  const auto counterpart = [&](StringRef name) { return binder.counterpart(name); };
  StringMap<std::string> thunks;
  const auto add_thunk = [&](StringRef name) {
    if (const GlobalValue* thunk = counterpart(name)) thunks[name] = thunk->getName();
  };
  for (const Generated& generated : parcel.derivatives) add_thunk(generated.thunk);
  for (const Waiting& waiting : parcel.waiting()) add_thunk(waiting.symbol);
  if (parcel.store) parcel.store->write(module, counterpart);

  if (!parcel.bitcode.empty()) {
    auto derivatives = parseBitcodeFile(MemoryBufferRef(StringRef(parcel.bitcode.data(), parcel.bitcode.size()), "ebb"),
                                        module.getContext());
    if (!derivatives)
      return module.getContext().emitError("Ebb cannot read its own derivatives: " + toString(derivatives.takeError()));
    binder.link(std::move(*derivatives));
  }
  resolve_markers(module, parcel.derivatives, parcel.waiting(),
                  [&](StringRef thunk) { return StringRef(thunks[thunk]); });
  for (const Generated& generated : parcel.derivatives) {
    const auto* waiting = find_if(parcel.waiting(), [&](const Waiting& any) { return any.symbol == generated.thunk; });
    if (waiting != parcel.waiting().end()) {
      define_fallback(table_of(*waiting, module), parts_of(generated, module));
    } else if (Function* entry = module.getFunction(generated.entry); entry && generated.propagate.empty()) {
      inline_if_small(*entry);
    }
  }
  internalise_derivatives(module);
  if (parcel.is_for_device) finish_device_link(module, parcel.device_libraries);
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

StringMap<std::string> take_identities(Module& module) {
  StringMap<std::string> identities;
  NamedMDNode* table = module.getNamedMetadata(declaration_table);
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
  if (!table) return identities;
  module.eraseNamedMetadata(table);
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (isa<AllocaInst>(instruction)) instruction.setMetadata("clang.decl.ptr", nullptr);
  return identities;
}

void pack(Module& private_module, bool keeps_debug_info, Parcel& parcel) {
  resolve_markers(private_module, parcel.derivatives, parcel.waiting());
  prune(private_module, keeps_debug_info);
  raw_svector_ostream stream(parcel.bitcode);
  WriteBitcodeToFile(private_module, stream);
}

void link_before_writing(PassBuilder& builder, const std::shared_ptr<const Parcel>& parcel) {
  builder.getPassInstrumentationCallbacks()->registerBeforeNonSkippedPassCallback(
      [parcel, is_linked = false](StringRef, Any unit) mutable {
        const Module* const* module = any_cast<const Module*>(&unit);
        if (!module || std::exchange(is_linked, true)) return;
        link_derivatives(const_cast<Module&>(**module), *parcel);
      });
}

void link_first(PassBuilder& builder, const std::shared_ptr<const Parcel>& parcel) {
  builder.registerPipelineStartEPCallback([parcel, &builder](ModulePassManager& passes, OptimizationLevel) {
    passes.addPass(LinkPass{{}, parcel});
    if (parcel->is_for_device) cantFail(builder.parsePassPipeline(passes, device_pipeline));
  });
  add_tuning(builder, [parcel] { return !parcel->bitcode.empty() && !parcel->is_for_device; });
}

}  // namespace ebb::compiler
