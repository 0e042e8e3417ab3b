// The coarse form of the abstract memory, for a program that carves objects of many types out of its own pools.
//
// Such a pool is one object whose offsets are not known. So any pointer in it seems to lead to all the others, and any
// byte seems to be part of a number. The precise analysis stops when it meets a pool. The coarse analysis *dissolves*
// the heap, and all that shared memory points to: it treats them as memory of unknown type. Each access there has the
// type that the code gives it, and its shadow is looked up by address. That needs no facts about offsets, and is sound
// for the same reasons as an argument of type `void*` is.
#include <cassert>

#include "analysis/memory.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_pointees = 24;

}  // namespace

void Memory::note_if_pool(const Object& object, const Cell& cell) {
  const auto is_mixed_with = [&](const Cell& other) {
    return is_number(other.kind) && !other.is_guess && may_overlap(cell.offsets, 1, other.offsets, size_of(other.kind));
  };
  has_pool_ |= !is_coarse_ && cell.kind == Kind::pointer && cell.targets.size() > most_pointees &&
               !cell.offsets.is_exact() && any_of(object.cells, is_mixed_with);
}

void Memory::dissolve(ObjectId id) {
  Object& object = objects_[id];
  assert(is_dissolved(object) && "only shared objects dissolve, and only in the coarse analysis");
  SmallVector<Cell> pointers;
  copy_if(object.cells, std::back_inserter(pointers), [](const Cell& cell) { return cell.kind == Kind::pointer; });
  erase_if(object.cells, [](const Cell& cell) { return cell.kind != Kind::bits && !cell.is_declared; });
  forget_type(id);
  for (const Cell& cell : pointers) let_loose(cell.targets);
}

void Memory::let_loose(const Targets& targets) {
  for (const Target& target : targets)
    if (objects_[target.object].home == Home::external) extend(loose_, objects_[target.object].reached_from);
}

Targets Memory::loose_targets() {
  Targets all = unknown();
  for (Origins rest = loose_; rest != 0; rest &= rest - 1)
    all.merge(external(Origins{1} << countr_zero(rest), *program_.unknown_layout));
  return all;
}

}  // namespace ebb::compiler
