// The types and functions through which the headers and the plugin communicate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ebb/abi/standard.hpp>

#if __has_cpp_attribute(ebb_plugin)
#define EBB_DETAIL_MARK(name) [[ebb::name]]
#else
#define EBB_DETAIL_MARK(name)
#endif

#ifdef __CUDA__
#define EBB_DETAIL_ANYWHERE __attribute__((host, device))
#else
#define EBB_DETAIL_ANYWHERE
#endif

namespace ebb::detail {

/// A function template marked `request`, `reflect` or `derived` has a last template parameter that defaults to
/// this. The plugin redirects each call to the specialisation that has a Site, Fields or Classes in its place.
struct Unresolved {};

/// One bit for each argument of a function, the lowest for the first.
using ArgumentSet = std::uint64_t;
inline constexpr ArgumentSet all_arguments = ~ArgumentSet{0};
inline constexpr std::size_t most_arguments = 60;

constexpr bool contains(ArgumentSet set, std::size_t index) { return ((set >> index) & 1) != 0; }

/// Where a derivative runs.
enum class RunsOn : std::uint8_t {
  host,
  thread,        ///< The derivative runs in one thread of the user's own kernel.
  kernel,        ///< The derivative is a kernel that works with any launch.
  kernel_apart,  ///< The derivative is a kernel whose launch meets the conditions in its KernelNeeds.
};

/// What a derivative carries for each number, in the place of a tangent or an adjoint.
enum class Carried : std::uint8_t {
  number,
  lanes,            ///< Several numbers. A shadow has its primal's layout, with each offset multiplied by their count.
  lanes_or_number,  ///< Several numbers, unless something in the function allows only one.
  pattern,          ///< The set of inputs on which the value depends; see abi/pattern.hpp.
  errors,           ///< A number, whose product with the value is logged; see rounding.hpp.
};

/// What is known at a request's call site. The target is null unless the callable is a constant
/// pointer to a function or member function.
template <auto Target, ArgumentSet Named, bool IsKernel>
struct Site {
  static constexpr auto target = Target;
  static constexpr ArgumentSet named = Named;
  static constexpr bool is_kernel = IsKernel;
  static constexpr RunsOn runs_on = RunsOn::host;
  static constexpr Carried carried = Carried::number;
  static constexpr unsigned lanes = 1;
};

/// The site of a function object that the headers put around the user's callable, whose type is F.
template <class Written, class F, ArgumentSet Named>
struct Around : Site<nullptr, Named, false> {};

template <class Written, Carried What, unsigned Count = 1>
struct Carrying : Written {
  static constexpr Carried carried = What;
  static constexpr unsigned lanes = Count;
};

template <class Written, RunsOn Where>
struct DeviceSite : Written {
  static constexpr RunsOn runs_on = Where;
};

/// A base or member of a class, private ones included.
template <class T, std::size_t Offset>
struct Field {};

/// Lists the fields of a class. `Memberwise` says that copying or destroying the class only copies or destroys them.
template <bool Memberwise, class... Each>
struct Fields {};

template <class... Each>
struct Classes {};

enum class Mode : std::uint8_t { forward, gradient, split };

/// The things that the plugin generates for one request.
enum class Part : std::uint8_t {
  entry,      ///< The derivative, or for split mode its primal half.
  propagate,  ///< The reverse half of split mode.
  written,    ///< Not an address: the ArgumentSet that the function writes through.
  paired,     ///< Not an address: the ArgumentSet whose adjoints cannot serve as shadows, so are copied in and out.
  place,      ///< The request's file and line, as text.
  needs,      ///< A kernel's KernelNeeds.
  measure,    ///< A function that takes the entry's arguments, and only counts the bytes of its tape.
  lanes,      ///< Not an address: the number of lanes that the derivative has.
  single,     ///< Not an address: the ArgumentSet of the pointers that the function never uses as arrays.
  alone,  ///< Not an address: the ArgumentSet of the unwritten argument that has all looked-up numbers, if one does.
};

/// The plugin replaces each call with the part that it asks for. A thunk takes the callable, then
/// each argument, then (unless the mode is `gradient`) room for the result, all by address.
extern "C" EBB_DETAIL_ANYWHERE void* ebb_generated(const void* thunk, Mode mode, ArgumentSet named, Part part,
                                                   RunsOn runs_on, Carried carried, unsigned lanes) noexcept;

/// Fails to compile without the plugin. Only the first request instantiates it, so a file gets one error in all.
template <class Tag>
EBB_DETAIL_ANYWHERE void needs_plugin() {
  // clangd drops -fplugin, but keeps the macro that goes with it. clangd also skips this body if a file includes it
  // first.
#if !__has_cpp_attribute(ebb_plugin) && !defined(__clang_analyzer__) && !defined(EBB_EXPECTS_PLUGIN)
  static_assert(sizeof(Tag) == 0,
                "this file asks Ebb for a derivative, but the Ebb plugin is not loaded: compile it with "
                "ebb++, or link its CMake target to Ebb::Ebb");
#endif
}

/// An unresolved request calls this function. The plugin reports any call of it that remains.
extern "C" [[noreturn]] EBB_DETAIL_ANYWHERE void ebb_unresolved() noexcept;

template <class Tag, class... Unused>
[[noreturn]] EBB_DETAIL_ANYWHERE void unresolved(const Unused&...) {
  needs_plugin<Tag>();
  ebb_unresolved();
}

}  // namespace ebb::detail
