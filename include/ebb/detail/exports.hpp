// The format in which an object file exports derivatives. Libraries keep it, so a change needs a new version.
//
// An ELF note, whose owner is "Ebb" and whose type is the version, leads to an array of Export. The
// format also fixes the head of Arena, and the numbers of Mode, Plane and Trace.
#pragma once

#include <ebb/detail/arena.hpp>
#include <ebb/detail/plugin.hpp>

namespace ebb::detail {

inline constexpr char export_owner[] = "Ebb";
inline constexpr std::uint32_t export_version = 1;

/// Beside Mode::forward and Mode::split: the forward derivative that carries patterns,
inline constexpr Mode pattern_export{3};
/// and the one that has exports of its own. Its `entry` takes the parameters of a thunk's derivative.
inline constexpr Mode twice_export{4};

struct ExportNote {
  std::int32_t distance;  ///< From this field to the array.
  std::uint32_t count;
};

/// One derivative of one function. The arguments are its object, its parameters, then room for its result.
/// Each is passed by address, except that a pointer or a reference is passed as it is. Where a shadow is
/// null, derivatives are looked up by address.
struct Export {
  const void* function;
  /// Null if there is a problem. In split mode it returns the frame.
  void* (*entry)(Arena& arena, void* const* arguments, void* const* shadows);
  void (*propagate)(void* frame, Arena& arena);
  const char* name;
  const char* problem;
  ArgumentSet written;  ///< Not counting the result.
  ArgumentSet dirty;    ///< Active numbers are stored there.
  ArgumentSet paired;   ///< Their shadows must be null.
  std::uint8_t argument_count;
  Mode mode;
  bool writes_globals;
};

}  // namespace ebb::detail
