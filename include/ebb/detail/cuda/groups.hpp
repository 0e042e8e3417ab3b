// Divides a gather among the threads of a group. A group is the threads of a block that differ only in `axes`, which
// are consecutive coordinates with a bit for each. A member's *place* is its rank within the group.
#pragma once

#include <ebb/detail/cuda/thread.hpp>

namespace ebb::detail::device_support {

__device__ inline unsigned group_size(unsigned axes) {
  return ((axes & 1) != 0 ? blockDim.x : 1) * ((axes & 2) != 0 ? blockDim.y : 1) * ((axes & 4) != 0 ? blockDim.z : 1);
}

/// Returns the size of records of this many bytes for each thread. The block is rounded up, to keep the next aligned.
__device__ inline std::size_t bytes_for_block(std::size_t each) {
  return each * cuda::round_up(cuda::block_size(), shared_alignment);
}

__device__ inline unsigned place_in_group(unsigned axes) {
  return ((axes & 1) != 0 ? threadIdx.x : 0) + ((axes & 2) != 0 ? threadIdx.y * group_size(axes & 1) : 0) +
         ((axes & 4) != 0 ? threadIdx.z * group_size(axes & 3) : 0);
}

/// Returns the distance in rank between neighbouring members.
__device__ inline unsigned member_distance(unsigned axes) { return group_size((axes - 1) & ~axes); }

/// Returns the rank within the block of the member at `place`. The caller may know the distance as a constant.
__device__ inline unsigned rank_of_member(unsigned axes, unsigned place, unsigned distance) {
  const unsigned before = (axes - 1) & ~axes;
  return place_in_group(before) + (distance * (place + (group_size(axes) * place_in_group(~(axes | before)))));
}

__device__ inline unsigned coordinate_of_member(unsigned axes, unsigned place, unsigned axis) {
  const unsigned own = 1U << axis;
  const unsigned rest = place / group_size(axes & (own - 1));
  return axes < 2 * own ? rest : rest % group_size(own);
}

/// The threads that gather one iteration divide the group's members into equal parts. This returns the first member of
/// the thread's part if `next` is 0, and of the next part if it is 1. A thread that is left over has an empty part.
__device__ inline unsigned first_term(unsigned axes, unsigned stride, unsigned next) {
  const unsigned size = group_size(axes);
  const unsigned parts = size / stride;
  const unsigned part = (place_in_group(axes) / stride) + next;
  return part < parts ? part * size / parts : size;
}

}  // namespace ebb::detail::device_support
