// The format in which an object file exports derivatives. Compiled libraries contain it, so a change needs a new
// version.
//
// An ELF note, whose owner is "Ebb" and whose type is the version, leads to an array of Export. The format also fixes
// the head of Arena, and the numbers of Mode, Plane and Trace.
#pragma once

#include <ebb/abi/arena.hpp>
#include <ebb/abi/plugin.hpp>

namespace ebb::detail {

inline constexpr char export_owner[] = "Ebb";
inline constexpr std::uint32_t export_version = 1;

/// An export's mode is Mode::forward, Mode::split or one of the next three. `pattern_export` is the forward derivative
/// that carries sparsity patterns.
inline constexpr Mode pattern_export{3};
/// `twice_export` is the forward derivative that has exports of its own. Its `entry` takes the parameters of a thunk's
/// derivative.
inline constexpr Mode twice_export{4};
/// An export in split mode may have a second row of this mode, for use in the steps of a checkpointed loop. Its `entry`
/// also announces its effects (loops.hpp), and the first row's `propagate` reverses it. Its own `propagate` is the
/// address of `support::replays`, which tells what copy of the runtime it calls. Its `written` is zero unless it may
/// free memory that is older than the call. Its `problem` is a clause that names an obstacle.
inline constexpr Mode replay_export{5};

struct ExportNote {
  std::int32_t distance;  ///< The number of bytes from this field to the array.
  std::uint32_t count;
};

/// One derivative of one function. The arguments are its object, its parameters, then room for its result. Each
/// argument is passed by address, except that a pointer or a reference is passed as it is. Where a shadow is null,
/// derivatives are looked up by address.
struct Export {
  const void* function;
  /// The derivative, or null if `problem` says why there is none. In split mode it returns the frame.
  void* (*entry)(Arena& arena, void* const* arguments, void* const* shadows);
  void (*propagate)(void* frame, Arena& arena);
  const char* name;
  const char* problem;
  ArgumentSet written;  ///< The arguments that the function writes, not counting the result.
  ArgumentSet dirty;    ///< The arguments in which the function stores active numbers.
  ArgumentSet paired;   ///< The arguments whose derivatives are copied in and out. Their shadows must be null.
  std::uint8_t argument_count;
  Mode mode;
  bool writes_globals;
};

}  // namespace ebb::detail
