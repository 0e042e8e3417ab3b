#include "extensions/mpi/arguments.hpp"

#include "analysis/outside_accesses.hpp"
#include "extensions/mpi/calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral noted_attribute = "ebb.arguments_are_noted";

bool has_numbers(const Layout& layout) {
  return any_of(layout.members, [](const Layout::Member& member) { return is_number(member.kind); });
}

}  // namespace

bool note_arguments(const Flow& flow) {
  const Request& request = flow.request();
  Function& thunk = *request.thunk;
  if (thunk.hasFnAttribute(noted_attribute) || !follows_windows(flow)) return false;
  thunk.addFnAttr(noted_attribute);
  IRBuilder<> builder(&*thunk.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Type* pointer = builder.getPtrTy();
  const FunctionCallee note =
      thunk.getParent()->getOrInsertFunction(argument_note, builder.getVoidTy(), pointer, pointer);
  // The second operand stands for a datatype that is not a constant.
  const auto add = [&](Value* address) { builder.CreateCall(note, {address, thunk.getArg(0)})->setDoesNotThrow(); };
  for (const auto [index, argument] : enumerate(request.arguments)) {
    if (argument.is_result) continue;
    Value* object = thunk.getArg(index + 1);
    if (has_numbers(*argument.layout)) add(object);
    for (const Layout::Member& member : argument.layout->members)
      if (member.kind == Kind::pointer && member.offsets.is_exact() && !argument.layout->has_union &&
          has_numbers(*member.pointee))
        add(builder.CreateLoad(
            pointer, builder.CreatePtrAdd(object, builder.getInt64(member.offsets.first() - argument.offset))));
  }
  return true;
}

}  // namespace ebb::compiler
