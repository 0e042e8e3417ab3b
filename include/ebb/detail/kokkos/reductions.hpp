// Stand-ins for Kokkos's reductions and scans on a CUDA device.
//
// Each thread leaves a partial result in global memory. One kernel joins each group of them, and another the groups. A
// scan then goes back down, to find what precedes each group and each thread. A *reducer* here has the interface of
// Kokkos's FunctorAnalysis::Reducer, so a partial result is an array of `length()` values.
#pragma once

#include <ebb/detail/kokkos/launches.hpp>

namespace ebb::detail::kokkos {

inline constexpr std::int64_t group_size = 256;
inline constexpr std::int64_t most_partials = group_size * group_size;

/// The reducer of a functor that defines none. It holds no copy of the functor, so all such sums share their kernels.
template <class Value>
struct PlainSum {
  using value_type = Value;
  using reference_type = Value&;

  template <class Functor>
  explicit PlainSum(const Functor& /*functor*/) {}

  __host__ __device__ static constexpr int length() { return 1; }
  __device__ static void init(Value* value) { *value = Value(); }
  __device__ static void copy(Value* value, const Value* other) { *value = *other; }
  __device__ static void join(Value* value, const Value* other) { *value += *other; }
  __device__ static void final(Value* /*value*/) {}
};

template <class Analysis, class Own = typename Analysis::Reducer>
using ReducerOf =
    std::conditional_t<Own::has_init_member_function() || Own::has_join_member_function() ||
                           Own::has_final_member_function() || !std::is_reference_v<typename Own::reference_type>,
                       Own, PlainSum<typename Own::value_type>>;

/// What Kokkos makes of the functor and the result of a parallel_reduce.
template <class Policy, class Functor, class Result>
struct Reduction {
  using Adaptor = Kokkos::Impl::ParallelReduceReturnValue<void, Result, Functor>;
  using Source = std::conditional_t<Kokkos::is_reducer<Result>::value, Result, Functor>;
  using Analysis = Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::REDUCE, Policy, Source,
                                                 typename Adaptor::value_type>;
  using Reducer = ReducerOf<Analysis>;

  /// Returns the argument that says how to join values.
  static const Source& source([[maybe_unused]] const Functor& functor, [[maybe_unused]] const Result& result) {
    if constexpr (Kokkos::is_reducer<Result>::value) {
      return result;
    } else {
      return functor;
    }
  }

  static auto* place(const Functor& functor, Result& result) { return Adaptor::return_value(result, functor).data(); }
};

/// An array of partial results on the device.
template <class Reducer>
struct Partials {
  using Value = typename Reducer::value_type;

  __device__ Value* operator[](std::int64_t index) const { return data + (index * reducer.length()); }

  /// Calls `use` with a partial result as functors take it, and stores that at `index`. It begins as a copy of `start`,
  /// or as the identity if that is null. A single value is meanwhile kept in registers.
  template <class Use>
  __device__ void make(std::int64_t index, const Value* start, const Use& use) const {
    constexpr bool is_single = std::is_reference_v<typename Reducer::reference_type>;
    Value single;
    Value* value = is_single ? &single : (*this)[index];
    start ? reducer.copy(value, start) : static_cast<void>(reducer.init(value));
    if constexpr (is_single) {
      use(single, value);
      *(*this)[index] = single;
    } else {
      use(value, value);
    }
  }

  Reducer reducer;
  Value* data;
};

/// Each thread takes every `threads`-th iteration.
template <class Body, class Reducer>
struct ReduceIterations {
  __device__ void operator()(std::int64_t thread) const {
    partials.make(thread, nullptr, [&](auto& partial, auto* /*address*/) {
      for (std::int64_t iteration = thread; iteration < loop.count; iteration += threads) loop(iteration, partial);
    });
  }

  Body loop;
  Partials<Reducer> partials;
  std::int64_t threads;
};

/// Each thread takes `run` consecutive iterations. The pass that knows their `starts` is the final one.
template <class Body, class Reducer>
struct ScanIterations {
  __device__ void operator()(std::int64_t thread) const {
    const bool is_final = starts != nullptr;
    const auto* start = is_final ? starts + (thread * partials.reducer.length()) : nullptr;
    const std::int64_t end = Kokkos::min((thread + 1) * run, loop.count);
    partials.make(thread, start, [&](auto& partial, auto* /*address*/) {
      for (std::int64_t iteration = thread * run; iteration < end; ++iteration) loop(iteration, partial, is_final);
    });
  }

  Body loop;
  Partials<Reducer> partials;
  const typename Reducer::value_type* starts;
  std::int64_t run;
};

template <class Reducer>
struct JoinGroups {
  __device__ void operator()(std::int64_t group) const {
    const Reducer& reducer = totals.reducer;
    const std::int64_t end = Kokkos::min((group + 1) * group_size, count);
    totals.make(group, nullptr, [&](auto& /*total*/, auto* address) {
      for (std::int64_t i = group * group_size; i < end; ++i) reducer.join(address, parts + (i * reducer.length()));
      if (is_result) reducer.final(address);
    });
  }

  Partials<Reducer> totals;
  const typename Reducer::value_type* parts;
  std::int64_t count;
  bool is_result;
};

/// Finds the join of all that precedes each part. `group_starts` is null if there is only one group.
template <class Reducer>
struct FindStarts {
  __device__ void operator()(std::int64_t group) const {
    const Reducer& reducer = starts.reducer;
    const std::int64_t first = group * group_size;
    const std::int64_t end = Kokkos::min(first + group_size, count);
    starts.make(first, group_starts ? group_starts + (group * reducer.length()) : nullptr, [](auto&, auto*) {});
    for (std::int64_t i = first + 1; i < end; ++i) {
      reducer.copy(starts[i], starts[i - 1]);
      reducer.join(starts[i], parts + ((i - 1) * reducer.length()));
    }
  }

