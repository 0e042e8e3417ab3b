// What `ebb++ --explain` prints about one request.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <map>

#include "core/library.hpp"

namespace ebb::compiler {

class Remarks {
 public:
  Remarks(const Request& request, const Library& library) : request_(request), library_(library) {}

  /// The remark stands at the innermost of the instruction's lines that is the user's own.
  void add(const llvm::Instruction& at, const llvm::Twine& text);
  void add(const llvm::Loop& loop, const llvm::Twine& text);

  void print(llvm::raw_ostream& stream) const;

 private:
  void add(llvm::ArrayRef<Place> places, const llvm::Twine& text);

  const Request& request_;
  const Library& library_;
  /// By file and line: each text, and how often it was said.
  std::map<std::pair<std::string, unsigned>, llvm::MapVector<std::string, unsigned, std::map<std::string, unsigned>>>
      lines_;
};

/// The user's variable that holds a value, or that an address lies in. It is null for a temporary.
const llvm::DILocalVariable* variable_of(const llvm::Value& value, const Library& library);
const llvm::DILocalVariable* variable_behind(const llvm::Value& address, const Library& library);

}  // namespace ebb::compiler
