#include "linker/command.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include "linker/errors.hpp"
#include "linker/files.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringRef strip_options[] = {"-s", "-S", "--strip-all", "--strip-debug", "-strip-all", "-strip-debug"};

/// Clang looks beside itself, and then along PATH.
std::string find_linker(StringRef name, StringRef own_path) {
  if (const auto chosen = sys::Process::GetEnv("EBB_LINKER"); chosen && !chosen->empty()) {
    const auto found = sys::findProgramByName(*chosen);
    return found ? *found : *chosen;
  }
  const std::string path = sys::Process::GetEnv("PATH").value_or("");
  SmallVector<StringRef> folders{sys::path::parent_path(EBB_CLANG)};
  append_range(folders, split(path, ':'));
  for (const StringRef folder : folders)
    if (const auto found = sys::findProgramByName(name, folder); found && !sys::fs::equivalent(*found, own_path))
      return *found;
  fail("cannot find the linker '" + name + "'", "install it, or set EBB_LINKER to its path");
}

}  // namespace

Command::Command(ArrayRef<const char*> words, StringRef own_path)
    : linker_(find_linker(sys::path::filename(words.front()), own_path)) {
  BumpPtrAllocator memory;
  SmallVector<const char*> expanded(words.drop_front());
  if (llvm::Error error = cl::ExpansionContext(memory, cl::TokenizeGNUCommandLine).expandResponseFiles(expanded))
    fail(toString(std::move(error)));
  words_.assign(expanded.begin(), expanded.end());
  if (const auto last = find(reverse(words_), "-o"); last != words_.rend() && last != words_.rbegin())
    output = *std::prev(last);
  // GCC leaves the default name to the linker.
  if (output.empty() && any_of(words_, [](StringRef word) { return word.ends_with("crt1.o"); })) output = "a.out";
  for (const StringRef word : words_)
    if (!word.starts_with("-") && sys::path::filename(word).contains(".so"))
      folders.push_back((word.contains('/') ? sys::path::parent_path(word) : ".").str());
  for (const StringRef folder : values_of("-L")) folders.push_back(folder.str());
  for (const StringRef option : {"--wrap", "-wrap", "--defsym", "-defsym"})
    for (const StringRef value : values_of(option)) redirected.insert(value.split('=').first);
}

bool Command::has(ArrayRef<StringRef> options) const {
  return any_of(words_, [&](StringRef word) { return is_contained(options, word); });
}

std::vector<StringRef> Command::values_of(StringRef option) const {
  std::vector<StringRef> values;
  for (const auto [index, whole] : enumerate(words_))
    if (StringRef word = whole; word.consume_front(option))
      values.push_back(word.empty() && index + 1 < words_.size() ? StringRef(words_[index + 1]) : word.ltrim('='));
  return values;
}

bool Command::makes_binary() const {
  const bool is_device = sys::fs::exists(output) && !sys::fs::is_regular_file(output);
  return !output.empty() && !is_device && !has({"-r", "--relocatable", "-Ur", "--version", "--help"});
}

bool Command::strips() const { return has(strip_options); }

/// The added objects come before every archive, so that the linker searches those for what the objects need.
int Command::run(ArrayRef<std::string> objects) const {
  std::vector<StringRef> words(words_.begin(), words_.end());
  const auto start = find_if(words, [](StringRef word) { return sys::path::filename(word).starts_with("crtbegin"); });
  words.insert(start == words.end() ? words.begin() : std::next(start), objects.begin(), objects.end());
  return execute(words, std::nullopt);
}

int Command::run_trial(StringRef messages) const {
  std::vector<StringRef> words(words_.begin(), words_.end());
  erase_if(words, [](StringRef word) { return is_contained(strip_options, word); });
  words.insert(words.end(), {"--warn-unresolved-symbols", "--no-fatal-warnings"});
  return execute(words, messages);
}

int Command::execute(std::vector<StringRef> words, std::optional<StringRef> messages) const {
  // A program that takes code from this library will know it by its build ID.
  if (is_shared()) words.insert(words.begin(), "--build-id");
  std::string indirect;
  if (!sys::commandLineFitsWithinSystemLimits(linker_, words)) {
    std::string text;
    raw_string_ostream stream(text);
    for (const StringRef word : words) sys::printArg(stream << '\n', word, /*Quote=*/true);
    indirect = "@" + temporary_file("rsp", text);
    words = {indirect};
  }
  words.insert(words.begin(), linker_);
  return run_program(words, messages);
}

}  // namespace ebb::compiler
