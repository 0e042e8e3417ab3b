// The file that --emit-derivatives writes. It replaces only what an earlier run wrote for the same source.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

namespace ebb::compiler {

class TextFile {
 public:
  TextFile(std::string path, clang::CompilerInstance& compiler);

  /// Reports why not.
  [[nodiscard]] bool may_be_written(bool has_requests) const;

  void write(llvm::StringRef text) const;

 private:
  void fail(const std::string& problem, const std::string& remedy) const;

  std::string path_;
  clang::CompilerInstance& compiler_;
  std::string title_;  ///< The first line.
};

}  // namespace ebb::compiler
