// A network of two layers over a batch, in Eigen's matrices. x is the two weight matrices.
#include <Eigen/Core>

#include "common.hpp"

struct Data {
  int width = 64, batch = 512;
  Eigen::MatrixXd inputs, targets;
};

inline Data make_data(const char*) {
  Data data;
  const auto numbers = sample(2 * data.width * data.batch, -1, 1, 2);
  data.inputs = Eigen::MatrixXd::Map(numbers.data(), data.width, data.batch);
  data.targets = Eigen::MatrixXd::Map(numbers.data() + data.inputs.size(), data.width, data.batch);
  return data;
}

inline std::vector<double> make_input(const Data& data) { return sample(2 * data.width * data.width, -0.2, 0.2); }

template <class T>
T loss(const T* x, const Data& data) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Eigen::Map<const Matrix> first(x, data.width, data.width), second(x + first.size(), data.width, data.width);
  const Matrix hidden = (first * data.inputs.cast<T>()).array().tanh();
  const Matrix error = second * hidden - data.targets.cast<T>();
  return error.squaredNorm();
}
