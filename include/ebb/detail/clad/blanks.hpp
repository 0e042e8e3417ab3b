// Provides *blanks*: tangents and adjoints that start at zero, for callers that pass none of their own.
#pragma once

#include <ebb/detail/clad/endless_zeros.hpp>
#include <ebb/detail/clad/site.hpp>
#include <ebb/zeros_like.hpp>
#include <tuple>

namespace ebb::detail {

/// The blank for a pointer to an array of unknown length.
template <class Parameter>
class BlankArray {
 public:
  explicit BlankArray(const Parameter& argument) : middle_(argument ? borrow_zeros() : nullptr) {}
  BlankArray(const BlankArray&) = delete;
  BlankArray& operator=(const BlankArray&) = delete;
  ~BlankArray() {
    if (middle_) return_zeros(middle_, is_dirty_);
  }

  AdjointOf<Parameter> get() { return static_cast<AdjointOf<Parameter>>(middle_); }

  /// Promises that all entries are zero again, which saves a system call.
  void call_clean() { is_dirty_ = false; }

 private:
  void* middle_;
  bool is_dirty_ = true;
};

template <class Parameter>
class BlankNumber {
 public:
  explicit BlankNumber(const ObjectOf<Parameter>& /*argument*/) {}

  AdjointOf<Parameter> get() { return &zero_; }
  void call_clean() {}

 private:
  std::remove_cv_t<ObjectOf<Parameter>> zero_{};
};

/// The blank for an object, or for a pointer to an object that owns memory.
template <class Parameter, class T>
class BlankObject {
 public:
  explicit BlankObject(const T& argument) : BlankObject(std::addressof(argument)) {}
  explicit BlankObject(const T* argument) {
    if (!argument) return;
    if constexpr (std::is_polymorphic_v<T>) {
      zeros_ = ebb::zeros_like(*argument);
    } else {
      zeros_.emplace(*argument, &views_);
    }
  }

  AdjointOf<Parameter> get() {
    if constexpr (std::is_polymorphic_v<T>) {
      return zeros_.get();
    } else {
      return zeros_ ? reinterpret_cast<AdjointOf<Parameter>>(std::addressof(zeros_->get())) : nullptr;
    }
  }
  void call_clean() {}

 private:
  ViewStorage views_;
  std::conditional_t<std::is_polymorphic_v<T>, std::unique_ptr<T>, std::optional<Zeros<T>>> zeros_;
};

template <class Parameter>
struct NoBlank {
  explicit NoBlank(const ObjectOf<Parameter>& /*argument*/) {}

  static AdjointOf<Parameter> get() { return nullptr; }
  void call_clean() {}
};

template <class Parameter>
auto* blank_pointer() {
  using Object = std::remove_cv_t<ObjectOf<Parameter>>;
  using Target = std::remove_cv_t<std::remove_pointer_t<Object>>;
  if constexpr (std::is_function_v<Target>) {
    return static_cast<NoBlank<Parameter>*>(nullptr);
  } else if constexpr (std::is_pointer_v<Object>) {
    static_assert(std::is_pointer_v<Parameter> && !std::is_pointer_v<Target>,
                  "Ebb cannot make up a derivative for a pointer to a pointer; use ebb::jvp or EBB_RULE");
    if constexpr (!has<Size, Target>) {
      return static_cast<BlankArray<Parameter>*>(nullptr);
    } else {
      return static_cast<std::conditional_t<std::is_trivially_copyable_v<Target>, BlankArray<Parameter>,
                                            BlankObject<Parameter, Target>>*>(nullptr);
    }
  } else if constexpr (std::is_scalar_v<Object>) {
    return static_cast<BlankNumber<Parameter>*>(nullptr);
  } else {
    return static_cast<BlankObject<Parameter, Object>*>(nullptr);
  }
}

template <class Parameter, bool IsWanted = true>
struct BlankFor {
  using type = std::remove_pointer_t<decltype(blank_pointer<Parameter>())>;
};
template <class Parameter>
struct BlankFor<Parameter, false> {
  using type = NoBlank<Parameter>;
};

/// Holds a blank for each argument in `Wanted`, and gives a null pointer for the others.
template <ArgumentSet Wanted, class Indices, class... Parameters>
class BlankList;

template <ArgumentSet Wanted, std::size_t... Index, class... Parameters>
class BlankList<Wanted, std::index_sequence<Index...>, Parameters...> {
 public:
  explicit BlankList(const ObjectOf<Parameters>&... arguments) : all_(arguments...) {}

  template <std::size_t Argument>
  auto get() {
    return std::get<Argument>(all_).get();
  }

  void call_clean(ArgumentSet written) {
    ((contains(written, Index) ? void() : std::get<Index>(all_).call_clean()), ...);
  }

 private:
  std::tuple<typename BlankFor<Parameters, contains(Wanted, Index)>::type...> all_;
};

template <ArgumentSet Wanted, class... Parameters>
using Blanks = BlankList<Wanted, std::index_sequence_for<Parameters...>, Parameters...>;

/// Returns the address of an input's first number in `holder`, which is a Blanks or has the same `get`.
template <class Input, class Holder>
typename Input::Number* numbers_of(Holder& holder) {
  const volatile void* start = holder.template get<Input::argument>();
  if constexpr (Input::pointer != not_indirect) {
    start = field_at<const void*>(const_cast<const void*>(start), Input::pointer);
    if (!start) fail("the request names an entry behind a member that is null, or that does not own its array");
  }
  return &field_at<typename Input::Number>(const_cast<const void*>(start), Input::offset);
}

}  // namespace ebb::detail
