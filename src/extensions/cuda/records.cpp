#include "extensions/cuda/records.hpp"

#include <ebb/abi/kernel_needs.hpp>
#include <map>

#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {

Records::Records(ArrayRef<Value*> inputs, const DataLayout& layout) {
  // Wide fields go first, so that all are aligned.
  std::multimap<std::uint64_t, Value*, std::greater<>> by_size;
  for (Value* input : inputs) by_size.emplace(layout.getTypeAllocSize(input->getType()), input);
  for (const auto& [size, input] : by_size) offsets_[input] = std::exchange(bytes_, bytes_ + size);
  // An aligned record is read with few wide loads.
  alignment_ = Align(std::clamp<std::uint64_t>(PowerOf2Ceil(bytes_), 1, detail::shared_alignment));
  bytes_ = alignTo(bytes_, alignment_);
}

Value* Records::address_of(Value& rank, std::uint64_t offset, IRBuilderBase& builder) const {
  Value* start = builder.CreateNUWMul(builder.CreateZExt(&rank, builder.getInt64Ty()), builder.getInt64(bytes_));
  return builder.CreateInBoundsPtrAdd(builder.CreateInBoundsPtrAdd(array_, start), builder.getInt64(offset));
}

void Records::write(Value& array, Value& rank, Instruction& entry, IRBuilderBase& builder) {
  array_ = &array;
  for (const auto& [input, offset] : offsets_) {
    AllocaInst* kept = create_variable(*entry.getFunction(), input->getType(), input->getName());
    Constant* zero = Constant::getNullValue(input->getType());
    IRBuilder<>(kept->getNextNode()).CreateStore(zero, kept);
    IRBuilder<>(&entry).CreateStore(input, kept);
    builder.CreateAlignedStore(builder.CreateLoad(input->getType(), kept), address_of(rank, offset, builder),
                               commonAlignment(alignment_, offset));
    builder.CreateStore(zero, kept);
  }
}

void Records::read(Value& rank, DenseMap<const Value*, Value*>& values, IRBuilderBase& builder) const {
  for (const auto& [input, offset] : offsets_)
    values[input] = builder.CreateAlignedLoad(input->getType(), address_of(rank, offset, builder),
                                              commonAlignment(alignment_, offset), input->getName());
}

}  // namespace ebb::compiler
