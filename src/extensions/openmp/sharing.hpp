// Decides how the threads of a region add to adjoints. In reverse, each thread goes back over its own work, and
// barriers and critical sections keep the threads in order. That leaves one new race: a shared read becomes a shared
// sum. What was read decides how its adjoint is updated:
//
//   memory that no other thread can reach                        a plain sum
//   a value that the thread holds, such as a shared scalar       a plain sum, and one update at its load
//   a load of what the thread then overwrites                    a plain sum
//   any other load                                               a sum into the private adjoint buffer
//   a raw copy, a message, a long double                         the threads run serially
//   a separately differentiated call                             the threads run serially
//
// A write must first flush the buffer at its address, unless no load of the same region can have added there.
// lower/private_sums.hpp emits the sums into the buffer. extensions/cuda/grid.hpp has the table for a device.
#pragma once

#include "analysis/activity.hpp"

namespace ebb::compiler {

class Sharing : public Threads {
 public:
  explicit Sharing(const Activity& activity);

  [[nodiscard]] Contention contention(const llvm::Instruction& access, const llvm::Value& address) const override;
  [[nodiscard]] bool reverse_serially() const override { return is_serial_; }
  bool linearize_sync(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena,
                      llvm::IRBuilderBase& builder) const override;
  void finish_forward(llvm::ArrayRef<llvm::Function*> functions) override;

 private:
  [[nodiscard]] bool is_shared(const Targets& address) const;
  [[nodiscard]] ObjectId alias_class(const Target& target) const;
  void find_sums(const llvm::Function& region);
  [[nodiscard]] bool must_be_serial(const llvm::Instruction& instruction) const;

  const Activity& activity_;
  llvm::BitVector shared_;
  /// For each function in a region, the alias classes to whose adjoints any region around it adds.
  llvm::DenseMap<const llvm::Function*, llvm::BitVector> summed_;
  bool is_serial_ = false;
};

}  // namespace ebb::compiler
