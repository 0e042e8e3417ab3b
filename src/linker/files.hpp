// The link step's temporary files, its cache, and the programs that it runs.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <string>

namespace ebb::compiler {

/// Returns the path of a new file, which is removed when the process ends.
std::string temporary_file(llvm::StringRef suffix, llvm::StringRef contents = "");

std::string contents_of(llvm::StringRef path);

/// Returns the exit status. The program's standard error goes to the file `messages`, if there is one.
int run_program(llvm::ArrayRef<llvm::StringRef> words, std::optional<llvm::StringRef> messages = std::nullopt);

/// Keeps results in $EBB_CACHE_DIR, or else in the user's cache folder. A result that is unused for a week is removed.
class Cache {
 public:
  /// `tool` is the link step's own file. Another build of it shares no result with this one.
  explicit Cache(llvm::StringRef tool);

  /// Returns what `make` gave for the same key before, or else calls it. A failure is not kept, and a cache that
  /// cannot be written only costs time.
  std::optional<std::string> get(llvm::StringRef key, llvm::function_ref<std::optional<std::string>()> make) const;

 private:
  std::string folder_;
  std::string version_;
};

}  // namespace ebb::compiler
