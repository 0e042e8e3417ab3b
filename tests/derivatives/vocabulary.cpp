// The standard library's wrappers around an active value.
#include <any>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <valarray>
#include <variant>
#include <vector>

#include "../support/check.hpp"

std::optional<double> root_if_large(double v) { return v > 0.8 ? std::optional(std::sqrt(v)) : std::nullopt; }

double optionals(const double* x, int n) {
  std::vector<std::optional<double>> roots;
  std::optional<std::vector<double>> rest;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): the growth is under test
  for (int i = 0; i < n; ++i) roots.push_back(root_if_large(x[i]));
  rest.emplace(x, x + 3);
  double sum = 0;
  for (const auto& root : roots) sum += root.value_or(x[0]) * (*rest)[2];
  return sum;
}

template <class... Each>
struct Overloaded : Each... {
  using Each::operator()...;
};
template <class... Each>
Overloaded(Each...) -> Overloaded<Each...>;

using Value = std::variant<int, double, long, std::string, std::vector<double>, std::pair<float, double>>;

double variants(const double* x, int n) {
  std::vector<Value> values{3, x[0], 7L, std::string(40, 'a'), std::vector<double>(x, x + n), std::pair(2.0F, x[5])};
  values[0] = x[1] * x[2];
  values[1] = 4;
  std::swap(values[2], values[5]);
  double total = 1;
  for (const Value& value : values)
    total += total * std::visit(Overloaded{[](const std::string& text) { return static_cast<double>(text.size()); },
                                           [](const std::vector<double>& many) { return many[3] * many[4]; },
                                           [](std::pair<float, double> two) { return two.first * two.second; },
                                           [](auto number) { return static_cast<double>(number); }},
                                value);
  return total;
}

double small_variants(const double* x, int n) {
  std::variant<int, double> value = 2;
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += x[i] * (value.index() == 0 ? std::get<int>(value) : std::get<double>(value));
    if (i % 3 == 0) {
      value = i;
    } else {
      value = sum;
    }
  }
  return sum;
}

double anys(const double* x, int n) {
  std::vector<std::any> values{x[0], 3, std::vector<double>(x, x + n)};
  const std::any copy = values[2];
  return std::any_cast<double>(values[0]) * std::any_cast<int>(values[1]) *
         std::any_cast<const std::vector<double>&>(copy)[5];
}

double tuples(const double* x, int) {
  double a = x[0];
  float b = 2;
  int c = 3;
  std::tie(a, b, c) = std::make_tuple(a * x[1], b * 2, c + 1);
  const auto all = std::tuple_cat(std::tuple(a, c), std::pair(x[2], b));
  return std::apply([](auto... each) { return (each * ...); }, all);
}

struct Node : std::enable_shared_from_this<Node> {
  double value = 0;
  std::shared_ptr<Node> next;
  std::weak_ptr<Node> previous;
};

double smart_pointers(const double* x, int n) {
  auto head = std::make_shared<Node>();
  auto tail = head;
  for (int i = 0; i < n; ++i) {
    tail->next = std::make_shared<Node>();
    tail->next->previous = tail->shared_from_this();
    tail->next->value = std::sin(tail->value + x[i]);
    tail = tail->next;
  }
  const auto array = std::make_unique<double[]>(2);
  const std::shared_ptr<double> alias(tail, &tail->value);
  for (auto node = tail; node; node = node->previous.lock()) array[1] += node->value * *alias;
  return array[1];
}

double functions(const double* x, int n) {
  std::map<std::string, std::function<double(double)>> table;
  table["small"] = [a = x[0]](double v) { return a * v; };
  table["large"] = [all = std::vector<double>(x, x + n), b = x[1]](double v) { return all[7] * b * v; };
  table["bound"] = std::bind(std::multiplies<>(), x[2], std::placeholders::_1);
  const std::function<double(int)> power = [&](int k) { return k == 0 ? x[3] : x[4] * power(k - 1); };
  double value = power(3);
  for (const auto& [name, f] : table) value = f(value);
  return value;
}

double valarrays(const double* x, int n) {
  std::valarray<double> a(x, n);
  std::valarray<double> b = std::exp(a) * a.cshift(2) + std::pow(a, 1.5);
  b[std::slice(0, 3, 2)] *= std::valarray<double>(a[std::slice(5, 3, 1)]);
  b[a > 1.0] = x[0];
  a.resize(2, x[3]);
  return b.sum() * b.max() * a.apply(std::sin)[1];
}

int main() {
  CHECK_MODES(optionals);
  CHECK_MODES(variants);
  CHECK_MODES(small_variants);
  CHECK_MODES(anys);
  CHECK_MODES(tuples);
  CHECK_MODES(smart_pointers);
  CHECK_MODES(functions);
  CHECK_MODES(valarrays);
  return check::failures;
}
