#include "linker/companion.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "linker/errors.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Each text has a namespace of its own, so that neither Ebb's headers nor another text can hide its names.
std::string source_for(const Catalogue& catalogue) {
  std::set<std::string> texts;
  for (const Binary* binary : catalogue.binaries())
    for (const StoredFile& file : binary->files)
      for (const StoredFile::Companion& companion : file.companions) texts.insert(companion.text);
  // A marked definition makes the plugin instantiate the partial derivatives.
  std::string source =
      "#include <ebb/detail/enzyme/rules.hpp>\n#include <ebb/detail/rules/functions.hpp>\n#include <ebb/rule.hpp>\n"
      "EBB_REVERSE_DIFFERENTIABLE void ebb_companion() {}\n";
  for (const auto [index, text] : enumerate(texts))
    source += "namespace from_c_" + std::to_string(index) + " {\n" + text + "}\n";
  return source;
}

/// Returns the sizes and times of Ebb's headers and plugin.
std::string state_of_installation(StringRef compiler) {
  const std::string prefix = sys::path::parent_path(sys::path::parent_path(compiler)).str();
  std::set<std::string> states;
  std::error_code error;
  for (sys::fs::recursive_directory_iterator next(prefix + "/lib/ebb", error), end; next != end; next.increment(error))
    if (const auto status = next->status())
      states.insert(next->path() + std::to_string(status->getSize()) + " " +
                    std::to_string(status->getLastModificationTime().time_since_epoch().count()));
  return join(states, "\n");
}

}  // namespace

Binary compile_companion(const Catalogue& catalogue, StringRef compiler, const Cache& cache) {
  const std::string source = source_for(catalogue);
  const std::string object = *cache.get(source + state_of_installation(compiler), [&] {
    const std::string output = temporary_file("o");
    const std::string input = temporary_file("cpp", "#line 1 \"/ebb/companion.cpp\"\n" + source);
    if (run_program({compiler, "-std=c++17", "-w", "-fPIC", "-c", input, "-o", output}) != 0)
      fail("cannot compile the rules that the C files of this program need",
           "declare each function with the same types in all files, and give it at most one rule for each mode");
    return contents_of(output);
  });
  Binary companion = Binary::read(MemoryBuffer::getMemBufferCopy(object));
  companion.files.front().exposed.clear();
  return companion;
}

}  // namespace ebb::compiler
