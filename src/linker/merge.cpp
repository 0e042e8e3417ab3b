#include "linker/merge.hpp"

#include <llvm/Linker/IRMover.h>

#include "linker/descriptions.hpp"
#include "linker/errors.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Gives each import a name that no other has. A name stays where it can, because models and messages go by it.
void name_uniquely(Imports& imports) {
  StringSet<> taken;
  for (const Import& import : imports.all)
    if (import.is_global) taken.insert(import.name);
  for (const auto [index, import] : enumerate(imports.all))
    if (!import.is_global && (import.name.empty() || !taken.insert(import.name).second))
      import.name += ".ebb" + std::to_string(index);
}

using Declaration = std::tuple<std::string, FunctionType*, AttributeList>;

/// LLVM moves only the declarations that a body names. The stages need the other imports too, and the models look at
/// all that the request's file declares, since the derivative's caller may for instance read errno.
std::vector<Declaration> declarations_in(const Imports& imports) {
  std::vector<Declaration> declared;
  for (const Import& import : imports.all)
    if (const auto* function = dyn_cast<Function>(import.mentions.front().value))
      declared.emplace_back(import.name, function->getFunctionType(), function->getAttributes());
  for (const Function& function : *imports.units.front().program.module)
    if (function.isDeclaration() && !function.isIntrinsic())
      declared.emplace_back(function.getName(), function.getFunctionType(), AttributeList());
  return declared;
}

/// Returns the definitions that the merged module takes from a file.
std::vector<GlobalValue*> select_definitions(Unit& unit) {
  std::vector<GlobalValue*> copied;
  for (GlobalValue& value : unit.program.module->global_values()) {
    const Import* import = unit.imports.lookup(&value);
    if (!import) continue;
    value.setName(import->name);
    if (import->definition.value != &value) continue;
    copied.push_back(&value);
    // The catalogue has seen that a weak definition won.
    if (value.isInterposable() && !value.hasCommonLinkage()) value.setLinkage(GlobalValue::ExternalLinkage);
    // A shared variable stays a definition, because the analyses take one that is only declared for a library's.
    if (!import->is_copied) cast<GlobalVariable>(value).setInitializer(Constant::getNullValue(value.getValueType()));
  }
  return copied;
}

/// C may call a function that was declared without its parameters. Such a call has a variadic type.
void give_prototypes(Function& function) {
  for (User* user : function.users())
    if (auto *call = dyn_cast<CallBase>(user);
        call && call->getCalledOperand() == &function && call->getFunctionType()->isVarArg() &&
        call->getType() == function.getReturnType() && !function.isVarArg() &&
        equal(call->args(), function.args(),
              [](const Use& a, const Argument& b) { return a->getType() == b.getType(); }))
      call->mutateFunctionType(function.getFunctionType());
}

/// Each instruction has its own fast-math flags. These attributes would extend a file's to the code inlined into it.
void drop_maths_attributes(Function& function) {
  for (const Attribute attribute : function.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute() && attribute.getKindAsString().ends_with("-fp-math"))
      function.removeFnAttr(attribute.getKindAsString());
}

}  // namespace

void merge(Imports& imports, const Unit& support, ArrayRef<const Import*> exports, Program& program) {
  const Module& first = *imports.units.front().program.module;
  program.module = std::make_unique<Module>("ebb", first.getContext());
  Module& module = *program.module;
  module.setTargetTriple(first.getTargetTriple());
  module.setDataLayout(first.getDataLayout());
  name_uniquely(imports);
  const std::vector<Declaration> declared = declarations_in(imports);
  Descriptions descriptions(imports, program);
  descriptions.take_support(support);
  IRMover mover(module);
  for (Unit& unit : imports.units) {
    Module& source = *unit.program.module;
    source.setModuleInlineAsm("");
    for (NamedMDNode& node : make_early_inc_range(source.named_metadata()))
      if (node.getName() != "llvm.dbg.cu" && &unit != &imports.units.front()) source.eraseNamedMetadata(&node);
    const std::vector<GlobalValue*> copied = select_definitions(unit);
    if (llvm::Error error = mover.move(std::move(unit.program.module), copied, [](GlobalValue&, const auto&) {}, false))
      fail("cannot merge '" + unit.source.file->name + "': " + toString(std::move(error)));
  }
  for (const auto& [name, type, attributes] : declared) module.getOrInsertFunction(name, type, attributes);
  for (Function& function : module) {
    give_prototypes(function);
    drop_maths_attributes(function);
  }
  StringSet<> exported;
  for (const Import* import : exports) exported.insert(import->name);
  descriptions.finish(exported);
}

}  // namespace ebb::compiler
