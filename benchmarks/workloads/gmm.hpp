// Gaussian mixture log-likelihood with a Wishart prior. The argument is a file in ADBench's format.
#include <fstream>
#include <stdexcept>

#include "common.hpp"

struct Data {
  int dim, components, points, prior_m;
  double prior_gamma;
  std::vector<double> start, samples;
};

inline Data make_data(const char* path) {
  Data data;
  std::ifstream file(path);
  if (!(file >> data.dim >> data.components >> data.points)) throw std::runtime_error("no GMM file");
  data.start.resize(data.components * (1 + data.dim + data.dim * (data.dim + 1) / 2));
  data.samples.resize(data.points * data.dim);
  for (double& v : data.start) file >> v;
  for (double& v : data.samples) file >> v;
  if (!(file >> data.prior_gamma >> data.prior_m)) throw std::runtime_error("short GMM file");
  return data;
}

inline std::vector<double> make_input(const Data& data) { return data.start; }

// x: the log-weights, the means, then per component a lower triangular factor
// (the logs of its diagonal, then its columns below the diagonal).
template <class T>
T loss(const T* x, const Data& data) {
  const int dim = data.dim, components = data.components, packed = dim * (dim + 1) / 2;
  const T* means = x + components;
  const T* factors = means + components * dim;

  std::vector<T> diagonal(components * dim), log_det(components);
  T prior = 0;
  for (int c = 0; c < components; ++c) {
    const T* factor = factors + c * packed;
    T squares = 0;
    for (int i = 0; i < dim; ++i) {
      log_det[c] += factor[i];
      diagonal[c * dim + i] = exp(factor[i]);
      squares += diagonal[c * dim + i] * diagonal[c * dim + i];
    }
    for (int i = dim; i < packed; ++i) squares += factor[i] * factor[i];
    prior += 0.5 * data.prior_gamma * data.prior_gamma * squares - data.prior_m * log_det[c];
  }

  std::vector<T> centred(dim), whitened(dim), score(components);
  T total = 0;
  for (int p = 0; p < data.points; ++p) {
    for (int c = 0; c < components; ++c) {
      for (int i = 0; i < dim; ++i) centred[i] = data.samples[p * dim + i] - means[c * dim + i];
      for (int i = 0; i < dim; ++i) whitened[i] = diagonal[c * dim + i] * centred[i];
      const T* below = factors + c * packed + dim;
      for (int column = 0; column < dim; ++column)
        for (int row = column + 1; row < dim; ++row) whitened[row] += *below++ * centred[column];
      T distance = 0;
      for (int i = 0; i < dim; ++i) distance += whitened[i] * whitened[i];
      score[c] = x[c] + log_det[c] - 0.5 * distance;
    }
    total += log_sum_exp(score.data(), components);
  }

  const int freedom = dim + data.prior_m + 1;
  double normaliser = freedom * dim * log(data.prior_gamma / sqrt(2.0)) - 0.25 * dim * (dim - 1) * log(M_PI);
  for (int i = 0; i < dim; ++i) normaliser -= lgamma(0.5 * (freedom - i));
  return total - data.points * (log_sum_exp(x, components) + 0.5 * dim * log(2 * M_PI)) + prior -
         components * normaliser;
}
