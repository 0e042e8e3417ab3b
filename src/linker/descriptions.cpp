#include "linker/descriptions.hpp"

#include "ir/layouts.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral contested =
    "a shared library defines it, and so does a file that comes earlier in the link\n"
    "remove one of the two definitions, or make the library's static";

constexpr StringLiteral half_constant =
    "one file marks it EBB_CONSTANT, and another calls it without that mark\n"
    "put the mark on its definition, or remove it and use ebb::constant where the result is meant to be constant";

/// A mark on the definition, or in the request's own file, holds for all calls. One in any other file says nothing
/// about the callers that do not see it.
bool is_half_constant(const Import& import, const Unit& requester) {
  const auto is_marked = [](const Mention& mention) {
    return isa<Function>(mention.value) && cast<Function>(mention.value)->hasFnAttribute(constant_attribute);
  };
  const auto marks_all = [&](const Mention& mention) {
    return is_marked(mention) && (mention.unit == &requester || !mention.value->isDeclaration());
  };
  const auto calls_unmarked = [&](const Mention& mention) {
    return !is_marked(mention) && !mention.value->materialized_use_empty();
  };
  return any_of(import.mentions, is_marked) && none_of(import.mentions, marks_all) &&
         any_of(import.mentions, calls_unmarked);
}

/// Returns the mentions that agree on the function's type with the one that counts most, which comes first.
SmallVector<Mention> agreeing_mentions(const Import& import) {
  SmallVector<Mention> mentions{import.definition.value ? import.definition : import.mentions.front()};
  for (const Mention& other : import.mentions)
    if (other.value != mentions.front().value && isa<Function>(other.value) &&
        other.value->getValueType() == mentions.front().value->getValueType())
      mentions.push_back(other);
  return mentions;
}

}  // namespace

Descriptions::Descriptions(Imports& imports, Program& program) : program_(program) {
  program.is_whole = true;
  program.unknown_layout = &program.layouts.emplace_back(Layout{.is_open = true});
  for (const Unit& unit : imports.units) {
    layouts_[unit.program.unknown_layout] = program.unknown_layout;
    for (const Layout& layout : unit.program.layouts)
      if (layout.is_head) heads_.emplace(layout.name, layout.size);
    for (const StringRef path : unit.program.users_files.keys()) program.users_files.insert(path);
    program.passes_messages |= unit.program.passes_messages;
  }
  for (const Unit& unit : imports.units) add_requests(unit);
  for (const Import& import : imports.all) {
    const auto [unit, value] = import.definition.value ? import.definition : import.mentions.front();
    if (const auto* variable = dyn_cast<GlobalVariable>(value))
      if (const Layout* layout = unit->program.global_layouts.lookup(variable))
        variables_.emplace_back(&import, adopt(layout));
    if (!isa<Function>(value)) continue;
    describe_function(import, imports.units.front());
    if (import.is_copied) renumber_calls(*unit, cast<Function>(*value));
  }
}

const Layout* Descriptions::adopt(const Layout* layout) {
  if (!layout) return nullptr;
  if (const Layout* known = layouts_.lookup(layout)) return known;
  Layout& copy = program_.layouts.emplace_back(*layout);
  layouts_[layout] = &copy;
  // A cast in one file shows what objects of the class may be in all files.
  copy.is_open |= copy.is_record && heads_.contains({copy.name, copy.size});
  for (Layout::Member& member : copy.members) member.pointee = adopt(member.pointee);
  return &copy;
}

Interface Descriptions::adopt(Interface interface) {
  for (Interface::Parameter& parameter : interface.parameters) parameter.layout = adopt(parameter.layout);
  return interface;
}

Attribute Descriptions::add(Interface interface) {
  program_.interfaces.push_back(adopt(std::move(interface)));
  return Attribute::get(program_.module->getContext(), interface_attribute,
                        std::to_string(program_.interfaces.size() - 1));
}

/// The slot points to a function of the file for now, and `finish` points it to the merged one.
void Descriptions::connect(Function*& slot, const Unit& unit) {
  if (slot) slots_.emplace_back(&slot, unit.imports.at(slot));
}

void Descriptions::take_support(const Unit& unit) {
  program_.elementals = unit.program.elementals;
  program_.support = unit.program.support;
  for (auto& elemental : program_.elementals)
    for (auto& precision : elemental.second)
      for (Function*& partial : precision) connect(partial, unit);
  for (auto& support : program_.support) connect(support.second, unit);
}

/// A thunk is reached only from a root, or from the marker of an inner request.
void Descriptions::add_requests(const Unit& unit) {
  for (const Request& request : unit.program.requests) {
    const Import* thunk = unit.imports.lookup(request.thunk);
    if (!thunk || !thunks_.insert(thunk).second) continue;
    Request& copy = program_.requests.emplace_back(request);
    connect(copy.thunk, unit);
    copy.callable = adopt(copy.callable);
    for (Request::Argument& argument : copy.arguments) argument.layout = adopt(argument.layout);
  }
}

