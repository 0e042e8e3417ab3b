// Every precision, and structs in every way that they are passed and packed.
#include <new>
#include <vector>

#include "../support/check.hpp"

namespace {

// A float scaled by an int in a loop: each saved value keeps its own type.
double int_factor_in_loop(const double* x, int n) {
  float z = static_cast<float>(x[0]);
  double exact = x[1];
  for (int i = 1, factor = 2; i < n / 3; ++i, ++factor) {
    z = z * factor;
    exact = exact * factor * x[2];
  }
  return exact + (z > 0 ? x[3] : -x[3]);
}

// The calling convention passes this struct in one integer register.
struct Sample {
  int id;
  float weight;
};
[[gnu::noinline]] Sample doubled(Sample s) {
  s.weight *= s.id;
  return s;
}
double packed_struct(const double* x, int) { return doubled({2, static_cast<float>(x[0])}).weight * x[1]; }

struct Pair {
  float a;
  float b;
};
struct Wide {
  long double big;
  double middle;
  float small;
  char tag;
};
// Recursion keeps these calls, and with them the calling convention.
Pair turn(Pair p, int n) { return n == 0 ? p : turn({p.b * p.a, p.a + 0.5F}, n - 1); }
Wide fold_wide(Wide w, int n) {
  if (n == 0) return w;
  w.big *= w.middle;
  const Wide inner = fold_wide(w, n - 1);
  return {inner.big + w.small, inner.middle * w.small, inner.small, static_cast<char>(w.tag + 1)};
}
double structs_by_value(const double* x, int n) {
  const Pair p = turn({static_cast<float>(x[0]), static_cast<float>(x[1])}, n / 4);
  const Wide w = fold_wide({x[2], x[3], p.a, 1}, n / 4);
  return static_cast<double>(w.big) + (w.middle * p.b * w.tag);
}

double long_doubles(const double* x, int n) {
  std::vector<long double> w(x, x + n);
  w.push_back(std::exp(w[0]) * std::pow(w[1], w[2]));
  long double y = 0;
  for (const long double v : w) y = std::sqrt(y + v);
  return static_cast<double>(y * w.back());
}

double mixed_with_integers(const double* x, int n) {
  std::vector<unsigned char> bins(n);
  for (int i = 0; i < n; ++i) bins[i] = static_cast<unsigned char>(x[i] * 3.1);
  double y = 0;
  for (long i = 0; i < n; ++i) y += (x[bins[i]] * bins[i]) + (x[i] > 1 ? 1 : 0) + (x[i] / static_cast<double>(i + 1));
  return y;
}

struct [[gnu::packed]] Packed {
  char tag;
  double value;
  float weight;
};
double packed_records(const double* x, int n) {
  std::vector<Packed> records;
  records.reserve(2);
  for (int i = 0; i < n; ++i) records.push_back({static_cast<char>(i), x[i] * x[0], static_cast<float>(x[i])});
  return records[3].value * records[n - 1].weight * records[2].tag;
}

struct Tagged {
  bool is_single;
  union {
    float single;
    double wide;
  };
};
double tagged_unions(const double* x, int n) {
  std::vector<Tagged> all(n);
  for (int i = 0; i < n; ++i) {
    all[i].is_single = i % 2 == 0;
    if (all[i].is_single) {
      new (&all[i].single) float(static_cast<float>(x[i]));
    } else {
      new (&all[i].wide) double(x[i] * x[i]);
    }
  }
  all.push_back(all[1]);
  const auto single = [](const float& v) { return v; };
  const auto wide = [](const double& v) { return v; };
  double y = 1;
  for (const Tagged& entry : all) y *= entry.is_single ? single(entry.single) : wide(entry.wide);
  return y;
}

}  // namespace

int main() {
  CHECK_MODES(int_factor_in_loop);
  CHECK_MODES_IN_FLOAT(packed_struct);
  CHECK_MODES_IN_FLOAT(structs_by_value);
  CHECK_MODES(long_doubles);
  CHECK_MODES(mixed_with_integers);
  CHECK_MODES_IN_FLOAT(packed_records);
  CHECK_MODES_IN_FLOAT(tagged_unions);
  return check::failures;
}
