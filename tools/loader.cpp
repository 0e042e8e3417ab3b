// What -fplugin names. In another Clang the real plugin would fail on a missing symbol before any of its code ran, so
// this one, which any Clang can load, checks the version first.
#include <clang/Basic/Version.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

[[noreturn]] void stop(const std::string& message) {
  std::fprintf(stderr, "error: %s\n", message.c_str());
  std::_Exit(EXIT_FAILURE);
}

[[gnu::constructor]] void load_plugin() {
  // LLVM keeps its binary interface across patch releases only.
  const std::string needed = CLANG_VERSION_MAJOR_STRING "." + std::to_string(CLANG_VERSION_MINOR);
  const std::string found = clang::getClangFullVersion();
  if (found.find("clang version " + needed + ".") == std::string::npos)
    stop("the Ebb plugin needs Clang " + needed + ", but was loaded into " + found +
         "\nnote: compile with ebb++, or with clang++-" CLANG_VERSION_MAJOR_STRING);
  if (!dlopen("$ORIGIN/ebb/libebb_compiler.so", RTLD_LAZY))
    stop(std::string("cannot load the Ebb plugin: ") + dlerror() +
         "\nnote: install Ebb again, or build it for this Clang");
}

}  // namespace
