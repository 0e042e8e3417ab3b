// Chooses a program's features and flags from its seed, and writes it.
#pragma once

#include <string>

#include "calls.hpp"
#include "core.hpp"
#include "memory.hpp"
#include "short_cuts.hpp"

namespace random_programs::wide {

inline const Feature& pick(Generator& generator, std::initializer_list<const Features*> lists) {
  std::vector<const Feature*> choices;
  for (const Features* list : lists)
    for (const Feature& feature : *list) choices.insert(choices.end(), feature.weight, &feature);
  return *choices[generator.below(choices.size())];
}

/// The first line is for run.sh: `// seed SEED OPACITY FEATURE,... FLAG...`.
inline std::string program(int seed) {
  Generator generator(seed);
  std::vector<const Feature*> chosen;
  for (const Features* list : {&modes, &courses, &layouts, &callables}) chosen.push_back(&pick(generator, {list}));
  for (unsigned wanted = generator.below(3) == 0 ? 2 : 1; wanted > 0; --wanted) {
    const Feature& feature = pick(generator, {&overlaps, &globals, &buffers, &mixed_structs, &hash_maps, &hierarchies,
                                              &templates, &c_library, &opaque_calls});
    if (&feature != chosen.back()) chosen.push_back(&feature);
  }

  if (seed >= first_special_seed) chosen.push_back(&short_cuts);

  generator.add(core);
  std::string names;
  Opacity opacity = Opacity::none;
  for (const Feature* feature : chosen) {
    generator.add(feature->rules);
    names.append(names.empty() ? "" : ",").append(feature->name);
    opacity = std::max(opacity, feature->opacity);
  }
  // Ebb's own stages ignore -O, so most programs skip the optimiser. The rest test what Ebb tells it.
  std::string flags = generator.below(16) == 0 && opacity != Opacity::hiding ? "-O2" : "-O0";
  if (opacity != Opacity::none && flags == "-O0" && generator.below(2) == 0)
    flags += " --system-header-prefix=library.hpp";

  constexpr std::string_view opacities[] = {"visible", "harmless", "hiding"};
  const std::string number = std::to_string(seed);
  return "// seed " + number + " " + std::string(opacities[static_cast<int>(opacity)]) + " " + names + " " + flags +
         "\n#include \"library.hpp\"\n#include \"prelude.hpp\"\nnamespace seed_" + number +
         " {\nusing namespace random_programs::wide;\n" + generator.expand("program") +
         "const Registration registration(" + number + ", run);\n}\n";
}

}  // namespace random_programs::wide
