// The sparse Jacobian of Bratu's problem on a square grid, with Ebb and with ADOL-C's sparse driver.
#include <ColPack/ColPackHeaders.h>
#include <adolc/adolc.h>
#include <adolc/adolc_sparse.h>

#include <cstdio>
#include <cstdlib>
#include <ebb/ebb.hpp>
#include <optional>

#include "../timer.hpp"
#include "../workloads/common.hpp"

namespace {

using Vector = std::vector<double>;

/// The Laplacian of u plus 6 exp(u), with u zero outside the grid.
template <class T>
[[gnu::noinline]] void bratu(int side, const T* u, T* residual) {
  const double source = 6.0 / ((side + 1) * (side + 1));
  for (int i = 0; i < side; ++i)
    for (int j = 0; j < side; ++j) {
      const int at = (i * side) + j;
      T sum = (source * exp(u[at])) - (4 * u[at]);
      if (i > 0) sum += u[at - side];
      if (j > 0) sum += u[at - 1];
      if (j < side - 1) sum += u[at + 1];
      if (i < side - 1) sum += u[at + side];
      residual[at] = sum;
    }
}

/// Debian builds ADOL-C without ColPack, which disables `sparse_jac`. These are its steps, with its default options.
class AdolcJacobian {
 public:
  AdolcJacobian(int side, const Vector& u) : size_(side * side), outputs_(size_), pattern_(size_) {
    record(side, u);
    int options[3] = {};
    jac_pat(tag, size_, size_, u.data(), pattern_.data(), options);
    ColPack::BipartiteGraphPartialColoringInterface graph(SRC_MEM_ADOLC, pattern_.data(), size_, size_);
    graph.PartialDistanceTwoColoring("SMALLEST_LAST", "COLUMN_PARTIAL_DISTANCE_TWO");
    graph.GetRightVertexColors(colours_);
    count_ = *std::max_element(colours_.begin(), colours_.end()) + 1;
    seeds_ = myalloc2(size_, count_);
    compressed_ = myalloc2(size_, count_);
    for (int j = 0; j < size_; ++j)
      for (int colour = 0; colour < count_; ++colour) seeds_[j][colour] = colour == colours_[j];
    evaluate(u);
  }

  AdolcJacobian(const AdolcJacobian&) = delete;
  AdolcJacobian& operator=(const AdolcJacobian&) = delete;
  ~AdolcJacobian() {
    for (unsigned* row : pattern_) std::free(row);
    myfree2(seeds_);
    myfree2(compressed_);
  }

  void evaluate(const Vector& u) {
    fov_forward(tag, size_, size_, count_, u.data(), seeds_, outputs_.data(), compressed_);
    values_.clear();
    for (int i = 0; i < size_; ++i)  // a row of the pattern starts with its length
      for (unsigned k = 1; k <= pattern_[i][0]; ++k) values_.push_back(compressed_[i][colours_[pattern_[i][k]]]);
  }

  [[nodiscard]] bool agrees_with(const ebb::Csr& matrix) const {
    return std::equal(values_.begin(), values_.end(), matrix.value.begin(), matrix.value.end(),
                      [](double a, double b) { return std::fabs(a - b) < 1e-12; });
  }

 private:
  static constexpr short tag = 0;

  void record(int side, const Vector& u) {
    const unsigned buffer = 40 * size_;  // keeps the tape off the disk
    trace_on(tag, 0, buffer, buffer, buffer, buffer);
    {
      std::vector<adouble> inputs(size_);
      std::vector<adouble> outputs(size_);
      for (int i = 0; i < size_; ++i) inputs[i] <<= u[i];
      bratu(side, inputs.data(), outputs.data());
      for (int i = 0; i < size_; ++i) outputs[i] >>= outputs_[i];
    }
    trace_off();
  }

  int size_;
  Vector outputs_;
  std::vector<unsigned*> pattern_;
  std::vector<int> colours_;
  int count_;
  double** seeds_;
  double** compressed_;
  Vector values_;
};

bool measure(int side) {
  const int size = side * side;
  const Vector u = sample(size, 0, 1);
  Vector residual(size);
  auto jacobian = ebb::sparse_jacobian([side](const double* x, double* y) { bratu(side, x, y); }, size, size);
  std::optional<AdolcJacobian> adolc;
  const double set_up = seconds([&] { jacobian(u.data()); });
  const double adolc_set_up = seconds([&] { adolc.emplace(side, u); });
  const auto [plain, time, adolc_time] = best_seconds(
      5, [&] { bratu(side, u.data(), residual.data()); }, [&] { jacobian(u.data()); }, [&] { adolc->evaluate(u); });
  const ebb::Csr& matrix = jacobian(u.data());
  const bool agree = adolc->agrees_with(matrix);
  std::printf("%9d %8zu %9.2f %10.0f %9.0f %8.1f %14.0f %8.0f  %s\n", size, jacobian.colours(), 1e3 * plain,
              1e9 * set_up / matrix.value.size(), set_up / plain, time / plain, adolc_set_up / plain,
              adolc_time / plain, agree ? "right" : "WRONG");
  return agree;
}

}  // namespace

int main() {
  std::printf("Sparse Jacobian, in plain calls; set-up includes the first matrix\n");
  std::printf(" unknowns  colours  plain_ms  ns/entry    set_up    later  adolc_set_up    adolc\n");
  bool agree = true;
  for (const int side : {250, 500, 1000}) agree &= measure(side);
  return agree ? 0 : 1;
}
