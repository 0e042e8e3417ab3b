#include "tune/hoisting.hpp"

#include "analysis/aliasing.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Each load is compared with each write.
constexpr std::size_t most_writes = 64;

/// Returns all that a loop writes. Returns nothing if it has an effect other than a plain store, or may not reach its
/// latch.
std::optional<SmallVector<Span>> plain_writes(const Loop& loop, const Aliasing& aliasing, const Library& library) {
  SmallVector<Span> writes;
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (instruction.isAtomic() || instruction.isVolatile() ||
          (call && !is_contained({Role::elemental, Role::inert}, library.role(*call))))
        return std::nullopt;
      append_range(writes, aliasing.writes(instruction));
    }
  if (writes.size() > most_writes || loop.getExitingBlock() != loop.getLoopLatch()) return std::nullopt;
  return writes;
}

}  // namespace

void hoist_invariant_loads(const Flow& flow) {
  ControlFlow control(*flow.request().thunk);
  Aliasing aliasing(flow);
  const auto loops = control.loops().getLoopsInPreorder();
  for (const Loop* loop : reverse(loops)) {
    const auto writes = loop->isLoopSimplifyForm() && control.returns(loop->getHeader())
                            ? plain_writes(*loop, aliasing, flow.library())
                            : std::nullopt;
    const auto is_steady = [&](const LoadInst& load) {
      const auto reads = aliasing.spans(load, *load.getPointerOperand(), Access(load).size);
      return !reads.empty() && none_of(reads, [&](const Span& read) {
        return flow.memory()[read.object].is_volatile ||
               any_of(*writes, [&](const Span& write) { return aliasing.may_change(write, read); });
      });
    };
    for (BasicBlock* block : writes ? control.blocks().slice(control.position(loop->getHeader()), loop->getNumBlocks())
                                    : ArrayRef<BasicBlock*>()) {
      if (control.loops().getLoopFor(block) != loop || !control.dominators().dominates(block, loop->getLoopLatch()))
        continue;
      for (Instruction& instruction : make_early_inc_range(*block)) {
        const auto* load = dyn_cast<LoadInst>(&instruction);
        if ((load || isa<GetElementPtrInst, CastInst>(instruction)) && loop->hasLoopInvariantOperands(&instruction) &&
            (!load || is_steady(*load)))
          instruction.moveBefore(*loop->getLoopPreheader(), loop->getLoopPreheader()->getTerminator()->getIterator());
      }
    }
  }
}

}  // namespace ebb::compiler
