#include "frontend/text_file.hpp"

#include <llvm/Support/Path.h>

#include "emit/statement.hpp"
#include "frontend/report.hpp"

namespace ebb::compiler {

TextFile::TextFile(std::string path, clang::CompilerInstance& compiler)
    : path_(std::move(path)),
      compiler_(compiler),
      title_("// The derivatives that " +
             comment_for(llvm::sys::path::filename(compiler.getFrontendOpts().Inputs.front().getFile()).str()) +
             " requests, written by ebb++ --emit-derivatives.") {}

bool TextFile::may_be_written(bool has_requests) const {
  const auto earlier =
      llvm::sys::fs::is_regular_file(path_) ? llvm::MemoryBuffer::getFile(path_) : std::errc::invalid_argument;
  if (compiler_.getLangOpts().CUDA) {
    fail("cannot write the derivatives of a CUDA file as C++", "request serial code in a C++ file");
  } else if (!has_requests) {
    fail("this file requests no derivative, so there is none to write",
         "call ebb::gradient, ebb::jvp or ebb::split in it");
  } else if (earlier && (*earlier)->getBufferSize() > 0 && !(*earlier)->getBuffer().starts_with(title_)) {
    fail("will not replace '" + path_ + "', which holds something other than this file's derivatives",
         "write --emit-derivatives OUTPUT SOURCE, with one source for each output");
  }
  return !compiler_.getDiagnostics().hasErrorOccurred();
}

void TextFile::write(llvm::StringRef text) const {
  llvm::Error failure = llvm::writeToOutput(path_, [&](llvm::raw_ostream& stream) {
    stream << title_ << '\n' << text;
    return llvm::Error::success();
  });
  if (failure)
    fail("cannot write the derivatives: " + llvm::toString(std::move(failure)),
         "name a file in a folder that you may write");
}

void TextFile::fail(const std::string& problem, const std::string& remedy) const {
  report_error(compiler_.getASTContext(), {}, problem, remedy);
}

}  // namespace ebb::compiler
