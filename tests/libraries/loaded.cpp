// loaded LIBRARY [WORDS]: differentiates through a library that is opened at run time, or expects an error with WORDS.
#include <dlfcn.h>

#include <memory>

#include "../support/check.hpp"
#include "model.hpp"

std::unique_ptr<Law> law;

double energy(const double* x, int n) { return law->energy({x, x + n}) * x[0]; }

int main(int argc, char** argv) {
  void* library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (!library) return 2;
  law.reset(reinterpret_cast<decltype(&make_law)>(dlsym(library, "make_law"))());
  if (argc > 2) {
    check::throws([] { CHECK_MODES(energy); }, argv[2]);
  } else {
    CHECK_MODES(energy);
  }
  law.reset();
  dlclose(library);
  return check::failures;
}
