// The linker's command line, which the link step runs once or twice.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

namespace ebb::compiler {

class Command {
 public:
  /// The first word is the name under which the link step was run, such as "ld.lld". It chooses the real linker.
  Command(llvm::ArrayRef<const char*> words, llvm::StringRef own_path);

  /// Whether the command makes a program or a shared library, as opposed to an object file or a report.
  [[nodiscard]] bool makes_binary() const;

  /// Runs the linker with these objects added, and returns its exit status.
  [[nodiscard]] int run(llvm::ArrayRef<std::string> objects = {}) const;

  /// Runs the *trial link*, which strips nothing and tolerates missing symbols. Its messages go to a file.
  [[nodiscard]] int run_trial(llvm::StringRef messages) const;

  [[nodiscard]] bool strips() const;
  [[nodiscard]] bool is_shared() const { return has({"-shared", "--shared", "-Bshareable"}); }

  /// Whether a symbol may have several strong definitions, so that a stored one need not be the one that is linked.
  [[nodiscard]] bool allows_duplicates() const { return has({"--allow-multiple-definition", "muldefs", "-zmuldefs"}); }

  std::string output;
  std::vector<std::string> folders;  ///< The folders of the shared libraries that are named, then those of -L.
  llvm::StringSet<> redirected;      ///< The symbols of --wrap and --defsym.

 private:
  [[nodiscard]] bool has(llvm::ArrayRef<llvm::StringRef> options) const;
  [[nodiscard]] std::vector<llvm::StringRef> values_of(llvm::StringRef option) const;
  [[nodiscard]] int execute(std::vector<llvm::StringRef> words, std::optional<llvm::StringRef> messages) const;

  std::string linker_;
  std::vector<std::string> words_;
};

}  // namespace ebb::compiler
