// Holds the result of a call in forward or split mode, which may be of any type.
#pragma once

#include <ebb/detail/requests/boundary.hpp>

namespace ebb::detail {

/// Finds the shadows of a result's numbers, even after the result has moved away.
struct ResultShadow {
  std::uintptr_t primal = 0;
  char* shadow = nullptr;  ///< It is null if the result's derivatives are looked up by address.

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
  /// `zeros` is zeroed memory of the result's size, which serves as its shadow.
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

  /// Returns the result. The generated code must have returned first.
  T& get() { return *std::launder(reinterpret_cast<T*>(room_)); }

  /// Marks the result as constructed, so that it is destroyed even if the request throws.
  friend void note_return(Result& result) { result.constructed_ = true; }

 private:
  alignas(T) unsigned char room_[sizeof(T)];
  Subject subject_;
  char* shadow_;
  bool constructed_ = false;
};

template <class Argument>
void note_return(Argument& /*bound*/) {}

}  // namespace ebb::detail
