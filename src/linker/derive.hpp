// Makes the derivatives for which one file waits: it imports, merges, runs the stages, attaches and compiles.
//
// Each file's requests get a Program of their own. So they keep their own options and rules, and a change to one file
// does not undo the cached results of the others.
#pragma once

#include "linker/catalogue.hpp"
#include "linker/files.hpp"

namespace ebb::compiler {

struct Job {
  Source source;
  Source support;  ///< The file itself, or the companion if the file is C.
  std::vector<const Waiting*> waiting;
  bool is_shared;
};

/// Returns an object file, which is empty if every request keeps its fallback. Returns nothing after it has reported
/// refusals.
std::optional<std::string> derive(const Job& job, const Catalogue& catalogue, const Cache& cache);

}  // namespace ebb::compiler
