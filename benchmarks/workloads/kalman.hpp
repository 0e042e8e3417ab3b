// The likelihood of a series under a Kalman filter, in Eigen's dynamic matrices. x is the transition and the noise.
#include <Eigen/Cholesky>

#include "common.hpp"

struct Data {
  int size = 8, steps = 200;
  std::vector<double> sensor = sample(size * size, -1, 1, 2), readings = sample(size * steps, -1, 1, 3);
};

inline Data make_data(const char*) { return {}; }
inline std::vector<double> make_input(const Data& data) { return sample((data.size + 1) * data.size, -0.4, 0.4); }

template <class T>
T loss(const T* x, const Data& data) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  const int n = data.size;
  const Matrix transition = Eigen::Map<const Matrix>(x, n, n);
  const Matrix noise = Eigen::Map<const Vector>(x + n * n, n).array().exp().matrix().asDiagonal();
  const Matrix sensor = Eigen::MatrixXd::Map(data.sensor.data(), n, n).template cast<T>();
  const Matrix identity = Matrix::Identity(n, n);
  Vector mean = Vector::Zero(n);
  Matrix covariance = identity;
  T total = 0;
  for (int step = 0; step < data.steps; ++step) {
    mean = transition * mean;
    covariance = transition * covariance * transition.transpose() + noise;
    const Vector surprise = Eigen::VectorXd::Map(&data.readings[step * n], n).template cast<T>() - sensor * mean;
    const Eigen::LLT<Matrix> spread(sensor * covariance * sensor.transpose() + identity);
    const Matrix gain = spread.solve(sensor * covariance).transpose();
    mean += gain * surprise;
    covariance = (identity - gain * sensor) * covariance;
    total += 0.5 * surprise.dot(spread.solve(surprise)) + spread.matrixLLT().diagonal().array().log().sum();
  }
  return total;
}
