// Stand-ins for the parts of libstdc++ that hand a function to compiled code, through which Ebb could not follow it.
#pragma once

#include <ebb/abi/jobs.hpp>
#include <ebb/detail/stand_ins/adaptor.hpp>
#include <functional>
#include <tuple>

namespace ebb::detail {

/// Returns the last `Count` arguments. Versions of the library differ in the tags and policies that come before them.
template <std::size_t Count, class First, class... Rest>
auto last_arguments(First& first, Rest&... rest) {
  if constexpr (sizeof...(Rest) < Count) {
    return std::tie(first, rest...);
  } else {
    return last_arguments<Count>(rest...);
  }
}

namespace stand_ins {

struct CallOnce {
  static constexpr const char* names = "std::call_once";

  template <class Original, class Flag, class... Arguments>
  static void call(Original /*original*/, Flag& flag, Arguments&&... arguments) {
    if (!begin_once(&flag)) return;
    struct End {
      Flag& flag;
      bool has_returned;
      ~End() { end_once(&flag, has_returned); }
    } end{flag, false};
    std::invoke(std::forward<Arguments>(arguments)...);
    end.has_returned = true;
  }
};

// The parallel algorithms give TBB a function for a part of a range. These stand-ins call it once, for the whole range.

struct ParallelFor {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_for";

  template <class Original, class... Arguments>
  static void call(Original /*original*/, Arguments&&... arguments) {
    const auto [first, last, work] = last_arguments<3>(arguments...);
    if (first != last) work(first, last);
  }
};

struct CancelParallelFor {
  static constexpr const char* names = "__pstl::__tbb_backend::__cancel_execution";

  template <class Original>
  static void call(Original /*original*/) {}
};

struct ParallelInvoke {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_invoke";

  template <class Original, class... Arguments>
  static void call(Original /*original*/, Arguments&&... arguments) {
    std::apply([](auto&... each) { (each(), ...); }, last_arguments<2>(arguments...));
  }
};

struct ParallelReduce {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_reduce";

  template <class Original, class... Arguments>
  static typename Original::Result call(Original /*original*/, Arguments&&... arguments) {
    const auto [first, last, identity, reduce, combine] = last_arguments<5>(arguments...);
    if (first == last) return identity;
    return reduce(first, last, identity);
  }
};

struct ParallelTransformReduce {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_transform_reduce";

  template <class Original, class... Arguments>
  static typename Original::Result call(Original /*original*/, Arguments&&... arguments) {
    const auto [first, last, term, initial, combine, reduce] = last_arguments<6>(arguments...);
    return reduce(first, last, initial);
  }
};

struct ParallelTransformScan {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_transform_scan";

  template <class Original, class... Arguments>
  static typename Original::Result call(Original /*original*/, Arguments&&... arguments) {
    const auto [count, term, initial, combine, reduce, scan] = last_arguments<6>(arguments...);
    return scan(decltype(+count){}, count, initial);
  }
};

/// The total of the range must be announced before any part of it is scanned.
struct ParallelStrictScan {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_strict_scan";

  template <class Original, class... Arguments>
  static void call(Original /*original*/, Arguments&&... arguments) {
    const auto [count, initial, reduce, combine, scan, announce] = last_arguments<6>(arguments...);
    if (count == 0) return static_cast<void>(announce(initial));
    announce(combine(initial, reduce(decltype(+count){}, count)));
    scan(decltype(+count){}, count, initial);
  }
};

struct ParallelSort {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_stable_sort";

  template <class Original, class... Arguments>
  static void call(Original /*original*/, Arguments&&... arguments) {
    const auto [first, last, less, sort, wanted] = last_arguments<5>(arguments...);
    sort(first, last, less);
  }
};

struct ParallelMerge {
  static constexpr const char* names = "__pstl::__tbb_backend::__parallel_merge";

  template <class Original, class... Arguments>
  static void call(Original /*original*/, Arguments&&... arguments) {
    const auto [first, last, other_first, other_last, target, less, merge] = last_arguments<7>(arguments...);
    merge(first, last, other_first, other_last, target, less);
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail
