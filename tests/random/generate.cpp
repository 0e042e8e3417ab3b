// generate [--wide] FIRST COUNT: writes the random programs with these seeds.
#include <bitset>
#include <iostream>
#include <string>

#include "generator.hpp"
#include "grammar.hpp"
#include "wide/program.hpp"

namespace random_programs {
namespace {

/// Writes one test, which compares all the programs with dual numbers.
void write_for_duals(int first, int end) {
  std::string list;
  std::cout << "#include \"harness.hpp\"\nusing namespace random_programs;\n";
  for (int seed = first; seed < end; ++seed) {
    Generator generator(seed);
    std::bitset<feature_count> features;
    const unsigned density = 1 + generator.below(4);
    for (int feature = 0; feature < feature_count; ++feature)
      features[feature] = feature == always || generator.below(7) < density;
    features[loops] = generator.below(4) != 0;
    Generator::Group rules;
    for (const Rule& rule : grammar)
      if (features[rule.feature]) rules.push_back({rule.symbol, rule.weight, rule.text});
    generator.add(rules);

    const std::string name = "seed_" + std::to_string(seed);
    std::cout << "namespace " << name << " {\n" << generator.expand("program") << "}\n";
    list += "PROGRAM(" + std::to_string(seed) + (features[floats] ? ", 1e-4, " : ", 1e-11, ") + name + "::f),\n";
  }
  std::cout << "int main() { return compare_all({\n" << list << "}); }\n";
}

}  // namespace
}  // namespace random_programs

int main(int argc, char** argv) {
  const bool is_wide = argc > 1 && std::string_view(argv[1]) == "--wide";
  if (argc != (is_wide ? 4 : 3)) {
    std::cerr << "usage: generate [--wide] FIRST COUNT\n";
    return 2;
  }
  const int first = std::stoi(argv[argc - 2]);
  const int end = first + std::stoi(argv[argc - 1]);
  if (is_wide) {
    for (int seed = first; seed < end; ++seed) std::cout << random_programs::wide::program(seed);
  } else {
    random_programs::write_for_duals(first, end);
  }
}
