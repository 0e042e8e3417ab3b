// What Clad's interface and the plugin agree on.
#pragma once

#include <ebb/detail/plugin.hpp>

namespace ebb::detail {

enum class CladKind : std::uint8_t { forward, vector, gradient, hessian, diagonal, jacobian, error };

/// `Count` numbers in a row, which start `Offset` bytes into an argument, or into what it points to.
/// A count of zero stands for a whole array, whose length only the caller knows.
template <class T, std::size_t Argument, std::size_t Offset, std::size_t Count>
struct CladInput {
  using Number = T;
  static constexpr std::size_t argument = Argument;
  static constexpr std::size_t offset = Offset;
  static constexpr std::size_t count = Count;
};

template <class... Each>
struct CladInputs {};

/// A Site, and the numbers that its list names, in the order of the parameters.
template <class TheSite, class... Each>
struct CladSite : TheSite {
  using Written = TheSite;
  using Inputs = CladInputs<Each...>;
};

}  // namespace ebb::detail
