// Lets a checkpointed loop call a rule again. The plugin cannot see into a rule, so the rule's adaptor saves the
// arguments for the undo log, and has the runtime check that each call gives and saves what it did the first time.
#pragma once

#include <ebb/abi/loops.hpp>
#include <ebb/detail/rules/companions.hpp>
#include <ebb/detail/rules/saved_values.hpp>

namespace ebb::detail {

/// Returns how many objects an argument stands for.
template <class Parameter>
std::size_t objects_in(const Given& given) {
  if constexpr (!std::is_pointer_v<Parameter>) {
    return 1;
  } else {
    if (given.primal && !given.extent)
      given.arena.report(
          (given.call.place + std::string(": a checkpoint must save the arrays of this call; give its rule "
                                          "a function 'extents', or raise ebb::memory_limit"))
              .c_str());
    return given.primal ? given.extent.value_or(0) : 0;
  }
}

/// The type of the objects that a parameter stands for.
template <class Parameter>
using Passed = std::remove_cv_t<std::conditional_t<std::is_pointer_v<Parameter>, std::remove_pointer_t<Parameter>,
                                                   std::remove_reference_t<Parameter>>>;

template <class T>
using SizeOf = decltype(sizeof(T));

/// Saves an argument that the rule may write, or that later code may.
template <class Parameter>
void watch_argument([[maybe_unused]] const Given& given) {
  if constexpr ((std::is_pointer_v<Parameter> || std::is_reference_v<Parameter>) &&
                std::is_object_v<Passed<Parameter>>) {
    if constexpr (has<SizeOf, Passed<Parameter>>)
      if (std::is_pointer_v<Parameter> || given.is_writable())
        support::watch(given.primal, objects_in<Parameter>(given) * sizeof(Passed<Parameter>));
  }
}

template <class Parameter>
void digest_output([[maybe_unused]] const Given& given) {
  using T = Passed<Parameter>;
  if constexpr (std::is_arithmetic_v<T> || !std::is_same_v<CompanionOf<Parameter>, NoCompanion>) {
    if constexpr (has<SizeOf, T>) {
      const auto* objects = static_cast<const T*>(given.primal);
      for (std::size_t index = objects_in<Parameter>(given); index-- > 0;)
        if constexpr (std::is_arithmetic_v<T>) {
          digest(static_cast<double>(objects[index]));
        } else {
          for_each_number(given.subject(), objects[index], objects[index],
                          [](const auto& number, const auto&) { digest(static_cast<double>(number)); });
        }
    }
  }
}

/// Receives what `list_saved` finds.
struct SavedValues {
  std::size_t bytes;
  bool is_checkpointed;

  template <class T>
  void numbers(const T* first, std::size_t count) const {
    for (std::size_t index = 0; is_checkpointed && index < count; ++index) digest(static_cast<double>(first[index]));
  }
};

}  // namespace ebb::detail
