// Counts the owners of a factorised linear system, and solves with it on behalf of a derivative.
#include <algorithm>
#include <ebb/detail/maths/linear_systems.hpp>

namespace ebb::detail {
namespace {

LinearSystem* system_of(SystemHandle handle) {
  return reinterpret_cast<LinearSystem*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void retain_system(SystemHandle system) noexcept {
  if (system != 0) ++system_of(system)->owners;
}

void release_system(SystemHandle system) noexcept {
  if (system != 0 && --system_of(system)->owners == 0) delete system_of(system);
}

void add_solution(SystemHandle system, bool is_transposed, std::size_t size, const double* b, double* x) {
  if (system == 0 || std::all_of(b, b + size, [](double entry) { return entry == 0; })) return;
  std::vector<double> solution(b, b + size);
  system_of(system)->solve(is_transposed, solution.data());
  std::transform(x, x + size, solution.begin(), x, std::plus<>());
}

}  // namespace ebb::detail
