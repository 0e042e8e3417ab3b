// Finds exported derivatives among all that the process has loaded.
//
// They are found through ELF notes and not symbols. So it makes no difference whether a function is
// hidden or local, how its library was opened, or how many copies of this runtime there are.
#pragma once

#include <ebb/detail/exports.hpp>
#include <optional>

namespace ebb::detail {

struct Search {
  const Export* wanted = nullptr;  ///< One with an entry, or else one with a problem.
  const Export* other_mode = nullptr;
  std::optional<std::uint32_t> unknown_version;  ///< Of a note in the function's own file.
};

Search find_export(const void* function, Mode mode);

}  // namespace ebb::detail
