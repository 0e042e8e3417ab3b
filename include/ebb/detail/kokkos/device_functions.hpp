// Stand-ins for the functions of Kokkos that run on a CUDA device, which are mostly a team's collectives. Kokkos's own
// move numbers as pairs of integers, and have a branch for teams smaller than a block, which it never launches.
//
// A team is a block, whose threads lie along y and whose vector lanes lie along x.
#pragma once

#include <Kokkos_Core.hpp>
#include <ebb/ebb.hpp>

namespace ebb::detail {

/// Adapts a stand-in for a device function. Such a stand-in is not given the original.
template <class Rule, std::size_t Serial, class Context, class R, class... Parameters>
struct DeviceStandInAdaptor {
  template <class SameRule>
  using Returned = decltype(SameRule::call(std::declval<Parameters>()...));

  /// The plugin reads this value to learn whether the stand-in accepts the function's parameters.
  enum Fit : std::uint8_t { fits = has<Returned, Rule> };

  __device__ static R call(Parameters... arguments) { return Rule::call(static_cast<Parameters&&>(arguments)...); }
};

namespace kokkos {

using Member = Kokkos::Impl::CudaTeamMember;

/// Returns an array in shared memory. It is declared as bytes, since T may have a constructor.
template <class T, unsigned Count>
__device__ T* shared_array() {
  alignas(T) __shared__ unsigned char bytes[Count * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

}  // namespace kokkos

namespace device_stand_ins {

struct TeamBarrier {
  static constexpr const char* names = "Kokkos::Impl::CudaTeamMember::team_barrier";

  __device__ static void call(const kokkos::Member& /*team*/) { __syncthreads(); }
};

struct TeamBroadcast {
  static constexpr const char* names = "Kokkos::Impl::CudaTeamMember::team_broadcast";

  template <class T>
  __device__ static void call(const kokkos::Member& team, T& value, const int& sender) {
    T* sent = kokkos::shared_array<T, 1>();
    __syncthreads();
    if (threadIdx.x == 0 && team.team_rank() == sender) *sent = value;
    __syncthreads();
    value = *sent;
  }

  template <class Function, class T>
  __device__ static void call(const kokkos::Member& team, const Function& function, T& value, const int& sender) {
    function(value);
    call(team, value, sender);
  }
};

/// The threads join their values into a few slots, one group after another. Each thread then joins the slots.
struct TeamReduce {
  static constexpr const char* names = "Kokkos::Impl::cuda_intra_block_reduction";

  template <class T, class Reducer>
  __device__ static void call(T& value, const Reducer& reducer, int threads) {
    constexpr int most_slots = 32;
    T* slots = kokkos::shared_array<T, most_slots>();
    const int rank = static_cast<int>(threadIdx.y);
    if (threadIdx.x == 0 && rank < most_slots) slots[rank] = value;
    __syncthreads();
    for (int group = 1; group * most_slots < threads; ++group) {
      if (threadIdx.x == 0 && rank / most_slots == group) reducer.join(&slots[rank % most_slots], &value);
      __syncthreads();
    }
    value = slots[0];
    for (int slot = 1; slot < most_slots && slot < threads; ++slot) reducer.join(&value, &slots[slot]);
    __syncthreads();
  }
};

/// Returns the sum of the values of the earlier threads. Each step doubles the number of terms that a thread has.
struct TeamScan {
  static constexpr const char* names = "Kokkos::Impl::CudaTeamMember::team_scan";

  template <class T>
  __device__ static T call(const kokkos::Member& team, const T& value, T* total_of_league) {
    T* sums = kokkos::shared_array<T, largest_block>();
    const int rank = team.team_rank();
    T sum = value;
    for (int distance = 1;; distance *= 2) {
      __syncthreads();
      if (threadIdx.x == 0) sums[rank] = sum;
      __syncthreads();
      if (distance >= team.team_size()) break;
      if (rank >= distance) sum += sums[rank - distance];
    }
    T earlier = rank > 0 ? sums[rank - 1] : T();
    if (!total_of_league) return earlier;
    const int last = team.team_size() - 1;
    T of_other_teams = threadIdx.x == 0 && rank == last ? Kokkos::atomic_fetch_add(total_of_league, sum) : T();
    TeamBroadcast::call(team, of_other_teams, last);
    return earlier += of_other_teams;
  }
};

struct VectorShuffle {
  static constexpr const char* names = "Kokkos::Impl::in_place_shfl_op::operator()";

  template <class Shuffle, class T, IfReal<T> = 0>
  __device__ static void call(const Shuffle& shuffle, T& received, const T& sent, int lane, int width, unsigned mask) {
    received = shuffle.self().do_shfl_op(mask, sent, lane, width);
  }
};

/// A constant view with the trait RandomAccess reads its entries as integers.
struct CachedLoad {
  static constexpr const char* names = "Kokkos::Impl::CudaLDGFetch::operator[]";

  template <class Handle, class Index>
  __device__ static auto call(const Handle& handle, const Index& index) {
    return handle.m_ptr[index];
  }
};

}  // namespace device_stand_ins
}  // namespace ebb::detail
