// The two limits on the memory of derivatives: that of one call, and that which all the calls of the process share.
#pragma once

#include <cstddef>
#include <string>

namespace ebb::detail {

/// A tape may exceed its limit by this much before it is dropped, so that the error can state the whole need.
inline constexpr std::size_t grace = std::size_t{1} << 26;

/// An arena counts against the process's limit once it has this size. Smaller ones would contend for the counter.
inline constexpr std::size_t smallest_charge = std::size_t{1} << 18;

/// The bytes that one arena counts against the process's limit.
class Charge {
 public:
  Charge() = default;
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { set(0); }

  void set(std::size_t bytes);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_ = 0;
};

std::size_t default_memory_limit();

/// Returns the most that one call of this thread may hold, if no other holds anything.
std::size_t call_limit();

/// Returns the most that a call may hold beside the others, if it is charged with `own` bytes.
std::size_t allowance(std::size_t own);

/// Returns how much of its allowance a checkpointed loop plans to use, if a step or a snapshot takes `unit` bytes. It
/// leaves room for other threads and ranks, which may be doing the same.
std::size_t planned_memory(std::size_t own, std::size_t unit);

/// Returns the error for a loop whose tape exceeds `limit`, which is its allowance or the limit of one call. `loop` may
/// be null.
std::string shortage(const char* loop, const char* how_much, std::size_t bytes, std::size_t limit);

}  // namespace ebb::detail
