// One linear solve by Eigen's LU factorisation. x is the matrix, and then the load.
#include <Eigen/LU>

#include "common.hpp"

struct Data {
  int size = 300;
};

inline Data make_data(const char*) { return {}; }
inline std::vector<double> make_input(const Data& data) {
  auto x = sample((data.size + 1) * data.size, -1, 1);
  for (int i = 0; i < data.size; ++i) x[i * data.size + (7 * i) % data.size] += 30;
  return x;
}

template <class T>
T loss(const T* x, const Data& data) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  const Matrix a = Eigen::Map<const Matrix>(x, data.size, data.size);
  const Vector solution = a.partialPivLu().solve(Eigen::Map<const Vector>(x + a.size(), data.size));
  return solution.squaredNorm();
}
