// The utilities that all parts of the tape share: errors, and sets of indices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ebb/error.hpp>
#include <string>
#include <vector>

// Inlining is forced because a statement is fast only if its whole expression ends up in registers.
#ifdef __OPTIMIZE__
#define EBB_DETAIL_INLINE [[gnu::always_inline]] inline
#else
#define EBB_DETAIL_INLINE inline
#endif

// A compiler would not inline these where an exception passes, and the object would then have to lie in memory.
#define EBB_DETAIL_INLINED_MEMBERS(Class)              \
  EBB_DETAIL_INLINE Class(const Class&) = default;     \
  EBB_DETAIL_INLINE Class(Class&&) noexcept = default; \
  Class& operator=(const Class&) = default;            \
  Class& operator=(Class&&) noexcept = default;        \
  EBB_DETAIL_INLINE ~Class() = default

#define EBB_DETAIL_RARELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

namespace ebb {

/// The size of a tape, as `BasicTape::statistics` reports it.
struct TapeStatistics {
  std::size_t statements = 0;  ///< The count includes inputs and outputs.
  std::size_t externals = 0;   ///< Counts external functions, kernels, and the starts and ends of MPI calls.
  std::size_t indices = 0;
  std::size_t bytes = 0;  ///< The memory of the statements, the externals and the adjoints.
};

}  // namespace ebb

namespace ebb::detail {

/// A place in the source. As a default argument, `Line::here()` gives the caller's place.
struct Line {
  const char* file;
  int number;

  static constexpr Line here(const char* file = __builtin_FILE(), int number = __builtin_LINE()) {
    return {file, number};
  }

  [[nodiscard]] std::string text() const { return file + (":" + std::to_string(number)); }
};

/// A parameter that notes the caller's line, where a parameter pack leaves no room for a default argument.
template <class T>
struct WithLine {
  WithLine(const T& given, Line at = Line::here()) : item(given), line(at) {}

  T item;
  Line line;
};

/// Throws an error like `fail`, but does not need the runtime library.
template <class Thrown = Error>
[[noreturn, gnu::cold, gnu::noinline]] void raise(const char* problem, Line line = {}) {
  const std::string text = line.file ? line.text() + ": " + problem : problem;
#ifdef __cpp_exceptions
  throw Thrown(text);
#else
  std::fprintf(stderr, "ebb: %s\n", text.c_str());
  std::abort();
#endif
}

class IndexSet {
 public:
  [[nodiscard]] bool contains(std::size_t index) const {
    return index / bits < words_.size() && (words_[index / bits] & bit(index)) != 0;
  }

  void insert(std::size_t index) {
    if (index / bits >= words_.size()) words_.resize((index / bits) + 1);
    words_[index / bits] |= bit(index);
  }

  void erase(std::size_t index) {
    if (index / bits < words_.size()) words_[index / bits] &= ~bit(index);
  }

  void erase_above(std::size_t index) {
    if (index / bits >= words_.size()) return;
    words_.resize((index / bits) + 1);
    words_.back() &= (bit(index) << 1) - 1;
  }

  template <class Use>
  void for_each(const Use& use) const {
    for (std::size_t word = 0; word < words_.size(); ++word)
      for (std::uint64_t rest = words_[word]; rest != 0; rest &= rest - 1) use((word * bits) + __builtin_ctzll(rest));
  }

 private:
  static constexpr std::size_t bits = 64;
  static std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << (index % bits); }

  std::vector<std::uint64_t> words_;
};

}  // namespace ebb::detail
