#include "lower/windows.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include <ebb/abi/windows.hpp>

#include "ir/functions.hpp"
#include "tune/order.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

enum RangeField : std::uint8_t { range_begin, range_bytes, range_window, range_shadow, range_fields };

const CallInst& locate_of(const LookUp& look_up) { return cast<CallInst>(**look_up.addresses.front()); }

/// shadow of address = shadow of begin + (address - begin)
void redirect(const LookUp& look_up, Value& is_present, Value& shadow_of_begin) {
  for (Use* address : look_up.addresses) {
    IRBuilder<> builder(cast<Instruction>(address->getUser()));
    Instruction* locate = cast<Instruction>(*address)->clone();
    Value* primal = builder.CreatePtrToInt(locate->getOperand(locate_primal), look_up.begin->getType());
    locate->setOperand(locate_present, &is_present);
    locate->setOperand(locate_shadow, builder.CreatePtrAdd(&shadow_of_begin, builder.CreateSub(primal, look_up.begin)));
    address->set(builder.Insert(locate));
  }
}

bool has_windows(Function& function) { return any_of(instructions(function), windowed_address); }

void erase_unused_locates(Function& function) {
  for (Instruction& locate : make_early_inc_range(instructions(function)))
    if (operation_of(locate) == Operation::locate && locate.use_empty()) locate.eraseFromParent();
}

}  // namespace

std::size_t WindowLowering::window_of(const CallInst& locate) {
  const auto kind = static_cast<std::size_t>(kind_at(locate));
  auto& arrays = arrays_.at(kind);
  const std::size_t number =
      arrays.try_emplace(getUnderlyingObject(locate.getArgOperand(locate_primal), 0), arrays.size()).first->second;
  return (kind * detail::windows_per_plane) + (number % detail::windows_per_plane);
}

void WindowLowering::find_shadows(ArrayRef<LookUp> look_ups, Instruction& before, Value& ranges) {
  IRBuilder<> builder(&before);
  const auto field = [&](std::size_t range, RangeField which) {
    return builder.CreateConstGEP1_64(builder.getInt64Ty(), &ranges, (range * range_fields) + which);
  };
  Value* is_needed = builder.getFalse();
  Value* is_dense = builder.getTrue();
  SmallVector<Value*> flags;
  for (const auto [index, look_up] : enumerate(look_ups)) {
    Value* is_absent =
        builder.CreateNot(flags.emplace_back(builder.CreateFreeze(locate_of(look_up).getArgOperand(locate_present))));
    builder.CreateStore(look_up.begin, field(index, range_begin));
    builder.CreateStore(builder.CreateSelect(is_absent, look_up.bytes, builder.getInt64(0)), field(index, range_bytes));
    builder.CreateStore(builder.getInt64(window_of(locate_of(look_up))), field(index, range_window));
    builder.CreateStore(look_up.own_shadow, field(index, range_shadow));
    is_needed = builder.CreateOr(is_absent, is_needed);
    is_dense = builder.CreateAnd(look_up.is_dense, is_dense);
  }
  Value* has_all = builder.CreateCall(
      library_.support("find_shadows_if"),
      {locate_of(look_ups.front()).getArgOperand(locate_arena), &ranges, builder.getInt64(look_ups.size()),
       builder.CreateZExt(builder.CreateAnd(is_needed, is_dense), builder.getInt64Ty())});
  has_all = builder.CreateAnd(has_all, is_dense);
  for (const auto [index, look_up] : enumerate(look_ups))
    redirect(look_up, *builder.CreateOr(has_all, flags[index]),
             *builder.CreateLoad(builder.getPtrTy(), field(index, range_shadow)));
}

void WindowLowering::find_shadows_before_loops(Function& function) {
  if (!has_windows(function)) return;
  ControlFlow flow(function);
  const ForwardOrder forwards(function, flow);
  AllocaInst* ranges = nullptr;
  std::size_t most = 0;
  for (SmallVector<Loop*> pending(flow.loops().begin(), flow.loops().end()); !pending.empty();) {
    Loop& loop = *pending.pop_back_val();
    SmallVector<LookUp, 4> look_ups = loop_look_ups(loop, flow, library_);
    if (look_ups.empty()) look_ups = nest_look_ups(loop, flow, library_);
    if (look_ups.empty()) {
      append_range(pending, loop);
      continue;
    }
    Type* word = Type::getInt64Ty(function.getContext());
    if (!ranges) ranges = create_variable(function, word, "ranges");
    most = std::max(most, look_ups.size());
    ranges->setAllocatedType(ArrayType::get(word, most * range_fields));
    find_shadows(look_ups, *loop.getLoopPreheader()->getTerminator(), *ranges);
  }
  erase_unused_locates(function);
}

Value* WindowLowering::look_up(const CallInst& locate, Instruction& access, bool is_frequent) {
  IRBuilder<> builder(&access);
  SmallVector<Value*> arguments{locate.getArgOperand(locate_arena), locate.getArgOperand(locate_primal),
                                builder.getInt64(window_of(locate))};
  if (is_never_present(locate))
    return builder.CreateCall(library_.support(is_frequent ? "through_window" : "find_shadow"), arguments);
  arguments.insert(arguments.begin() + 1,
                   builder.CreateSelect(locate.getArgOperand(locate_present), locate.getArgOperand(locate_shadow),
                                        ConstantPointerNull::get(builder.getPtrTy())));
  return builder.CreateCall(library_.support("shadow_or_window"), arguments);
}

void WindowLowering::lower_accesses(Function& function) {
  if (!has_windows(function)) return;
  const LoopInfo loops{DominatorTree(function)};
  for (BasicBlock& block : function) {
    std::pair<const Value*, Value*> latest;
    for (Instruction& access : block) {
      if (may_move_shadows(access, library_)) latest = {};
      Use* address = windowed_address(access);
      if (!address) continue;
      if (auto& locate = cast<CallInst>(**address); &locate != latest.first) {
        latest = {&locate, look_up(locate, access, loops.getLoopFor(&block))};
      }
      address->set(latest.second);
    }
  }
  erase_unused_locates(function);
}

}  // namespace ebb::compiler
