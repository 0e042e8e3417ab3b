// What libebb_mpi needs to know of a number type and its tape, and what it gives the tape to keep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ebb::detail::mpi {

/// Values and derivatives travel as doubles. Each number takes as many as the call's `lanes` says.
using Numbers = std::vector<double>;

enum class Direction : std::uint8_t { primal, forward, reverse };

/// One communication, as a map from the numbers that this rank sent to those that it received. In reverse the two swap.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// It blocks only if the original call did.
  virtual void start(Direction direction, Numbers given, std::size_t lanes) = 0;

  /// Starts too, if there is nothing to give and that has not happened.
  virtual Numbers finish(Direction direction, std::size_t lanes) = 0;

  /// Whether the last primal sweep would have given the program another integer.
  [[nodiscard]] virtual bool has_diverged() const { return false; }

  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

/// The calling thread's tape for one type of number.
class Taping {
 public:
  virtual ~Taping() = default;

  [[nodiscard]] virtual bool has_tape() const = 0;
  [[nodiscard]] virtual bool is_recording() const = 0;

  /// False during a pause.
  [[nodiscard]] virtual bool is_active(const char* number) const = 0;

  virtual void make_passive(char* number) const = 0;
  virtual void assign(char* to, const char* from) const = 0;

  /// Returns what `withdraw` takes.
  virtual const void* record_start(std::shared_ptr<Exchange> exchange, const std::vector<char*>& sent) const = 0;
  virtual void withdraw(const void* start) const = 0;

  /// Makes the numbers active. Null stands for one that stays passive.
  virtual void record_finish(std::shared_ptr<Exchange> exchange, const std::vector<char*>& received) const = 0;
};

/// A value is some scalars, of which the first is the plain one. A nested Dual has more than one.
struct Arithmetic {
  std::size_t parts;
  void (*scale)(const double* a, const double* b, double* product);  ///< Zero times anything is zero.
};

/// A number starts with its value.
struct NumberType {
  std::size_t bytes;
  std::size_t scalar_bytes;
  Arithmetic arithmetic;
  const Taping* taping;  ///< Null for a Dual.
};

}  // namespace ebb::detail::mpi
