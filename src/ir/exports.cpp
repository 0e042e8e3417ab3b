#include "ir/exports.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include <ebb/abi/exports.hpp>

#include "ir/functions.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Wraps a thunk's derivative in the convention of exports. The derivative takes the callable, the arguments, the
/// arena, the pairings and the shadows. The wrapper takes the arena, an array of arguments and an array of shadows.
Function* create_entry(Function& derivative, unsigned count) {
  return create_unpacking(derivative, 3, [&](Function& entry, IRBuilderBase& builder) {
    Value* none = ConstantPointerNull::get(builder.getPtrTy());
    SmallVector<Value*> arguments{none};
    unpack(entry.getArg(1), count, arguments, builder);
    arguments.append({entry.getArg(0), none});
    unpack(entry.getArg(2), count, arguments, builder);
    return arguments;
  });
}

Mode mode_of(const Exported& exported) {
  if (exported.is_for_replays) return detail::replay_export;
  return exported.request->is_nested ? detail::twice_export : exported.request->export_mode();
}

Constant* describe(const Exported& exported, ArrayRef<Constant*> functions, Module& module) {
  IRBuilder<> constants(module.getContext());
  const Request& request = *exported.request;
  const auto function = [&](std::size_t index) {
    return index < functions.size() && functions[index] ? functions[index]
                                                        : ConstantPointerNull::get(constants.getPtrTy());
  };
  const auto text = [&](const std::string& words) {
    return constants.CreateGlobalString(words, "ebb.text", 0, &module);
  };
  const std::string name = readable_name(*request.exported);
  return ConstantStruct::getAnon(
      {function(0), function(1), function(2), text(StringRef(name).starts_with("ebb.") ? request.function_name : name),
       text(exported.problem), constants.getInt64(exported.written), constants.getInt64(exported.dirty),
       constants.getInt64(exported.paired), constants.getInt8(request.arguments.size()),
       constants.getInt8(static_cast<std::uint8_t>(mode_of(exported))), constants.getInt8(exported.writes_globals)});
}

Constant* create_row(const Exported& exported, Module& module) {
  const Request& request = *exported.request;
  Function* entry =
      exported.entry && !request.is_nested ? create_entry(*exported.entry, request.arguments.size()) : exported.entry;
  return describe(exported, {request.exported, entry, exported.propagate}, module);
}

}  // namespace

Constant* describe_facts(const Exported& exported, Module& module) { return describe(exported, {}, module); }

void write_exports(Module& module, ArrayRef<Exported> exports) {
  if (exports.empty()) return;
  IRBuilder<> constants(module.getContext());
  const auto rows = map_to_vector(exports, [&](const Exported& exported) { return create_row(exported, module); });
  Constant* array = ConstantArray::get(ArrayType::get(rows.front()->getType(), rows.size()), rows);
  auto* table = new GlobalVariable(module, array->getType(), true, GlobalValue::PrivateLinkage, array, "ebb.exports");

  // An ELF note has the sizes of its owner and its description, then its type, then the owner and the description.
  Constant* owner = ConstantDataArray::getString(module.getContext(), detail::export_owner);
  Type* word = constants.getInt32Ty();
  auto* type = StructType::get(word, word, word, owner->getType(), word, word);
  auto* note = new GlobalVariable(module, type, true, GlobalValue::ExternalLinkage, nullptr, export_note_name);
  const auto as_integer = [&](Constant* address) { return ConstantExpr::getPtrToInt(address, constants.getInt64Ty()); };
  constexpr unsigned distance_field = 4;
  auto* field = cast<Constant>(constants.CreateStructGEP(type, note, distance_field));
  note->setInitializer(ConstantStruct::get(
      type, constants.getInt32(sizeof detail::export_owner), constants.getInt32(sizeof(detail::ExportNote)),
      constants.getInt32(detail::export_version), owner,
      ConstantExpr::getTrunc(ConstantExpr::getSub(as_integer(table), as_integer(field)), word),
      constants.getInt32(rows.size())));
  note->setSection(".note.ebb");
  note->setAlignment(Align(4));
  GlobalValue::SanitizerMetadata unpadded;
  unpadded.NoAddress = true;
  note->setSanitizerMetadata(unpadded);
}

}  // namespace ebb::compiler
