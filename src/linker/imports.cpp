#include "linker/imports.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "ir/call_graph.hpp"
#include "ir/program_file.hpp"
#include "ir/refusal.hpp"
#include "linker/errors.hpp"
#include "model/symbol.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A library of messages calls a user's reduction through a pointer of this type.
constexpr StringLiteral reduction_family = "void (ptr, ptr, ptr, ptr)";

/// Whether all definitions of the symbol are the same, so that any one will do.
bool is_repeated(const GlobalValue& value) {
  return value.hasLinkOnceODRLinkage() || value.hasWeakODRLinkage() || value.hasAvailableExternallyLinkage();
}

/// The plain program runs the template's body where that is inlined, and the specialisation's elsewhere. So no
/// derivative is right for it.
[[noreturn]] void refuse_specialised(const Function& function, const StoredFile& user, const StoredFile& specialiser) {
  const DISubprogram* lines = function.getSubprogram();
  fail((lines ? path_of(*lines) + ":" + std::to_string(lines->getLine()) : user.name) + ": a derivative needs '" +
           demangle(function.getName()) + "', which has this body in '" + user.name + "' and another in '" +
           specialiser.name + "'",
       "declare the specialisation in the template's header, so that every file calls the same function");
}

}  // namespace

Unit& Imports::open(Source source) {
  if (Unit* known = opened_.lookup(source.file)) return *known;
  Unit& unit = *(opened_[source.file] = &units.emplace_back());
  unit.source = source;
  unit.bitcode = value_or_fail(source.file->bitcode());
  auto program = open_program({unit.bitcode, source.file->name}, context_);
  if (!program)
    fail(
        "Ebb cannot read the bodies that were stored for '" + source.file->name + "': " + toString(program.takeError()),
        "compile that file again with this Ebb");
  unit.program = std::move(*program);
  unit.exposed.insert(source.file->exposed.begin(), source.file->exposed.end());
  unit.targets.insert(unit.program.targets.begin(), unit.program.targets.end());
  if (unit.program.passes_messages) add_family(reduction_family.str());
  return unit;
}

Import& Imports::add(Unit& unit, GlobalValue& value) {
  Import& import = mention(unit, value);
  for (; !pending_.empty(); pending_.pop_front()) follow(pending_.front());
  return import;
}

Import& Imports::mention(Unit& unit, GlobalValue& value) {
  if (Import* known = unit.imports.lookup(&value)) return *known;
  Import* local = nullptr;
  const Binary* scope = nullptr;
  if (const Binary& home = *unit.source.home; home.is_library && !is_repeated(value) && !value.hasLocalLinkage())
    if (!home.exported.contains(value.getName()) && catalogue_.definer(value.getName(), home).home == &home)
      scope = &home;
  Import*& import = value.hasLocalLinkage() ? local : by_name_[scope][value.getName()];
  if (!import) import = &all.emplace_back(Import{value.getName().str(), !scope && !value.hasLocalLinkage()});
  import->mentions.push_back({&unit, &value});
  pending_.push_back({&unit, &value});
  return *(unit.imports[&value] = import);
}

void Imports::mention(Source source, StringRef symbol) {
  Unit& unit = open(source);
  mention(unit, *unit.program.module->getNamedValue(symbol));
}

void Imports::follow(Mention next) {
  Unit& unit = *next.unit;
  GlobalValue& value = *next.value;
  Import& import = *unit.imports.at(&value);
  const bool is_first = import.mentions.front().value == &value;
  if (!import.definition.value &&
      (value.hasLocalLinkage() || (is_repeated(value) && !catalogue_.is_redirected(import.name))) &&
      !value.hasAvailableExternallyLinkage())
    define(import, next);
  if (!value.hasLocalLinkage()) {
    const Source definer = catalogue_.definer(import.name, *unit.source.home);
    if (is_first && !import.definition.value && !definer.file)
      import.binding = binding_of(value, definer, false, catalogue_);
    if (!import.definition.value && definer.file) mention(definer, import.name);
    if (!import.definition.value && !value.isDeclaration() &&
        (definer.file == unit.source.file || (!definer.file && value.hasAvailableExternallyLinkage())))
      define(import, next);
    import.is_contested |= isa<Function>(value) && !value.isDeclaration() && value.hasExternalLinkage() &&
                           !is_ebbs_own(value) && unit.source.home->is_library &&
                           (!definer.file || definer.file->id != unit.source.file->id);
    if (is_first)
      for (const Source describer : catalogue_.describers(import.name)) mention(describer, import.name);
  }
  if (const auto* function = dyn_cast<Function>(&value)) follow_descriptions(import, unit, *function);
}

void Imports::follow_descriptions(Import& import, Unit& unit, const Function& function) {
  if (const Interface* interface = unit.program.interface_of(function))
    for (Function* rule : interface->rules)
      if (rule) mention(unit, *rule);
  if (const Attribute stand_in = function.getFnAttribute(stand_in_attribute);
      stand_in.isValid() && !import.with_stand_in.value) {
    import.with_stand_in = {&unit, const_cast<Function*>(&function)};
    mention(unit.source, stand_in.getValueAsString());
  }
}

void Imports::define(Import& import, Mention definition) {
  const auto [unit, value] = definition;
  import.definition = definition;
  import.binding = binding_of(*value, unit->source, unit->exposed.contains(import.name), catalogue_);
  // The first value of a variable that the program shares says nothing about its present value.
  const auto* variable = dyn_cast<GlobalVariable>(value);
  import.is_copied = !variable || variable->isConstant() || import.binding.kind == Binding::Kind::copy;
  import.is_interposable = isa<Function>(value) && !is_repeated(*value) && unit->source.home->is_library &&
                           import.binding.kind == Binding::Kind::name;
  if (import.is_copied) scan(*unit, *value);
  if (const StoredFile* specialiser = catalogue_.specialiser(import.name, *unit->source.home);
      specialiser && isa<Function>(value) && value->hasLinkOnceODRLinkage())
    refuse_specialised(cast<Function>(*value), *unit->source.file, *specialiser);
}

void Imports::scan(Unit& unit, GlobalValue& value) {
  SetVector<Constant*> named;
  if (auto* function = dyn_cast<Function>(&value)) {
    if (llvm::Error error = function->materialize()) fail(toString(std::move(error)));
    for (Instruction& instruction : instructions(function)) {
      add_named(instruction, named);
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (!call || !call->isIndirectCall()) continue;
      if (const Interface* called = unit.program.interface_at(call->getFnAttr(interface_attribute)))
        for (const std::string& family : called->families) add_family(family);
    }
  }
  add_named(value, named);
  for (std::size_t next = 0; next < named.size(); ++next) {
    auto* symbol = dyn_cast<GlobalValue>(named[next]);
    symbol ? static_cast<void>(mention(unit, *symbol)) : add_named(*named[next], named);
  }
}

void Imports::add_family(const std::string& family) {
  if (!families_.insert(family).second) return;
  for (const auto& [source, target] : catalogue_.targets(family))
    if (target->is_local || global_targets_.insert(target->symbol).second) mention(source, target->symbol);
}

}  // namespace ebb::compiler
