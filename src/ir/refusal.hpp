// A *refusal* says why a derivative cannot be made. The frontend turns it into diagnostics.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>

#include <string>
#include <vector>

#include "ir/program.hpp"

namespace ebb::compiler {

struct Refusal {
  std::string problem;
  std::string detail;  ///< An optional note at the same place.
  std::string remedy;
  std::vector<Place> places;  ///< The statement, then the calls that lead to it.
  const Request* request = nullptr;
  const llvm::Instruction* instruction = nullptr;
};

/// One error or note of a diagnostic.
struct Message {
  bool is_error;
  std::optional<Place> place;
  std::string text;
};

/// Words each refusal once, at the innermost of its places that is in the user's own code.
std::vector<Message> messages_for(llvm::ArrayRef<Refusal> refusals, llvm::function_ref<bool(const Place&)> is_users);

/// Returns the absolute path of a scope's file.
std::string path_of(const llvm::DIScope& scope);

/// Returns the line of an instruction, followed by the lines of the calls through which it was inlined.
std::vector<Place> places_of(const llvm::Instruction& instruction);
std::vector<Place> places_of(const llvm::DILocation* at);

/// Returns a text such as "flow.cpp:41", for an error at run time.
std::string short_text(const Place& place);

/// Returns the demangled name, such as "f(double)".
std::string readable_name(const llvm::GlobalValue& symbol);

}  // namespace ebb::compiler
