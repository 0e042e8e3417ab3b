#include "lower/pieces.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/compatibility.hpp"
#include "ir/control_flow.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// These limits are numbers of instructions.
constexpr std::size_t longest_function = 8000;
constexpr std::size_t longest_optimised = 100000;
constexpr std::size_t longest_whole_loop = 12000;
constexpr std::size_t piece_size = 500;

using Piece = SmallSetVector<BasicBlock*, 8>;

std::size_t size_of(ArrayRef<BasicBlock*> blocks) {
  return sum_of(map_range(blocks, [](const BasicBlock* block) { return block->size(); }), std::size_t{0});
}

/// Splits a long block, from its end so that each instruction moves only once. Variables stay in the entry block.
void split(BasicBlock& block) {
  const auto movable = to_vector(make_pointer_range(make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end())));
  std::size_t end = movable.size();
  for (; end > 2 * piece_size; end -= piece_size) block.splitBasicBlock(movable[end - piece_size], block.getName());
}

/// Copies each constant-offset address next to its loads and stores. Otherwise the address of each entry of an array
/// would become a parameter of each piece.
void localise_addresses(Function& function) {
  SmallVector<WeakTrackingVH> shared;
  for (Instruction& user : instructions(function))
    for (Use& operand : user.operands()) {
      auto* address = dyn_cast<GetElementPtrInst>(operand);
      if (!address || !address->hasAllConstantIndices() || address->getParent() == user.getParent() ||
          !isa<LoadInst, StoreInst>(user))
        continue;
      if (address->hasOneUse()) shared.emplace_back(address);
      operand.set(IRBuilder<>(&user).Insert(address->clone()));
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(shared);
}

bool can_move(const BasicBlock* block) {
  return !block->isEntryBlock() && !block->isEHPad() && isa<BranchInst, SwitchInst>(block->getTerminator()) &&
         none_of(*block, [](const Instruction& instruction) {
           const auto* call = dyn_cast<CallInst>(&instruction);
           return isa<AllocaInst>(instruction) ||
                  (call && is_contained({Intrinsic::stacksave, Intrinsic::stackrestore}, call->getIntrinsicID()));
         });
}

/// Finds runs of blocks and whole loops that control enters only at their start.
std::vector<Piece> find_pieces(Function& function) {
  ControlFlow flow(function);
  std::vector<Piece> pieces(1);
  std::size_t size = 0;
  for (ArrayRef<BasicBlock*> rest = flow.blocks(); !rest.empty();) {
    BasicBlock* first = rest.front();
    const Loop* loop = flow.loops().isLoopHeader(first) ? flow.loops().getLoopFor(first) : nullptr;
    const bool is_whole = loop && size_of(loop->getBlocks()) <= longest_whole_loop;
    const ArrayRef<BasicBlock*> unit = rest.take_front(is_whole ? loop->getNumBlocks() : 1);
    rest = rest.drop_front(unit.size());

    const bool continues = all_of(predecessors(first), [&](BasicBlock* from) {
      return pieces.back().contains(from) || (is_whole && loop->contains(from));
    });
    // A piece grows past its size until the branches in it have joined.
    const bool is_full =
        size >= piece_size && (size >= 2 * piece_size || flow.dominators().getNode(first)->getNumChildren() > 0);
    const bool is_movable = all_of(unit, can_move) && (is_whole || !loop);
    if (!continues || is_full || !is_movable) {
      if (size < piece_size / 2) pieces.pop_back();
      pieces.emplace_back();
      size = 0;
    }
    if (!is_movable) continue;
    insert_all(pieces.back(), unit);
    size += size_of(unit);
  }
  pieces.pop_back();
  return pieces;
}

}  // namespace

std::vector<Function*> cut_into_pieces(Function& function) {
  std::vector<Function*> made;
  const std::size_t size = function.getInstructionCount();
  if (size <= longest_function) return made;
  for (BasicBlock* block : to_vector(make_pointer_range(function))) split(*block);
  localise_addresses(function);
  const std::vector<Piece> pieces = find_pieces(function);
  const CodeExtractorAnalysisCache cache(function);
  for (const Piece& piece : pieces) {
    CodeExtractor extractor(piece.getArrayRef(), nullptr, false, nullptr, nullptr, nullptr, false, false, nullptr,
                            "piece");
    Function* extracted = extractor.extractCodeRegion(cache);
    if (!extracted) continue;
    extracted->addFnAttr(Attribute::NoInline);
    made.push_back(extracted);
    if (!LoopInfo(DominatorTree(*extracted)).empty()) continue;
    // This turns off the vectorisers, which spend the most time on straight code and gain the least.
    extracted->addFnAttr(Attribute::NoImplicitFloat);
    if (size > longest_optimised) extracted->addFnAttr(Attribute::OptimizeNone);
  }
  if (size > longest_optimised) {  // What is left is mostly calls, with thousands of arguments.
    function.addFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::OptimizeNone);
  }
  return made;
}

}  // namespace ebb::compiler
