// Finds the numbers that a rule's closure owns, so that they count against the memory limit, and so that a replay can
// check that the rule has saved the same ones. Pointers and references are not followed.
#pragma once

#include <ebb/detail/objects/shapes.hpp>

namespace ebb::detail {

class Arena;

/// Calls `saved.numbers(pointer, count)` for each run of numbers, and adds the size of each heap block to
/// `saved.bytes`.
template <class Qualified, class Saved>
void list_saved([[maybe_unused]] const Qualified& object, [[maybe_unused]] Saved& saved) {
  using T = std::remove_cv_t<Qualified>;
  if constexpr (std::is_volatile_v<Qualified> || has<SpanAndLayout, T>) {
    return;
  } else if constexpr (std::is_same_v<T, Arena>) {
    saved.bytes += object.bytes();
  } else if constexpr (has<IsDynamicMatrix, T> && has<DataAndSize, T>) {
    saved.bytes += object.size() * sizeof *object.data();
    if constexpr (std::is_floating_point_v<typename T::Scalar>) saved.numbers(object.data(), object.size());
  } else if constexpr (constexpr Shape shape = shape_of<T>(); shape == Shape::number) {
    saved.numbers(&object, 1);
  } else if constexpr (has<AllocatorAndEnd, T> && has<DataAndSize, T>) {
    saved.bytes += object.size() * sizeof *object.data();
    if constexpr (std::is_floating_point_v<typename T::value_type>) {
      saved.numbers(object.data(), object.size());
    } else if constexpr (shape == Shape::sequence) {
      for (const auto& element : object) list_saved(element, saved);
    }
  } else if constexpr (shape == Shape::owner || shape == Shape::optional) {
    if constexpr (is_instance<std::shared_ptr, T>)
      if (object.use_count() != 1) return;
    if (object) list_saved(*object, saved);
  } else if constexpr (shape == Shape::record) {
    with_fields<T>([&](auto fields) {
      for_each_field(fields, [&](auto member) { list_saved(decltype(member)::in(std::addressof(object)), saved); });
    });
  }
}

}  // namespace ebb::detail
