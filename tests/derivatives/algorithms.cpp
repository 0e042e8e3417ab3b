// <algorithm> and <numeric> on active values.
#include <algorithm>
#include <deque>
#include <functional>
#include <list>
#include <numeric>
#include <queue>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "../support/check.hpp"

template <class Range>
double weighted(const Range& values) {
  double sum = 0;
  double weight = 1;
  for (const double value : values) sum += (weight += 0.5) * value * value;
  return sum;
}

double sorts(const double* x, int n) {
  std::vector<double> a;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): the growth is under test
  for (int i = 0; i < 3 * n; ++i) a.push_back(x[i % n] * (1 + (0.173 * i)));
  std::vector<double> b = a;
  std::vector<double> c = a;
  std::deque<double> d(a.begin(), a.end());
  std::sort(a.begin(), a.end());
  std::stable_sort(b.begin(), b.end(), std::greater<>());
  std::nth_element(c.begin(), c.begin() + 5, c.end());
  std::partial_sort(d.begin(), d.begin() + 7, d.end());
  return weighted(a) + weighted(b) + c[5] + weighted(d);
}

struct Record {
  int key;
  float tag;
  double value;
  std::string name;
};

double sorts_records(const double* x, int n) {
  std::vector<Record> records;
  std::vector<std::pair<int, double>> pairs;
  std::vector<std::tuple<double, char, double>> tuples;
  for (int i = 0; i < 2 * n; ++i) {
    records.push_back({(i * 7) % 5, 1, x[i % n], std::string(i, 'a')});
    pairs.emplace_back((i * 11) % 24, x[i % n]);
    tuples.emplace_back(x[i % n] + (3 * i % 7), 'c', x[(i + 1) % n]);
  }
  std::stable_sort(records.begin(), records.end(), [](const Record& a, const Record& b) { return a.key < b.key; });
  std::sort(pairs.begin(), pairs.end());
  std::sort(tuples.begin(), tuples.end());
  double sum = 0;
  for (int i = 0; i < 2 * n; ++i)
    sum += records[i].value * static_cast<double>(records[i].name.size()) * pairs[i].second * std::get<2>(tuples[i]);
  return sum;
}

double rearranges(const double* x, int n) {
  std::vector<double> a(x, x + n);
  std::rotate(a.begin(), a.begin() + 5, a.end());
  std::reverse(a.begin(), a.begin() + 7);
  std::stable_partition(a.begin(), a.end(), [](double v) { return v > 0.8; });
  a.erase(std::remove_if(a.begin(), a.end(), [](double v) { return v < 0.4; }), a.end());
  a.insert(a.begin() + 2, 3, a[7]);
  std::next_permutation(a.begin() + 6, a.end());
  std::swap_ranges(a.begin(), a.begin() + 2, a.end() - 2);
  std::shuffle(a.begin(), a.end(), std::mt19937(3));  // NOLINT(bugprone-random-generator-seed)
  std::copy_backward(a.begin(), a.begin() + 4, a.begin() + 6);
  std::fill_n(a.begin() + 9, 2, x[3]);
  return weighted(a);
}

double merges(const double* x, int n) {
  std::vector<double> a(x, x + n);
  std::sort(a.begin(), a.begin() + 6);
  std::sort(a.begin() + 6, a.end());
  std::list<double> both;
  std::set_union(a.begin(), a.begin() + 6, a.begin() + 6, a.end(), std::back_inserter(both));
  std::inplace_merge(a.begin(), a.begin() + 6, a.end());
  const auto [low, high] = std::minmax_element(x, x + n);
  return weighted(a) + weighted(both) +
         (*low * *high * *std::lower_bound(a.begin(), a.end(), 0.8) * std::clamp(x[2], x[0], x[1]));
}

double heaps(const double* x, int n) {
  std::priority_queue<std::pair<double, int>> queue;
  for (int i = 0; i < n; ++i) queue.emplace(x[i] * x[i], i);
  double sum = 0;
  for (int rank = 1; !queue.empty(); queue.pop()) sum += queue.top().first * queue.top().second / rank++;
  return sum;
}

double numerics(const double* x, int n) {
  std::vector<double> a(n);
  std::vector<double> b(n);
  std::partial_sum(x, x + n, a.begin(), std::multiplies<>());
  std::adjacent_difference(a.begin(), a.end(), a.begin());
  std::exclusive_scan(x, x + n, b.begin(), x[1]);
  std::iota(b.begin() + 9, b.end(), x[4]);
  return std::inner_product(a.begin(), a.end(), b.begin(), x[0]) * std::reduce(x, x + n) +
         std::transform_reduce(x, x + n, 0.0, std::plus<>(), [](double v) { return std::log(v); });
}

int main() {
  CHECK_MODES(sorts);
  CHECK_MODES(sorts_records);
  CHECK_MODES(rearranges);
  CHECK_MODES(merges);
  CHECK_MODES(heaps);
  CHECK_MODES(numerics);
  return check::failures;
}
