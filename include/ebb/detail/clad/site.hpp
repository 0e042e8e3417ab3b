// The types through which Clad's interface and the plugin communicate.
#pragma once

#include <ebb/abi/plugin.hpp>

namespace ebb::detail {

enum class CladKind : std::uint8_t { forward, vector, gradient, hessian, diagonal, jacobian, error };

/// Names `Count` consecutive numbers, which start `Offset` bytes into an argument, or into what it points to. A count
/// of zero stands for a whole array, whose length only the caller knows.
template <class T, std::size_t Argument, std::size_t Offset, std::size_t Count>
struct CladInput {
  using Number = T;
  static constexpr std::size_t argument = Argument;
  static constexpr std::size_t offset = Offset;
  static constexpr std::size_t count = Count;
};

template <class... Each>
struct CladInputs {};

/// A Site with the numbers that the request's list names, in the order of the parameters. For a gradient, only named
/// entries and fields are listed, and not whole arguments.
template <class TheSite, class... Each>
struct CladSite : TheSite {
  using Written = TheSite;
  using Inputs = CladInputs<Each...>;
};

}  // namespace ebb::detail
