// Refuses to pass the tape's active numbers to an MPI call for which the tape has no derivative.
#pragma once

#include "mpi/shape.hpp"

namespace ebb::detail::mpi {

/// Refuses the call if its datatype has the numbers of a tape that is recording. It is for one-sided calls.
inline void refuse_recorded(const char* call, MPI_Datatype type) {
  const Taping* taping = has_number_datatypes() ? shape_of(type)->taping() : nullptr;
  if (taping && taping->is_recording())
    refuse(call,
           "this call has no derivative on the tape; use one that docs/mpi.md lists, or give it the numbers' plain "
           "values");
}

/// Refuses the call if a buffer has an active number.
inline void refuse_active(const char* call, const void* buffer, int count, MPI_Datatype type) {
  if (!has_number_datatypes() || count <= 0) return;
  const Region region = Region::of(buffer, count, type);
  const Taping* taping = region.shape->taping();
  if (!taping || !taping->is_recording()) return;
  region.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content, bool) {
    if (taping->is_active(region.base + offset)) refuse_recorded(call, type);
  });
}

}  // namespace ebb::detail::mpi
