// A Gaussian's negative log-likelihood, by Cholesky's factorisation. x is the lower triangle of the covariance.
#include "common.hpp"

struct Data {
  int size = 200;
  std::vector<double> observed;
};

inline Data make_data(const char*) {
  Data data;
  data.observed = sample(data.size, -1, 1, 2);
  return data;
}

inline std::vector<double> make_input(const Data& data) {
  auto x = sample(data.size * (data.size + 1) / 2, -1, 1);
  for (int i = 0; i < data.size; ++i) x[i * (i + 3) / 2] += data.size / 2.0;
  return x;
}

template <class T>
T loss(const T* x, const Data& data) {
  const int n = data.size;
  std::vector<T> factor(n * (n + 1) / 2), solved(n);
  T total = 0;
  for (int i = 0; i < n; ++i) {
    T* row = &factor[i * (i + 1) / 2];
    for (int j = 0; j <= i; ++j) {
      const T* above = &factor[j * (j + 1) / 2];
      T rest = x[i * (i + 1) / 2 + j];
      for (int k = 0; k < j; ++k) rest -= row[k] * above[k];
      if (j < i) row[j] = rest / above[j];
      else row[j] = sqrt(rest);
    }
    T rest = data.observed[i];
    for (int k = 0; k < i; ++k) rest -= row[k] * solved[k];
    solved[i] = rest / row[i];
    total += log(row[i]) + 0.5 * solved[i] * solved[i];
  }
  return total;
}
