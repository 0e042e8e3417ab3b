// Reads the call of a *routine*, which is a function on whole arrays with hand-written derivatives. See
// include/ebb/detail/rules/routine.hpp.
//
//   call @enter_routine(%routine, @table, %first, %second, %first.bytes, %second.bytes)
//
// The table says what each array holds and whether it is written. An array that is written may be read too.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "ir/kind.hpp"

namespace ebb::compiler {

struct RoutineArray {
  llvm::Value* address;
  llvm::Value* bytes;
  unsigned address_position;  ///< The position among the arguments, both of the call and of the routine's derivatives.
  unsigned bytes_position;
  std::optional<Kind> kind;  ///< The kind of the entries, or nothing for integers.
  bool is_written;
};

using RoutineArrays = llvm::SmallVector<RoutineArray, 4>;

RoutineArrays arrays_of(const llvm::CallBase& routine);

/// The functions of a detail::RoutineTable.
enum class RoutinePart : std::uint8_t { general, forward, primal, propagate };

llvm::Function& part_of(const llvm::CallBase& routine, RoutinePart part);

}  // namespace ebb::compiler
