// The records of a gather (gathers.hpp). A thread's *record* holds its inputs to a loop, in shared memory, where the
// other members of its group can read them.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

namespace ebb::compiler {

class Records {
 public:
  Records(llvm::ArrayRef<llvm::Value*> inputs, const llvm::DataLayout& layout);

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  /// Writes the record of `rank` into `array`. It holds the inputs as they were at `entry`, or zeros if the thread has
  /// not passed there since it last wrote its record.
  void write(llvm::Value& array, llvm::Value& rank, llvm::Instruction& entry, llvm::IRBuilderBase& builder);

  /// Reads the record of `rank` + `within`, and maps each input to the value that it has there. `rank` is a multiple of
  /// `run`.
  void read(llvm::Value& rank, unsigned within, unsigned run, llvm::DenseMap<const llvm::Value*, llvm::Value*>& values,
            llvm::IRBuilderBase& builder) const;

 private:
  llvm::Value* skip(llvm::Value& start, llvm::Value& count, llvm::IRBuilderBase& builder) const;

  llvm::MapVector<llvm::Value*, std::uint64_t> offsets_;
  std::uint64_t bytes_ = 0;
  llvm::Align alignment_;
  llvm::Value* array_ = nullptr;
};

}  // namespace ebb::compiler
