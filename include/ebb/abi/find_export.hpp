// Finds exported derivatives in all the files that the process has loaded.
//
// The search uses ELF notes and not symbols. So it makes no difference whether a function is hidden or local, how its
// library was opened, or how many copies of this runtime there are.
#pragma once

#include <ebb/abi/exports.hpp>
#include <optional>

namespace ebb::detail {

struct Search {
  const Export* wanted = nullptr;  ///< An export that has an entry, or failing that, one that has a problem.
  const Export* other_mode = nullptr;
  std::optional<std::uint32_t> unknown_version;  ///< The version of an unreadable note in the function's own file.
};

Search find_export(const void* function, Mode mode);

}  // namespace ebb::detail
