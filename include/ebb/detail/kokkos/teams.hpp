// Launches the teams of a Kokkos::TeamPolicy on a CUDA device, with the shape and the scratch memory that Kokkos gives
// them. A team is a block, which takes one rank of the league after another.
#pragma once

#include <ebb/detail/kokkos/device_functions.hpp>
#include <ebb/detail/kokkos/reductions.hpp>

namespace ebb::detail::kokkos {

/// A limit on the threads of one launch, which also bounds the scratch memory of level 1.
inline constexpr std::int64_t most_team_threads = std::int64_t{1} << 20;

template <class Work>
__global__ __launch_bounds__(largest_block) void each_team(KernelArgument<Work> argument) {
  argument.work();
}

template <class Tag, class Functor>
struct League {
  /// Calls the functor for each of this block's ranks.
  template <class... Rest>
  __device__ void operator()(Rest&... rest) const {
    extern __shared__ double near_scratch[];
    for (std::int64_t rank = blockIdx.x; rank < size; rank += gridDim.x) {
      const Member team(near_scratch, reserved_bytes, near_bytes, far_scratch + (blockIdx.x * far_words),
                        far_words * sizeof(double), static_cast<int>(rank), size);
      call_tagged<Tag>(functor, team, rest...);
      __syncthreads();  // The next rank has the same scratch memory.
    }
  }

  Functor functor;
  int size;
  std::size_t reserved_bytes;  ///< Kokkos's own collectives use the start of the shared memory.
  std::size_t near_bytes;
  double* far_scratch;
  std::size_t far_words;
};

template <class Body, class Reducer>
struct ReduceLeague {
  __device__ void operator()() const {
    const std::int64_t thread = (((std::int64_t{blockIdx.x} * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
    partials.make(thread, nullptr, [&](auto& partial, auto* address) {
      league(partial);
      // The vector lanes of a thread all have its result, which must count once.
      if (threadIdx.x > 0) partials.reducer.init(address);
    });
  }

  Body league;
  Partials<Reducer> partials;
};

/// The shape and the memory of one dispatch.
template <class Policy, class Functor>
class Teams {
 public:
  using Body = League<typename Policy::work_tag, Functor>;

  Teams(const Policy& policy, const Functor& functor, int team_size, std::int64_t most_threads)
      : stream_(enter(policy.space())),
        block_(policy.impl_vector_length(), team_size),
        blocks_(Kokkos::min<std::int64_t>(policy.league_size(), most_threads / block_size())),
        far_words_(parts_of(policy.scratch_size(1, team_size), sizeof(double))),
        far_scratch_(stream_, blocks_ * far_words_),
        league_{
            functor,
            policy.league_size(),
            sizeof(double) * (team_size + 2),
            policy.scratch_size(0, team_size) + Kokkos::Impl::FunctorTeamShmemSize<Functor>::value(functor, team_size),
            far_scratch_.data(),
            static_cast<std::size_t>(far_words_)} {}

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] std::int64_t threads() const { return blocks_ * block_size(); }
  [[nodiscard]] const Body& league() const { return league_; }

  template <class Work>
  void launch(const Work& work) const {
    if (blocks_ <= 0) return;
    each_team<<<blocks_, block_, league_.reserved_bytes + league_.near_bytes, stream_>>>(KernelArgument(work));
    KOKKOS_IMPL_CUDA_SAFE_CALL(cudaGetLastError());
  }

 private:
  [[nodiscard]] std::int64_t block_size() const { return Kokkos::max(block_.x * block_.y, 1U); }

  cudaStream_t stream_;
  dim3 block_;
  std::int64_t blocks_;
  std::int64_t far_words_;
  Temporary<double> far_scratch_;
  Body league_;
};

/// In later versions, this function takes the reducer that Kokkos has wrapped, and the public one takes the user's.
template <class Policy, class... Arguments>
using InternalTeamSize =
    decltype(std::declval<const Policy&>().team_size_recommended_internal(std::declval<const Arguments&>()...));

/// Returns the size that Kokkos gives a team, since a result may depend on it.
template <class Policy, class... Arguments>
int team_size_of(const Policy& policy, const Arguments&... arguments) {
  if (policy.team_size() >= 0) return policy.team_size();
  if constexpr (Kokkos::is_detected<InternalTeamSize, Policy, Arguments...>::value) {
    return policy.team_size_recommended_internal(arguments...);
  } else {
    return policy.team_size_recommended(arguments...);
  }
}

template <class Policy>
using IfCudaTeams =
    std::enable_if_t<is_instance<Kokkos::TeamPolicy, Policy> && is_cuda<typename Policy::execution_space>>;

}  // namespace ebb::detail::kokkos

namespace ebb::detail::launching_stand_ins {

struct KokkosForTeams {
  static constexpr const char* names = "Kokkos::parallel_for";

  template <class Original, class Label, class Policy, class Functor>
  static kokkos::IfCudaTeams<Policy> call(Original /*original*/, const Label& /*label*/, const Policy& policy,
                                          const Functor& functor) {
    const int team_size = kokkos::team_size_of(policy, functor, Kokkos::ParallelForTag());
    const kokkos::Teams teams(policy, functor, team_size, kokkos::most_team_threads);
    teams.launch(teams.league());
  }
};

struct KokkosReduceTeams {
  static constexpr const char* names = "Kokkos::Impl::ParallelReduceAdaptor::execute";

  template <class Original, class Policy, class Functor, class Result>
  static kokkos::IfCudaTeams<Policy> call(Original /*original*/, const std::string& /*label*/, const Policy& policy,
                                          const Functor& functor, Result& result) {
    using Reduction = kokkos::Reduction<Policy, Functor, Result>;
    using Reducer = typename Reduction::Reducer;
    const typename Reduction::Analysis::Reducer own(Reduction::source(functor, result));
    const int team_size = kokkos::team_size_of(policy, functor, own, Kokkos::ParallelReduceTag());
    const kokkos::Teams teams(policy, functor, team_size, kokkos::most_partials);
    const kokkos::Tree<Reducer> tree(teams.stream(), Reducer(Reduction::source(functor, result)), teams.threads());
    teams.launch(kokkos::ReduceLeague<typename decltype(teams)::Body, Reducer>{teams.league(), tree.of_threads()});
    tree.join(true);
    tree.store_total(Reduction::place(functor, result));
  }
};

}  // namespace ebb::detail::launching_stand_ins
