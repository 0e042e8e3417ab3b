// Visits the numbers that an object owns, in the order of its members and elements. Unlike the walk of walk.hpp, this
// has no state, so it is cheap to differentiate.
#pragma once

#include <ebb/detail/objects/walk.hpp>

namespace ebb::detail {

template <class T, class Use>
void for_each_owned_number([[maybe_unused]] T& object, [[maybe_unused]] const Use& use) {
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::number) {
    use(object);
  } else if constexpr (shape == Shape::array || shape == Shape::sequence || has<ShiftAndSize, T>) {
    for (auto& element : object) for_each_owned_number(element, use);
  } else if constexpr (shape == Shape::map) {
    for (auto& entry : object) for_each_owned_number(entry.second, use);
  } else if constexpr (shape == Shape::optional) {
    if (object) for_each_owned_number(*object, use);
  } else if constexpr (has<Strides, T> && has<IsPlainObject, T>) {  // This detects Eigen's matrices and arrays.
    for (std::ptrdiff_t i = 0; i < object.size(); ++i) for_each_owned_number(object.data()[i], use);
  } else if constexpr (shape == Shape::record) {
    with_fields<T>([&](auto fields) {
      for_each_field(fields, [&](auto member) { for_each_owned_number(member.in(std::addressof(object)), use); });
    });
  } else {
    static_assert(shape == Shape::passive || std::is_same_v<T, const char*>,
                  "this derivative needs a value that owns its numbers, and this one has a pointer, a view or a union; "
                  "use containers, or give a function of a flat array to ebb::hessian(f, n) or ebb::jacobian(f, n, m)");
  }
}

/// Returns the numbers of some objects, one after the other.
template <class... T>
std::vector<double> owned_numbers(const T&... objects) {
  std::vector<double> numbers;
  (for_each_owned_number(const_cast<T&>(objects), [&](auto number) { numbers.push_back(static_cast<double>(number)); }),
   ...);
  return numbers;
}

}  // namespace ebb::detail
