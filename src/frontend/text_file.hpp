// Writes the output file of --emit-derivatives. The file's first line names its source, and an existing file that is
// not empty is replaced only if it has the same first line.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

namespace ebb::compiler {

class TextFile {
 public:
  TextFile(std::string path, clang::CompilerInstance& compiler);

  /// Reports the reason if the file may not be written.
  [[nodiscard]] bool may_be_written(bool has_requests) const;

  void write(llvm::StringRef text) const;

 private:
  void fail(const std::string& problem, const std::string& remedy) const;

  std::string path_;
  clang::CompilerInstance& compiler_;
  std::string title_;  ///< The file's first line.
};

}  // namespace ebb::compiler
