#include "analysis/access.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Metadata.h>

#include "analysis/byte_moves.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

Access::Access(const Instruction& load_or_store)
    : instruction(load_or_store),
      size(bytes_of(getLoadStoreType(&load_or_store), load_or_store.getDataLayout())),
      element(kind_of(getLoadStoreType(&load_or_store)->getScalarType())) {
  // A tag is {enclosing type, accessed type, offset}, and a type starts with its name.
  const MDNode* tag = load_or_store.getMetadata(LLVMContext::MD_tbaa);

  const auto* type = tag ? dyn_cast<MDNode>(tag->getOperand(1)) : nullptr;
  const auto* label = type ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  if (!label) return;
  const StringRef name = label->getString();
  if (name == "float") {
    declared = Kind::single_precision;
  } else if (name == "double") {
    declared = Kind::double_precision;
  } else if (name == "long double") {
    declared = Kind::extended_precision;
  } else if (name.ends_with(" pointer") || (name.size() > 1 && name[0] == 'p' && isDigit(name[1]))) {
    declared = Kind::pointer;
  } else {
    is_member = tag->getOperand(0) != type;
    is_integer = !element && (name != "omnipotent char" || (size == 1 && is_member));
  }
}

}  // namespace ebb::compiler
