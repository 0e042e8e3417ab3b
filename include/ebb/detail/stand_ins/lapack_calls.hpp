// The calling conventions of LAPACK's stand-ins: statuses, workspaces and storage orders.
#pragma once

#include <ebb/detail/stand_ins/blas_arguments.hpp>

namespace ebb::detail::blas {

template <class T>
inline constexpr bool is_real_array = std::is_floating_point_v<std::remove_pointer_t<T>> && std::is_pointer_v<T>;

/// Returns the position of the last argument for which `Test` holds, or -1.
template <template <class> class Test, class... Arguments>
constexpr int last_position() {
  int position = -1;
  int last = -1;
  ((++position, last = Test<Arguments>::value ? position : last), ...);
  return last;
}

template <class T>
using IsRealArray = std::bool_constant<is_real_array<T>>;

/// Stores the status through Fortran's last pointer argument. The C interface returns it instead.
template <class... Arguments>
void set_status(Index status, Arguments... arguments) {
  auto* info = std::get<last_position<std::is_pointer, Arguments...>()>(std::tuple(arguments...));
  *info = static_cast<std::remove_pointer_t<decltype(info)>>(status);
}

/// If a Fortran call only asks how large its workspace should be, passes the query to the library and returns true. The
/// workspace is the last real array, and its size follows it.
template <class Original, class... Arguments>
bool answer_query(Arguments... arguments) {
  constexpr int position = last_position<IsRealArray, Arguments...>();
  const std::tuple all(arguments...);
  if (*std::get<position + 1>(all) != -1) return false;
  std::remove_pointer_t<std::tuple_element_t<position, std::tuple<Arguments...>>> size = 0;
  const auto hide = [&](auto argument) {
    if constexpr (is_real_array<decltype(argument)>) {
      return &size;
    } else {
      return argument;
    }
  };
  call_passively<Original>(hide(arguments)...);
  *std::get<position>(all) = size;
  return true;
}

/// Calls `Routine::run(order, arguments...)`, which returns the status and does not use the caller's workspace.
template <class Routine, bool HasWorkspace = false>
struct Lapack {  // NOLINT(bugprone-crtp-constructor-accessibility): nothing makes one
  template <class Original, class First, class... Rest, class Same = Routine,
            class = decltype(Same::run(Order(), std::declval<First*>(), std::declval<Rest>()...))>
  static void call(Original /*original*/, First* first, Rest... rest) {
    if constexpr (HasWorkspace)
      if (answer_query<Original>(first, rest...)) return;
    set_status(Routine::run(Order(), first, rest...), rest...);
  }

  template <class Original, class... Rest, class Same = Routine>
  static auto call(Original original, int order, Rest... rest) -> decltype(Same::run(Order(), rest...)) {
    return WithOrder<Routine>::call(original, order, rest...);
  }
};

}  // namespace ebb::detail::blas
