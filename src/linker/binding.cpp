#include "linker/binding.hpp"

#include "linker/errors.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

Binding in(const Binary& home, const std::string& symbol) {
  if (!home.is_library || home.exported.contains(symbol)) return {Binding::Kind::name, symbol, &home};
  // Type information is compared by its name, and a handler cannot name it by an offset.
  const auto found = home.addresses.find(symbol);
  if (found == home.addresses.end() || StringRef(symbol).starts_with("_ZT"))
    return {Binding::Kind::copy, symbol, &home};
  if (!found->second)
    fail("'" + home.name + "' has several hidden or static symbols named '" + symbol + "'",
         "rename one of them, or link that code statically");
  return {Binding::Kind::offset, symbol, &home, *found->second};
}

/// Any binary may have its own instance of an inline function or variable.
Binding among_instances(const GlobalValue& value, const Catalogue& catalogue) {
  const std::string symbol = value.getName().str();
  SmallVector<const Binary*> holders;
  for (const Binary* binary : catalogue.binaries())
    if (binary->exported.contains(symbol) || (!binary->files.empty() && binary->addresses.contains(symbol)))
      holders.push_back(binary);
  const auto* variable = dyn_cast<GlobalVariable>(&value);
  if (variable && !variable->isConstant() && holders.size() > 1)
    for (const Binary* holder : holders)
      if (holder->hides(symbol))
        fail("'" + readable_name(value) + "' has one instance in '" + holders[0]->name + "' and another in '" +
                 holders[1]->name + "', and Ebb cannot tell which a derivative means",
             "give it default visibility, or link that code statically");
  return holders.empty() ? Binding{Binding::Kind::copy} : in(*holders.front(), symbol);
}

}  // namespace

Binding binding_of(const GlobalValue& value, Source source, bool is_exposed, const Catalogue& catalogue) {
  const std::string name = value.getName().str();
  if (value.hasLocalLinkage())
    return is_exposed ? in(*source.home, source.file->alias_of(name)) : Binding{Binding::Kind::copy};
  if (value.hasLinkOnceODRLinkage() || value.hasWeakODRLinkage()) return among_instances(value, catalogue);
  if (!source.home || value.hasAvailableExternallyLinkage()) return {Binding::Kind::name, name};
  return in(*source.home, name);
}

}  // namespace ebb::compiler
