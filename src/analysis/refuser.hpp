// What the checks that refuse a derivative have in common.
#pragma once

#include "analysis/flow.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

class Refuser {
 protected:
  Refuser(const Flow& flow, std::vector<Refusal>& refusals)
      : flow_(flow), memory_(flow.memory()), refusals_(refusals) {}

  /// Adds the note "`subject` depends on ..." if there are origins.
  void refuse(const llvm::Instruction& at, const std::string& problem, llvm::StringRef remedy,
              llvm::StringRef subject = "", Groups origins = 0);

  /// What the active numbers that a value's pointers lead to depend on.
  Groups numbers_behind(const llvm::Value& value, bool transitively, bool* reaches_code = nullptr) const;

  const Flow& flow_;
  const Memory& memory_;

 private:
  std::vector<Refusal>& refusals_;
  llvm::DenseSet<const llvm::Instruction*> refused_;
};

}  // namespace ebb::compiler
