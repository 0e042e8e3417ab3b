#include "linker/files.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Signals.h>

#include "linker/errors.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t hash_bytes = 16;

std::string hash_of(StringRef bytes) { return toHex(BLAKE3::hash<hash_bytes>(arrayRefFromStringRef(bytes))); }

llvm::Error write_file(StringRef path, StringRef contents) {
  return writeToOutput(path, [&](raw_ostream& stream) {
    stream << contents;
    return llvm::Error::success();
  });
}

}  // namespace

std::string temporary_file(StringRef suffix, StringRef contents) {
  SmallString<0> path;
  if (const std::error_code error = sys::fs::createTemporaryFile("ebb", suffix, path))
    fail("cannot create a temporary file: " + error.message(), "set TMPDIR to a folder that you can write");
  sys::RemoveFileOnSignal(path);
  if (llvm::Error error = write_file(path, contents)) fail(toString(std::move(error)));
  return path.str().str();
}

std::string contents_of(StringRef path) {
  const auto file = MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

int run_program(ArrayRef<StringRef> words, std::optional<StringRef> messages) {
  std::string problem;
  const int status =
      sys::ExecuteAndWait(words.front(), words, std::nullopt, {std::nullopt, std::nullopt, messages}, 0, 0, &problem);
  if (status < 0) fail("cannot run '" + words.front() + "': " + problem);
  return status;
}

Cache::Cache(StringRef tool) {
  SmallString<0> users;
  if (sys::path::cache_directory(users)) sys::path::append(users, "ebb");
  folder_ = sys::Process::GetEnv("EBB_CACHE_DIR").value_or(users.str().str());
  version_ = hash_of(contents_of(tool));
}

/// An entry starts with the hash of the rest, so that a damaged one is made again.
std::optional<std::string> Cache::get(StringRef key, function_ref<std::optional<std::string>()> make) const {
  if (folder_.empty()) return make();
  // LLVM prunes only the files with this prefix.
  const std::string path = folder_ + "/llvmcache-" + hash_of(version_ + key.str());
  const std::string entry = contents_of(path);
  if (const StringRef kept = StringRef(entry).substr(2 * hash_bytes); StringRef(entry).starts_with(hash_of(kept)))
    return kept.str();
  std::optional<std::string> result = make();
  if (result && !sys::fs::create_directories(folder_)) consumeError(write_file(path, hash_of(*result) + *result));
  pruneCache(folder_, {.MaxSizeBytes = std::uint64_t{1} << 30U});
  return result;
}

}  // namespace ebb::compiler