  Partials<Reducer> starts;
  const typename Reducer::value_type* parts;
  const typename Reducer::value_type* group_starts;
  std::int64_t count;
};

/// The partial results of the threads, those of their groups, and the total.
template <class Reducer>
class Tree {
 public:
  using Value = typename Reducer::value_type;

  Tree(cudaStream_t stream, const Reducer& reducer, std::int64_t threads)
      : stream_(stream),
        reducer_(reducer),
        threads_(threads),
        groups_(parts_of(threads, group_size)),
        of_threads_(stream, threads * reducer.length()),
        of_groups_(stream, groups_ * reducer.length()),
        total_(stream, reducer.length()) {}

  [[nodiscard]] Partials<Reducer> of_threads() const { return {reducer_, of_threads_.data()}; }

  /// Joins the threads' results. The reducer's `final` applies to the total of a reduction, but not of a scan.
  void join(bool is_result) const {
    launch(stream_, groups_, JoinGroups<Reducer>{{reducer_, of_groups_.data()}, of_threads_.data(), threads_, false});
    launch(stream_, 1, JoinGroups<Reducer>{{reducer_, total_.data()}, of_groups_.data(), groups_, is_result});
  }

  /// Gives each thread the join of the results of those before it. Call `join` first.
  void find_starts(Value* starts) const {
    const Temporary<Value> group_starts(stream_, groups_ * reducer_.length());
    launch(stream_, 1, FindStarts<Reducer>{{reducer_, group_starts.data()}, of_groups_.data(), nullptr, groups_});
    launch(stream_, groups_,
           FindStarts<Reducer>{{reducer_, starts}, of_threads_.data(), group_starts.data(), threads_});
  }

  /// Copies the total to the host or the device. A functor that has `final` may be given no place for it.
  void store_total(Value* result) const {
    if (!result) return;
    KOKKOS_IMPL_CUDA_SAFE_CALL(
        cudaMemcpyAsync(result, total_.data(), reducer_.length() * sizeof(Value), cudaMemcpyDefault, stream_));
    KOKKOS_IMPL_CUDA_SAFE_CALL(cudaStreamSynchronize(stream_));
  }

 private:
  cudaStream_t stream_;
  Reducer reducer_;
  std::int64_t threads_;
  std::int64_t groups_;
  Temporary<Value> of_threads_;
  Temporary<Value> of_groups_;
  Temporary<Value> total_;
};

template <class Value, class Policy, class Functor>
void scan(const Policy& policy, const Functor& functor, Value* result) {
  using Reducer =
      ReducerOf<Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::SCAN, Policy, Functor, Value>>;
  using Pass = ScanIterations<Loop<Policy, Functor>, Reducer>;
  cudaStream_t stream = enter(policy.space());
  const Loop<Policy, Functor> loop(policy, functor);
  if (loop.count == 0) return;  // On this back end, Kokkos then leaves the total as it was.
  const std::int64_t run = parts_of(loop.count, most_partials);
  const std::int64_t threads = parts_of(loop.count, run);
  const Reducer reducer(functor);
  const Tree<Reducer> tree(stream, reducer, threads);
  const Temporary<typename Reducer::value_type> starts(stream, threads * reducer.length());
  launch(stream, threads, Pass{loop, tree.of_threads(), nullptr, run});
  tree.join(false);
  tree.find_starts(starts.data());
  launch(stream, threads, Pass{loop, tree.of_threads(), starts.data(), run});
  if constexpr (!std::is_void_v<Value>) tree.store_total(result);
}

}  // namespace ebb::detail::kokkos

namespace ebb::detail::launching_stand_ins {

/// Every form of parallel_reduce calls this function, with one result or one reducer that combines several.
struct KokkosReduce {
  static constexpr const char* names = "Kokkos::Impl::ParallelReduceAdaptor::execute";

  template <class Original, class Policy, class Functor, class Result>
  static kokkos::IfCudaLoop<Policy> call(Original /*original*/, const std::string& /*label*/, const Policy& policy,
                                         const Functor& functor, Result& result) {
    using Reduction = kokkos::Reduction<Policy, Functor, Result>;
    using Reducer = typename Reduction::Reducer;
    using Loop = kokkos::Loop<Policy, Functor>;
    cudaStream_t stream = kokkos::enter(policy.space());
    const Loop loop(policy, functor);
    const std::int64_t threads = Kokkos::min(loop.count, kokkos::most_partials);
    const kokkos::Tree<Reducer> tree(stream, Reducer(Reduction::source(functor, result)), threads);
    kokkos::launch(stream, threads, kokkos::ReduceIterations<Loop, Reducer>{loop, tree.of_threads(), threads});
    tree.join(true);
    tree.store_total(Reduction::place(functor, result));
  }
};

struct KokkosScan {
  static constexpr const char* names = "Kokkos::parallel_scan";

  template <class Original, class Policy, class Functor>
  static kokkos::IfCudaLoop<Policy> call(Original /*original*/, const std::string& /*label*/, const Policy& policy,
                                         const Functor& functor) {
    kokkos::scan<void>(policy, functor, nullptr);
  }

  template <class Original, class Policy, class Functor, class Result>
  static kokkos::IfCudaLoop<Policy> call(Original /*original*/, const std::string& /*label*/, const Policy& policy,
                                         const Functor& functor, Result& result) {
    if constexpr (Kokkos::is_view<Result>::value) {
      kokkos::scan(policy, functor, result.data());
    } else {
      kokkos::scan(policy, functor, &result);
    }
  }
};

}  // namespace ebb::detail::launching_stand_ins
