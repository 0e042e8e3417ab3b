#include "linker/attach.hpp"

#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "linker/libraries.hpp"
#include "pipeline/markers.hpp"
#include "pipeline/prune.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Users' constructors start at 101, and may call derivatives.
constexpr int start_priority = 2;

void bind(GlobalObject& object, const Binding& binding, bool is_shared) {
  if (binding.kind != Binding::Kind::name) {
    if (object.isDeclaration()) return;
    if (binding.kind == Binding::Kind::offset && isa<GlobalVariable>(object)) return make_declaration(object);
    object.setLinkage(GlobalValue::InternalLinkage);
    return object.setComdat(nullptr);
  }
  // `prune` knows which of these must keep their bodies.
  if (object.hasAvailableExternallyLinkage()) return;
  const bool is_alias = object.getName() != binding.symbol;
  if (!object.isDeclaration()) make_declaration(object);
  object.setName(binding.symbol);
  if (is_alias) object.setVisibility(GlobalValue::HiddenVisibility);
  // The symbol's file may have been compiled for another kind of binary than this derivative is.
  object.setDSOLocal(!object.hasDefaultVisibility() || (binding.home && !binding.home->is_library && !is_shared));
}

void fill_table(const Root& root, ArrayRef<Generated> derivatives, IRBuilderBase& start) {
  Module& module = *start.GetInsertBlock()->getModule();
  const auto* made = find_if(derivatives, [&](const Generated& any) { return any.thunk == root.import->name; });
  if (root.waiting->has_fallback && made == derivatives.end()) return;
  GlobalVariable& table = table_of(*root.waiting, module);
  table.setVisibility(GlobalValue::HiddenVisibility);
  Constant* parts = made == derivatives.end() ? Constant::getNullValue(table.getValueType()) : parts_of(*made, module);
  if (root.waiting->has_fallback) return static_cast<void>(start.CreateStore(parts, &table));
  table.setInitializer(parts);
  table.setConstant(true);
}

}  // namespace

void attach(Module& module, const Imports& imports, ArrayRef<Root> roots, ArrayRef<Generated> derivatives,
            bool keeps_debug_info, bool is_shared) {
  resolve_markers(module, derivatives, {});
  for (const Import& import : imports.all)
    if (auto* object = dyn_cast_or_null<GlobalObject>(module.getNamedValue(import.name)))
      bind(*object, import.binding, is_shared);
  prune(module, keeps_debug_info);

  Function* start = create_procedure(module, "ebb.start");
  IRBuilder<> builder(start->getEntryBlock().getTerminator());
  connect_libraries(module, imports, builder);
  for (const Root& root : roots) fill_table(root, derivatives, builder);
  appendToGlobalCtors(module, start, start_priority);
  internalise_derivatives(module);
  module.setPICLevel(PICLevel::BigPIC);
  if (!is_shared) module.setPIELevel(PIELevel::Large);
}

}  // namespace ebb::compiler
