// What `ebb++ --explain` prints about one request.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <map>

#include "ir/program.hpp"

namespace ebb::compiler {

class Remarks {
 public:
  Remarks(Request request, const Program& program) : request_(std::move(request)), program_(program) {}

  /// The remark is attached to the innermost of the instruction's lines that is in the user's own files.
  void add(const llvm::Instruction& at, const llvm::Twine& text);
  void add(const llvm::Loop& loop, const llvm::Twine& text);

  void print(llvm::raw_ostream& stream) const;

 private:
  void add(llvm::ArrayRef<Place> places, const llvm::Twine& text);

  Request request_;
  const Program& program_;
  /// For each file and line, this holds each text and how often it was added.
  std::map<std::pair<std::string, unsigned>, llvm::MapVector<std::string, unsigned, std::map<std::string, unsigned>>>
      lines_;
};

/// Returns the user's variable that holds a value, or that an address lies in. The result is null for a temporary.
const llvm::DILocalVariable* variable_of(const llvm::Value& value, const Program& program);
const llvm::DILocalVariable* variable_behind(const llvm::Value& address, const Program& program);

}  // namespace ebb::compiler
