// The types through which Clad's interface and the plugin communicate.
#pragma once

#include <ebb/abi/plugin.hpp>
#include <type_traits>

namespace ebb::detail {

enum class CladKind : std::uint8_t { forward, vector, gradient, hessian, diagonal, jacobian, error };

/// Says where a custom derivative has the callee's object: nowhere, first, or in the place of the result.
enum class CladCallee : std::uint8_t { function, member, constructor };

/// The offset of no pointer.
inline constexpr std::size_t not_indirect = ~std::size_t{0};

/// Names `Count` consecutive numbers, which start `Offset` bytes into an argument, or into what it points to. A count
/// of zero stands for a whole array, whose length only the caller knows. If the numbers are behind a member of the
/// argument, `Pointer` is the offset of that member.
///
/// `SlopeSite` is void, unless a custom derivative such as `f_darg0` gives the slope in this input. It is then the
/// CladSite for differentiating that function.
template <class T, std::size_t Argument, std::size_t Offset, std::size_t Count, std::size_t Pointer, class SlopeSite>
struct CladInput {
  using Number = T;
  using Slope = SlopeSite;
  static constexpr std::size_t argument = Argument;
  static constexpr std::size_t offset = Offset;
  static constexpr std::size_t count = Count;
  static constexpr std::size_t pointer = Pointer;
};

template <class... Each>
struct CladInputs {};

/// A Site with the numbers that the request's list names, in the order of the parameters. For a gradient, only named
/// entries and fields are listed, and not whole arguments. Unless `Custom` is null, it replaces the whole derivative,
/// or for an estimate of error it is the model.
template <class TheSite, auto Custom, bool HasList, class... Each>
struct CladSite : TheSite {
  using Written = TheSite;
  using Inputs = CladInputs<Each...>;
  static constexpr auto custom = Custom;
  static constexpr bool has_custom = !std::is_null_pointer_v<decltype(Custom)>;
  static constexpr bool has_list = HasList;
};

}  // namespace ebb::detail
