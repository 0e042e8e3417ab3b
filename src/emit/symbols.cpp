#include "emit/symbols.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>

#include "emit/integers.hpp"
#include "emit/numbers.hpp"
#include "prepare/names.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

const ConstantDataArray* string_in(const GlobalValue& symbol) {
  const auto* variable = dyn_cast<GlobalVariable>(&symbol);
  const auto* text =
      variable && variable->hasInitializer() ? dyn_cast<ConstantDataArray>(variable->getInitializer()) : nullptr;
  return text && text->isCString() && variable->hasGlobalUnnamedAddr() ? text : nullptr;
}

/// Writes one entry of a table of addresses, such as a virtual table.
std::string address_text(const Constant* entry, Unit& unit) {
  if (!entry || entry->isNullValue() || isa<UndefValue>(entry)) return "nullptr";
  if (Operator::getOpcode(entry) == Instruction::IntToPtr && isa<ConstantInt>(entry->getOperand(0)))
    return "(void*)" + integer_literal(cast<ConstantInt>(entry->getOperand(0))->getValue()).text;
  APInt offset(64, 0);
  const auto* symbol = dyn_cast<GlobalValue>(
      entry->stripAndAccumulateConstantOffsets(unit.request.thunk->getDataLayout(), offset, true));
  const auto* variable = dyn_cast_or_null<GlobalVariable>(symbol);
  if (!symbol || (variable && !variable->isConstant() && !variable->isDeclaration())) {
    unit.refuse(nullptr, "a table of addresses");
    return "";
  }
  const std::string address = "(const char*)" + std::string(variable ? "" : "&") + name_symbol(*symbol, unit);
  return offset.isZero() ? address : address + " + " + std::to_string(offset.getSExtValue());
}

SmallVector<std::string> entries_of(const GlobalVariable& constant, Unit& unit) {
  const DataLayout& layout = constant.getDataLayout();
  Type* type = entry_type(constant);
  SmallVector<std::string> entries;
  for (std::uint64_t offset = 0; offset < layout.getTypeAllocSize(constant.getValueType());
       offset += layout.getTypeAllocSize(type)) {
    const Constant* entry =
        ConstantFoldLoadFromConst(const_cast<Constant*>(constant.getInitializer()), type, APInt(64, offset), layout);
    if (type->isPointerTy()) {
      entries.push_back(address_text(entry, unit));
    } else if (const auto* number = dyn_cast_or_null<ConstantFP>(entry)) {
      entries.push_back(floating_literal(*number).text);
    } else {
      entries.push_back(isa_and_nonnull<ConstantInt>(entry) ? std::to_string(cast<ConstantInt>(entry)->getSExtValue())
                                                            : "0");
    }
  }
  return entries;
}

std::string declaration_of(const GlobalValue& external, const std::string& name) {
  const auto* function = dyn_cast<Function>(&external);
  const std::string label = " asm(" + string_literal(GlobalValue::dropLLVMManglingEscape(external.getName())) + ");\n";
  if (!function)
    return std::string(external.isThreadLocal() ? "extern __thread" : "extern") + " char " + name + "[]" + label;
  return (function->doesNotReturn() ? "[[noreturn]] " : "") + value_type_name(*function->getReturnType()) + " " + name +
         "(" + parameter_list(*function->getFunctionType(), function->getAttributes()) + ")" + label;
}

}  // namespace

std::string string_literal(StringRef text) {
  std::string quoted = "\"";
  raw_string_ostream(quoted).write_escaped(text) << '"';
  return quoted;
}

std::string name_symbol(const GlobalValue& symbol, Unit& unit) {
  if (const ConstantDataArray* text = string_in(symbol)) return string_literal(text->getAsCString());
  if (const auto known = unit.symbols.find(&symbol); known != unit.symbols.end()) return known->second;
  // A generated function has a name such as "_Z4foldPKdi.primal".
  const auto [mangled, part] = symbol.getName().split('.');
  std::string stem =
      isa<Function>(symbol) || symbol.isDeclaration() ? identifier_for(demangled(mangled).name) : "table";
  for (const StringRef half : {"primal", "propagate", "forward"})
    if (part.contains(half)) stem += "_" + half.str();
  stem = unit.name + "_" + StringRef(stem).ltrim('_').str();
  std::string name = stem;
  for (int number = 2; is_contained(make_second_range(unit.symbols), name); ++number)
    name = stem + "_" + utostr(number);
  return unit.symbols[&symbol] = name;
}

Type* entry_type(const GlobalVariable& constant) {
  if (constant.getInitializer()->needsRelocation()) return PointerType::getUnqual(constant.getContext());
  Type* type = constant.getValueType();
  while (type->isArrayTy()) type = type->getArrayElementType();
  return floating_name(*type) ? type : Type::getInt8Ty(constant.getContext());
}

std::string parameter_list(const FunctionType& type, const AttributeList& attributes) {
  SmallVector<std::string> parameters;
  for (const auto [index, parameter] : enumerate(type.params()))
    parameters.push_back(attributes.hasParamAttr(index, Attribute::ZExt)
                             ? integer_name(parameter->getIntegerBitWidth(), Sign::as_unsigned)
                             : value_type_name(*parameter));
  if (type.isVarArg()) parameters.emplace_back("...");
  return join(parameters, ", ");
}

Declarations declare_symbols(Unit& unit) {
  std::string external;
  std::string declarations;
  std::string tables;
  // Writing a table may name more symbols, so the list grows during this loop.
  for (std::size_t next = 0; next < unit.symbols.size(); ++next) {
    const auto [symbol, name] = *(unit.symbols.begin() + static_cast<std::ptrdiff_t>(next));
    const auto* constant = dyn_cast<GlobalVariable>(symbol);
    if (symbol->isDeclaration()) external += declaration_of(*symbol, name);
    if (symbol->isDeclaration() || !constant) continue;
    const SmallVector<std::string> entries = entries_of(*constant, unit);
    const Type& type = *entry_type(*constant);
    const char* number = floating_name(type) ? floating_name(type) : "char";
    const std::string array = std::string("const ") + (type.isPointerTy() ? "void* const" : number) + " " + name + "[" +
                              utostr(entries.size()) + "]";
    if (type.isPointerTy()) declarations += "extern " + array + ";\n";
    (type.isPointerTy() ? tables : declarations) +=
        "alignas(" + utostr(constant->getDataLayout().getPreferredAlign(constant).value()) + ") inline " + array +
        " = {" + join(entries, ", ") + "};\n";
  }
  return {external, declarations + tables};
}

}  // namespace ebb::compiler
