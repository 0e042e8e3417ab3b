// Why a derivative cannot be made, as a value that the frontend turns into diagnostics.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>

#include <string>
#include <vector>

#include "core/program.hpp"

namespace ebb::compiler {

struct Refusal {
  std::string problem;
  std::string detail;  ///< An optional note at the same place.
  std::string remedy;
  std::vector<Place> places;  ///< The statement, then the calls that lead to it.
  const Request* request = nullptr;
  const llvm::Instruction* instruction = nullptr;
};

/// The absolute path of a scope's file.
std::string path_of(const llvm::DIScope& scope);

/// The line of an instruction, then those of the calls through which it was inlined.
std::vector<Place> places_of(const llvm::Instruction& instruction);
std::vector<Place> places_of(const llvm::DILocation* at);

/// "flow.cpp:41", for an error at run time.
std::string short_text(const Place& place);

/// "f(double)" for a mangled name.
std::string readable_name(const llvm::GlobalValue& symbol);

}  // namespace ebb::compiler
