// The result of a call in forward or split mode, which may be of any type.
#pragma once

#include <ebb/detail/boundary.hpp>

namespace ebb::detail {

/// Finds the shadows of a result's numbers, even after the result has moved away.
struct ResultShadow {
  std::uintptr_t primal = 0;
  char* shadow = nullptr;  ///< Null if the result is paired.

  template <class T>
  T& of(Arena& arena, const T* number) const {
    if (!shadow) return looked_up(arena, number);
    return *reinterpret_cast<T*>(shadow + (reinterpret_cast<std::uintptr_t>(number) - primal));
  }
};

/// Room for a result that the generated code constructs. It is passed like one more argument.
template <class T>
class Result {
 public:
  /// `zeros` has the size of the result.
  Result(const Facts& facts, std::size_t index, char* zeros)
      : subject_{facts.place, -1}, shadow_(contains(facts.paired, index) ? nullptr : zeros) {}
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;

  ~Result() {
    if (constructed_) get().~T();
  }

  [[nodiscard]] const volatile void* primal() const { return room_; }
  [[nodiscard]] void* shadow() const { return shadow_; }
  [[nodiscard]] Region region() const { return {}; }
  [[nodiscard]] Subject subject() const { return subject_; }
  [[nodiscard]] ResultShadow locator() const { return {reinterpret_cast<std::uintptr_t>(room_), shadow_}; }

  /// The result, once the generated code has returned.
  T& take_over() {
    constructed_ = true;
    return get();
  }

 private:
  T& get() { return *std::launder(reinterpret_cast<T*>(room_)); }

  alignas(T) unsigned char room_[sizeof(T)];
  Subject subject_;
  char* shadow_;
  bool constructed_ = false;
};

}  // namespace ebb::detail
