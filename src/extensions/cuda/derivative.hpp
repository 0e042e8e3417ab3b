// The steps that a derivative on a device adds to the usual stages.
#pragma once

#include "extensions/cuda/grid.hpp"
#include "extensions/cuda/shared_memory.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

inline constexpr llvm::StringLiteral launch_bounds_attribute = "nvvm.maxntid";

class DeviceDerivative : public Threads {
 public:
  explicit DeviceDerivative(const Activity& activity) : activity_(activity), flow_(activity.flow()), grid_(activity) {}

  [[nodiscard]] Contention contention(const llvm::Instruction& access, const llvm::Value& address) const override {
    return grid_.contention(access, address);
  }
  bool linearize_sync(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena,
                      llvm::IRBuilderBase& builder) const override;
  bool call_export(const LinearCall& call, llvm::ArrayRef<llvm::Value*> shadows) const override;
  void before_return(llvm::Value& arena, llvm::IRBuilderBase& builder) const override;
  void finish_forward(llvm::ArrayRef<llvm::Function*> functions) override;
  std::optional<Refusal> finish_reverse(std::vector<llvm::Function*>& functions) override;
  [[nodiscard]] detail::KernelNeeds needs() const override { return needs_; }

 private:
  void choose_kernels(llvm::ArrayRef<llvm::Function*> functions);
  void tune_loops(llvm::Function& reverse, bool is_tape_on_stack);

  const Activity& activity_;
  const Flow& flow_;
  Grid grid_;
  detail::KernelNeeds needs_{};
  std::unique_ptr<SharedMemory> shared_;
};

}  // namespace ebb::compiler
