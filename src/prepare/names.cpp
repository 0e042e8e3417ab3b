#include "prepare/names.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

#include "ir/refusal.hpp"
#include "model/symbol.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns a suffix such as "_mass" for the member of a class at this bit. A library's private members give no suffix,
/// except for the end of a range.
std::string fields_at(const DIType* type, std::uint64_t bit) {
  while (const auto* alias = dyn_cast_or_null<DIDerivedType>(type)) {
    if (alias->getTag() == dwarf::DW_TAG_pointer_type) return "";
    type = alias->getBaseType();
  }
  const auto* whole = dyn_cast_or_null<DICompositeType>(type);
  if (!whole) return "";
  const DIDerivedType* holder = nullptr;
  for (const DINode* element : whole->getElements())
    if (const auto* part = dyn_cast<DIDerivedType>(element);
        part && !part->isStaticMember() && part->getOffsetInBits() <= bit &&
        is_contained({dwarf::DW_TAG_member, dwarf::DW_TAG_inheritance}, part->getTag()))
      holder = part;
  if (!holder) return "";
  std::string rest = fields_at(holder->getBaseType(), bit - holder->getOffsetInBits());
  if (holder->getName().empty()) return rest;
  if (!holder->getName().starts_with("_")) return "_" + holder->getName().str() + rest;
  return holder->getOffsetInBits() > 0 ? "_end" : rest;
}

/// A value that is passed on keeps the name that it has in the outermost function.
void name_variables(Function& function, const Program& program) {
  DenseMap<const Value*, std::size_t> depths;
  for (Instruction& instruction : instructions(function))
    for (const DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) {
      Value* value = record.hasArgList() ? nullptr : record.getVariableLocationOp(0);
      const DILocalVariable& variable = *record.getVariable();
      if (!isa_and_nonnull<Instruction, Argument>(value) || variable.isArtificial() || variable.getName().empty() ||
          record.getExpression()->isComplex() || !program.is_users_file(path_of(*variable.getScope())))
        continue;
      const std::size_t depth = places_of(record.getDebugLoc()).size();
      if (const auto [known, is_new] = depths.try_emplace(value, depth); !is_new && known->second <= depth) continue;
      depths[value] = depth;
      const auto part = record.getExpression()->getFragmentInfo();
      value->setName(variable.getName() + (part ? fields_at(variable.getType(), part->OffsetInBits) : "") + ".var");
    }
}

std::string describe(const Value& value) {
  if (const auto* call = dyn_cast<CallBase>(&value); call && call->getCalledFunction()) {
    if (call->getType()->isPointerTy()) return "block";
    StringRef symbol = call->getCalledFunction()->getName();
    if (symbol.starts_with("ebb.op.") || symbol.starts_with("llvm.fmuladd")) return "t";
    const std::string callee = identifier_for(symbol.consume_front("llvm.") ? symbol.split('.').first.str()
                                                                            : demangled(symbol.split('.').first).name);
    const bool has_subject = call->arg_size() > 0 && is_variable(*call->getArgOperand(0));
    return callee + "_" + (has_subject ? stem_of(*call->getArgOperand(0)) : "value");
  }
  if (const auto* load = dyn_cast<LoadInst>(&value); load && !load->getType()->isPointerTy())
    if (const Value* array = getUnderlyingObject(load->getPointerOperand()); is_variable(*array))
      return stem_of(*array) + "_entry";
  if (value.getType()->isIntegerTy(1)) return "condition";
  if (value.getType()->isPointerTy()) return isa<AllocaInst>(value) ? "temporary" : "p";
  return value.getType()->isIntegerTy() ? "k" : "t";
}

}  // namespace

void name_for_reading(Function& function, const Program& program) {
  for (Instruction& instruction : instructions(function)) instruction.setName("");
  name_variables(function, program);
  // Rotating a loop leaves its phis without variables.
  for (bool is_changed = true; std::exchange(is_changed, false);)
    for (Instruction& phi : instructions(function)) {
      if (!isa<PHINode>(phi) || phi.hasName()) continue;
      const auto* named =
          find_if(phi.operands(), [](const Use& use) { return isa<Instruction>(use) && is_variable(*use); });
      if (named == phi.op_end()) continue;
      phi.setName(stem_of(**named) + ".var");
      is_changed = true;
    }
  for (Instruction& instruction : instructions(function))
    if (!instruction.hasName() && !instruction.getType()->isVoidTy()) instruction.setName(describe(instruction) + ".");
}

std::string stem_of(const Value& value) {
  const StringRef name = value.getName();
  const StringRef stem = name.split('.').first.rtrim(is_variable(value) ? "" : "0123456789");
  const std::string own = stem.empty() || stem == "d_" ? stem.str() + describe(value) : identifier_for(stem);
  return name.contains(".shadow") ? "d_" + own : own;
}

std::string identifier_for(StringRef name) {
  std::string outside_brackets;
  int depth = 0;
  for (const char letter : name) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) outside_brackets += letter;
    depth -= letter == '>' && depth > 0 ? 1 : 0;
  }
  std::string word = outside_brackets.substr(outside_brackets.rfind(':') + 1);
  llvm::erase_if(word, [](char letter) { return isASCII(letter) && !isAlnum(letter) && letter != '_'; });
  if (word == "operator") return "call";
  if (word == "this") return "self";
  return word.empty() || isDigit(word.front()) ? "argument" + word : word;
}

}  // namespace ebb::compiler