/// Adds the interface to the program, and returns a copy. The first rule for each mode counts, so that of the request's
/// own file comes before any other.
std::optional<Interface> Descriptions::merged_interface(const Import& import, const Type& type) {
  Interface* merged = nullptr;
  for (const auto [unit, value] : import.mentions) {
    const Interface* own =
        value->getValueType() == &type ? unit->program.interface_of(cast<Function>(*value)) : nullptr;
    if (!own) continue;
    if (!merged) {
      add(*own);
      merged = &program_.interfaces.back();
      merged->rules = {};
    }
    // A definition knows its parameters' names, and the types that a declaration may leave incomplete.
    if (value == import.definition.value && own->parameters.size() == merged->parameters.size()) {
      merged->parameters = adopt(*own).parameters;
      merged->place = own->place;
    }
    for (const std::string& family : own->families)
      if (!is_contained(merged->families, family)) merged->families.push_back(family);
    for (auto [all, one] : zip_equal(merged->is_marked, own->is_marked)) all |= one;
    merged->is_marked_twice |= own->is_marked_twice;
    for (auto [all, one] : zip_equal(merged->rules, own->rules))
      if (!all) connect(all = one, *unit);
  }
  return merged ? std::optional(*merged) : std::nullopt;
}

void Descriptions::describe_function(const Import& import, const Unit& requester) {
  LLVMContext& context = program_.module->getContext();
  const auto mentions = agreeing_mentions(import);
  AttributeList attributes;
  const auto set = [&](StringRef name, StringRef value) {
    attributes = attributes.addFnAttribute(context, name, value);
  };
  for (const Mention& mention : mentions) {
    const auto& function = cast<Function>(*mention.value);
    for (const StringRef name : {constant_attribute, late_reads_attribute, withheld_attribute})
      if (function.hasFnAttribute(name)) set(name, function.getFnAttribute(name).getValueAsString());
    for (const Argument& parameter : function.args())
      if (function.hasFnAttribute(constant_attribute) && parameter.hasAttribute(Attribute::ReadOnly))
        attributes = attributes.addParamAttribute(context, parameter.getArgNo(), Attribute::ReadOnly);
  }
  if (import.is_contested) set(withheld_attribute, contested);
  if (is_half_constant(import, requester)) {
    attributes = {};
    set(withheld_attribute, half_constant);
  }
  const std::optional<Interface> interface = merged_interface(import, *mentions.front().value->getValueType());
  if (interface) set(interface_attribute, std::to_string(program_.interfaces.size() - 1));
  if (interface && any_of(mentions, [](const Mention& any) { return any.unit->targets.contains(any.value); }))
    targets_.push_back(&import);

  // A stand-in for a C function serves only where the function has no body.
  if (const auto [unit, value] = import.with_stand_in; value && !(value->isDeclaration() && import.is_copied) &&
                                                       !(interface && interface->has_rule()) &&
                                                       !attributes.hasFnAttr(constant_attribute)) {
    const auto& function = cast<Function>(*value);
    const StringRef stand_in = function.getFnAttribute(stand_in_attribute).getValueAsString();
    set(stand_in_attribute, unit->imports.at(unit->program.module->getFunction(stand_in))->name);
    if (function.hasFnAttribute(callers_attribute))
      set(callers_attribute, function.getFnAttribute(callers_attribute).getValueAsString());
    attributes = attributes.removeFnAttribute(context, withheld_attribute);
  }
  attributes_.emplace_back(&import, attributes);
}

void Descriptions::renumber_calls(const Unit& unit, Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallBase>(&instruction);
    if (!call) continue;
    if (const Interface* called = unit.program.interface_at(call->getAttributes().getFnAttr(interface_attribute)))
      call->addFnAttr(add(*called));
    for (const unsigned index : seq(call->arg_size())) {
      std::size_t number = 0;
      if (call->getAttributes().getParamAttr(index, buffer_attribute).getValueAsString().getAsInteger(10, number))
        continue;
      call->addParamAttr(
          index, Attribute::get(call->getContext(), buffer_attribute, std::to_string(program_.buffer_layouts.size())));
      program_.buffer_layouts.push_back(adopt(unit.program.buffer_layouts[number]));
    }
  }
}

void Descriptions::finish(const StringSet<>& exports) {
  Module& module = *program_.module;
  for (const auto& [slot, import] : slots_) *slot = module.getFunction(import->name);
  for (const auto& [import, layout] : variables_)
    if (const GlobalVariable* variable = module.getNamedGlobal(import->name))
      program_.global_layouts[variable] = layout;
  for (const auto& [import, attributes] : attributes_) {
    Function* function = module.getFunction(import->name);
    if (!function) continue;
    for (const StringRef name :
         {interface_attribute, stand_in_attribute, callers_attribute, withheld_attribute, constant_attribute})
      function->removeFnAttr(name);
    function->setAttributes(AttributeList::get(module.getContext(), {function->getAttributes(), attributes}));
  }
  for (const Import* import : targets_) {
    Function* function = module.getFunction(import->name);
    if (!function) continue;
    program_.targets.push_back(function);
    if (function->isDeclaration() || exports.contains(import->name)) continue;
    auto& interface = const_cast<Interface&>(*program_.interface_of(*function));
    interface.is_marked = {};
    interface.is_marked_twice = false;
  }
  summarise(program_.layouts);
}

}  // namespace ebb::compiler
