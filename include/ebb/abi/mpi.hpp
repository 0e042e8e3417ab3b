// The interface between libebb_mpi and the tape: what the library needs to know about a number type and its tape, and
// what it gives the tape to keep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ebb::detail::mpi {

/// Values and derivatives travel as doubles. Each number takes as many doubles as the call's `lanes` says.
using Numbers = std::vector<double>;

enum class Direction : std::uint8_t { primal, forward, reverse };

/// One communication, as a map from the numbers that this rank sent to those that it received. The reverse sweep swaps
/// the two sides.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Starts the communication, and does not wait for it.
  virtual void start(Direction direction, Numbers given, std::size_t lanes) = 0;

  /// Completes the communication. It also starts one that has not been started because there was nothing to give.
  virtual Numbers finish(Direction direction, std::size_t lanes) = 0;

  /// Returns whether the last primal sweep would have given the program a different integer.
  [[nodiscard]] virtual bool has_diverged() const { return false; }

  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

/// The calling thread's tape for one type of number.
class Taping {
 public:
  virtual ~Taping() = default;

  [[nodiscard]] virtual bool has_tape() const = 0;
  [[nodiscard]] virtual bool is_recording() const = 0;

  /// Returns whether the number is active. No number is while the tape is paused.
  [[nodiscard]] virtual bool is_active(const char* number) const = 0;

  virtual void make_passive(char* number) const = 0;
  virtual void assign(char* to, const char* from) const = 0;

  /// Records the start of a communication, and returns a token for `withdraw`.
  virtual const void* record_start(std::shared_ptr<Exchange> exchange, const std::vector<char*>& sent) const = 0;
  virtual void withdraw(const void* start) const = 0;

  /// Records the end of a communication, and makes the received numbers active. A null entry stays passive.
  virtual void record_finish(std::shared_ptr<Exchange> exchange, const std::vector<char*>& received) const = 0;
};

/// Describes a value as `parts` scalars, of which the first is the plain value. A nested Dual has more than one.
struct Arithmetic {
  std::size_t parts;
  /// A product in which zero times anything is zero.
  void (*scale)(const double* a, const double* b, double* product);
};

/// The layout of a number type. A number starts with its value.
struct NumberType {
  std::size_t bytes;
  std::size_t scalar_bytes;
  Arithmetic arithmetic;
  const Taping* taping;  ///< It is null for a Dual.
};

}  // namespace ebb::detail::mpi
