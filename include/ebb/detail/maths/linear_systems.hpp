// Differentiates linear solves whose matrix has no derivative. The derivative of such a solve is another solve, so none
// of the solver's own steps go on the tape.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ebb/detail/maths/formulas.hpp>
#include <ebb/detail/rules/adaptor.hpp>
#include <vector>

namespace ebb::detail {

/// A matrix with its solver. It owns all its data, since the reverse sweep uses it after the function's objects are
/// gone.
class LinearSystem {
 public:
  virtual ~LinearSystem() = default;

  /// Overwrites b with the solution. Throws an ebb::Error if it finds none.
  virtual void solve(bool is_transposed, double* b) = 0;

  std::atomic<int> owners = 1;
};

/// The address of a LinearSystem. It is an integer so that the points-to analysis does not follow it.
using SystemHandle = std::uintptr_t;

inline SystemHandle handle_of(LinearSystem* system) { return reinterpret_cast<SystemHandle>(system); }

EBB_CONSTANT void retain_system(SystemHandle system) noexcept;
EBB_CONSTANT void release_system(SystemHandle system) noexcept;

/// Adds the solution for the right-hand side b to x.
void add_solution(SystemHandle system, bool is_transposed, std::size_t size, const double* b, double* x);

class SharedSystem {
 public:
  /// Takes over one reference.
  explicit SharedSystem(SystemHandle system) : system_(system) {}
  SharedSystem(const SharedSystem& other) : system_(other.system_) { retain_system(system_); }
  SharedSystem& operator=(const SharedSystem&) = delete;
  ~SharedSystem() { release_system(system_); }

  [[nodiscard]] SystemHandle handle() const { return system_; }

 private:
  SystemHandle system_;
};

struct SolutionRule {
  using None = std::nullptr_t;

  static std::array<std::size_t, 5> extents(SystemHandle, bool, std::size_t size, const double*, double*) {
    return {0, 0, 0, size, size};
  }

  template <class T>
  static void jvp(SystemHandle system, bool is_transposed, std::size_t size, const T* b, T* x, None, None, None,
                  const T* db, T* dx) {
    add_solution(system, is_transposed, size, b, x);
    if (db && dx) add_solution(system, is_transposed, size, db, dx);
  }

  template <class T>
  static auto primal(SystemHandle system, bool is_transposed, std::size_t size, const T* b, T* x, None, None, None,
                     T* db, T* dx) {
    add_solution(system, is_transposed, size, b, x);
    retain_system(system);
    return [=, kept = SharedSystem(system)] {
      if (db && dx) add_solution(kept.handle(), !is_transposed, size, dx, db);
    };
  }
};

/// Applies one step of Newton's method, x -= A^-1 residual, to the derivatives of x, but not to its values. `system` is
/// A.
template <class Vector, class Residual>
void correct_solution(const SharedSystem& system, const Residual& residual, Vector& x) {
  static_assert(attach<SolutionRule>("::ebb::detail::add_solution"));
  using T = std::decay_t<decltype(x[0])>;
  const auto size = static_cast<std::size_t>(x.size());
  std::vector<double> b(size);
  std::vector<double> change(size);
  for (std::size_t i = 0; i < size; ++i) b[i] = like<double>(0, residual[i]);
  add_solution(system.handle(), false, size, b.data(), change.data());
  for (std::size_t i = 0; i < size; ++i) x[i] = like(x[i], x[i] - static_cast<T>(change[i]));
}

}  // namespace ebb::detail
