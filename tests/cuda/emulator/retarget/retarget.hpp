// The steps that turn a module of device code into one that runs on the emulator's runtime.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <string>
#include <vector>

#include "../abi.hpp"

namespace emulator {

/// Says where each instruction came from, for the runtime's reports.
class Places {
 public:
  llvm::Constant* add(const llvm::Instruction& instruction);
  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_{"a function of libdevice"};
};

std::string place_of(const llvm::Instruction& instruction);

[[noreturn]] void refuse(const llvm::Twine& problem);

/// Calls one of the functions in abi.hpp.
llvm::CallInst* call_runtime(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments);

template <class Enumeration>
llvm::Value* code_of(llvm::IRBuilderBase& builder, Enumeration value) {
  return builder.getInt32(static_cast<unsigned>(value));
}

/// Replaces inline PTX that shuffles, or that reads the lane, with NVVM's intrinsics.
void lower_lane_assembly(llvm::Function& function);

/// Replaces the atomics that are written in assembly.
void lower_atomic_assembly(llvm::Function& function);

/// Replaces NVVM's intrinsics, other inline PTX and CUDA's system calls, or refuses them.
void lower_builtins(llvm::Function& function, Places& places);

/// Sends every access that may leave the function's own variables through the runtime.
void instrument_accesses(llvm::Function& function, Places& places);

/// Defines `emulator_program`, and hides everything else from the host's half, which uses the same names.
void describe_program(llvm::Module& module, const Places& places);

}  // namespace emulator
