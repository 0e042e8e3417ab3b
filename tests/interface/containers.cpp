// Every standard container and wrapper as an argument: read, written and reshaped, against finite differences.
#include <any>
#include <complex>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <queue>
#include <set>
#include <stack>
#include <unordered_map>
#include <valarray>

#include "../support/check.hpp"

template <class Container>
double chained(const Container& values) {
  double total = 1;
  for (const double value : values) total = std::sin(total * value) + value;
  return total;
}

template <class Sequence>
void lengthen(Sequence& values, double x) {
  const double total = chained(values);
  values.push_front(total * x);
  values.push_front(x);
}

template <class Map>
double inserted(Map& table, double x) {
  table.insert({7, table.find(1)->second * x});
  table.erase(1);
  return table.find(7)->second * table.find(2)->second;
}

double adaptors(std::stack<double> stack, const std::queue<double>& queue, std::priority_queue<double>& heap) {
  stack.pop();
  heap.push(stack.top() * queue.back());
  return heap.top() * queue.front();
}

double wrappers(const std::tuple<double, int, float>& tuple, std::optional<double>& optional,
                const std::variant<long, double>& number, const std::variant<long, double>& integer,
                std::valarray<double>& array) {
  const auto value = [](auto held) { return static_cast<double>(held); };
  array *= std::visit(value, number) * std::visit(value, integer);
  optional = std::get<0>(tuple) * array.sum();
  return *optional * std::get<1>(tuple) * std::get<2>(tuple);
}

void switches(std::variant<int, double>& value, std::optional<double>& optional, double x) {
  value = std::get<int>(value) * x * *optional;
  optional.reset();
}

double keyed(const std::set<double>& keys, const std::map<std::string, std::vector<std::complex<double>>>& rows) {
  return *keys.begin() * std::abs(rows.at("b")[1] * rows.at("a")[0]);
}

struct Tagged {
  bool is_number;
  union {
    int count;
    double number;
  };
  std::function<double(double)> map = [factor = 3.0](double v) { return factor * v; };
  [[nodiscard]] double value(double x) const { return map(x) * (is_number ? number : count); }
};

void hidden_numbers() {
  Tagged tagged{true, {}};
  tagged.number = 5;
  Tagged zeros = ebb::zeros_like(tagged);
  const double one = 1;
  check::near(ebb::jvp(&Tagged::value)(tagged, 2, &zeros, &one).tangent, 15, "a union and a capture start at zero");
  ebb::gradient (&Tagged::value)(tagged, 2, &zeros, nullptr);
  check::near(zeros.number, 6, "the adjoint of a union");
}

int main() {
  CHECK_ARGUMENTS((chained<std::array<double, 3>>), {1, 2, 3});
  CHECK_ARGUMENTS(chained<std::valarray<double>>, {1, 2, 3});

  std::deque<double> deque{1, 2, 3};
  CHECK_ARGUMENTS(lengthen<std::deque<double>>, deque, 0.5);
  CHECK_ARGUMENTS(lengthen<std::list<double>>, {1, 2, 3}, 0.5);
  CHECK_ARGUMENTS(lengthen<std::forward_list<double>>, {1, 2, 3}, 0.5);
  CHECK_ARGUMENTS((inserted<std::map<int, double>>), {{1, 2}, {2, 3}}, 0.5);
  CHECK_ARGUMENTS((inserted<std::multimap<int, double>>), {{1, 2}, {1, 5}, {2, 3}}, 0.5);
  CHECK_ARGUMENTS((inserted<std::unordered_map<int, double>>), {{1, 2}, {2, 3}}, 0.5);
  CHECK_ARGUMENTS(adaptors, std::stack(deque), std::queue(deque), std::priority_queue(deque.begin(), deque.end()));
  CHECK_ARGUMENTS(wrappers, {2, 3, 4}, std::nullopt, 1.5, 4L, {1, 2});
  CHECK_ARGUMENTS(switches, 3, 2.5, 0.5);
  CHECK_ARGUMENTS(keyed, {2, 3}, {{"a", {{1, 2}}}, {"b", {{0, 1}, {3, 4}}}});
  hidden_numbers();
  return check::failures;
}
