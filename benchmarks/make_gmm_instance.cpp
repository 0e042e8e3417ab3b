// Prints a repeatable random instance of the gmm workload, in ADBench's format.
#include <cstdio>
#include <cstdlib>

#include "normal_sample.hpp"

namespace {

/// Zero unless the text is a positive whole number.
std::size_t parse_size(const char* text) {
  char* end = nullptr;
  const long size = std::strtol(text, &end, 10);
  return *end == '\0' && size > 0 ? size : 0;
}

void print_rows(const std::vector<double>& values, std::size_t row_length) {
  for (std::size_t i = 0; i < values.size(); ++i) std::printf("%f%c", values[i], (i + 1) % row_length ? ' ' : '\n');
}

int usage() {
  std::fputs("usage: make_gmm_instance DIMENSION COMPONENTS POINTS\n", stderr);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return usage();
  const std::size_t dim = parse_size(argv[1]), components = parse_size(argv[2]), points = parse_size(argv[3]);
  if (dim == 0 || components == 0 || points == 0) return usage();

  const std::size_t packed = dim * (dim + 1) / 2;
  std::printf("%zu %zu %zu\n", dim, components, points);
  print_rows(normal_sample(components, 1), 1);                // log-weights
  print_rows(sample(components * dim, 0, 1, 2), dim);         // means
  print_rows(normal_sample(components * packed, 3), packed);  // factors
  print_rows(normal_sample(points * dim, 4), dim);            // points
  std::puts("1.000000 0");                                    // the prior's gamma and m
}
