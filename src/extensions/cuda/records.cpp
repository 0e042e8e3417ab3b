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

Value* Records::skip(Value& start, Value& count, IRBuilderBase& builder) const {
  return builder.CreateInBoundsGEP(ArrayType::get(builder.getInt8Ty(), bytes_), &start,
                                   builder.CreateZExt(&count, builder.getInt64Ty()));
}

void Records::write(Value& array, Value& rank, Instruction& entry, IRBuilderBase& builder) {
  array_ = &array;
  Value* record = skip(array, rank, builder);
  for (const auto& [input, offset] : offsets_) {
    AllocaInst* kept = create_variable(*entry.getFunction(), input->getType(), input->getName());
    Constant* zero = Constant::getNullValue(input->getType());
    IRBuilder<>(kept->getNextNode()).CreateStore(zero, kept);
    IRBuilder<>(&entry).CreateStore(input, kept);
    builder.CreateAlignedStore(builder.CreateLoad(input->getType(), kept),
                               builder.CreateInBoundsPtrAdd(record, builder.getInt64(offset)),
                               commonAlignment(alignment_, offset));
    builder.CreateStore(zero, kept);
  }
}

void Records::read(Value& rank, unsigned within, unsigned run, DenseMap<const Value*, Value*>& values,
                   IRBuilderBase& builder) const {
  Value* first = skip(*array_, rank, builder);
  const Align alignment = commonAlignment(Align(detail::shared_alignment), bytes_ * run);
  for (const auto& [input, field] : offsets_) {
    const std::uint64_t offset = (within * bytes_) + field;
    values[input] =
        builder.CreateAlignedLoad(input->getType(), builder.CreateInBoundsPtrAdd(first, builder.getInt64(offset)),
                                  commonAlignment(alignment, offset), input->getName());
  }
}

}  // namespace ebb::compiler
