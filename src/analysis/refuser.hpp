// The base class of the checks that refuse a derivative.
#pragma once

#include "analysis/flow.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

class Refuser {
 protected:
  Refuser(const Flow& flow, std::vector<Refusal>& refusals)
      : flow_(flow), memory_(flow.memory()), refusals_(refusals) {}

  /// Adds a refusal, unless this check has already refused the instruction. If there are origins, the refusal gets the
  /// note "`subject` depends on ...".
  void refuse(const llvm::Instruction& at, const std::string& problem, llvm::StringRef remedy,
              llvm::StringRef subject = "", Origins origins = 0);

  /// Returns the origins of the active numbers that a value's pointers lead to.
  Origins numbers_behind(const llvm::Value& value) const;

  const Flow& flow_;
  const Memory& memory_;

 private:
  std::vector<Refusal>& refusals_;
  llvm::DenseSet<const llvm::Instruction*> refused_;
};

}  // namespace ebb::compiler
