// The least eigenvalue of a symmetric matrix, by Eigen. x is the matrix, of which the lower triangle counts.
#include <Eigen/Eigenvalues>

#include "common.hpp"

struct Data {
  int size = 300;
};

inline Data make_data(const char*) { return {}; }
inline std::vector<double> make_input(const Data& data) { return sample(data.size * data.size, -1, 1); }

template <class T>
T loss(const T* x, const Data& data) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Matrix a = Eigen::Map<const Matrix>(x, data.size, data.size);
  return Eigen::SelfAdjointEigenSolver<Matrix>(a, Eigen::EigenvaluesOnly).eigenvalues()[0];
}
