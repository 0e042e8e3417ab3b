#include "model/symbol.hpp"

#include <llvm/Demangle/Demangle.h>
#include <cstdlib>

#include "ir/program.hpp"

using namespace llvm;

namespace ebb::compiler {

Demangled demangled(StringRef symbol) {
  const std::string terminated = symbol.str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(terminated.c_str()) || !demangler.isFunction()) return {terminated, ""};
  const auto take = [](char* text) {
    const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
    return std::string(text ? text : "");
  };
  const std::string context = take(demangler.getFunctionDeclContextName(nullptr, nullptr));
  return {(context.empty() ? "" : context + "::") + take(demangler.getFunctionBaseName(nullptr, nullptr)),
          take(demangler.getFunctionParameters(nullptr, nullptr))};
}

bool starts_with_any(StringRef name, ArrayRef<StringLiteral> starts) {
  return any_of(starts, [&](StringRef start) { return name.starts_with(start); });
}

bool is_listed(ArrayRef<StringLiteral> table, StringRef name) {
  return any_of(table, [&](StringRef entry) {
    return entry.ends_with("<") || entry.ends_with("::") || entry.ends_with("_") ? name.starts_with(entry)
                                                                                 : name == entry;
  });
}

bool is_ebbs_own(const Value& callee) {
  return callee.getName() == generated_marker || starts_with_any(callee.getName(), {"_ZN3ebb6detail", "ebb_detail_"});
}

bool is_standard_stream(const Value& global) {
  return isa<GlobalVariable>(global) && cast<GlobalVariable>(global).hasAttribute(stream_attribute);
}

void mark_streams(Module& module, ArrayRef<StringLiteral> symbols) {
  for (const StringRef symbol : symbols)
    if (GlobalVariable* stream = module.getNamedGlobal(symbol)) stream->addAttribute(stream_attribute);
}

}  // namespace ebb::compiler
