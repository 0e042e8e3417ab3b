// flags: -O2
// flags: -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
// The adjoints of a large map are found by the keys of the entries that the function has read.
#include <map>
#include <string>
#include <unordered_map>

#include "../support/check.hpp"

namespace {

constexpr int entries = 100;

template <class Map, class MakeKey>
void reads_two_entries(const MakeKey& key) {
  using Own = typename Map::key_type;
  const auto product = [](const Map& numbers, const Own& a, const Own& b) { return numbers.at(a) * numbers.at(b); };
  Map numbers;
  for (int i = 0; i < entries; ++i) numbers[key(i)] = i;
  Map adjoint = ebb::zeros_like(numbers);
  ebb::gradient(product, "numbers")(numbers, key(7), key(9), &adjoint, nullptr, nullptr);
  ebb::gradient(product, "numbers")(numbers, key(7), key(7), &adjoint, nullptr, nullptr);
  ebb::gradient(product, "numbers")(numbers, key(0), key(99), &adjoint, nullptr, nullptr);
  const std::map<int, double> slopes{{0, 99}, {7, 23}, {9, 7}};
  for (int i = 0; i < entries; ++i) check::near(adjoint.at(key(i)), slopes.count(i) ? slopes.at(i) : 0, "an entry");

  adjoint.erase(key(7));
  const auto derive = [&] { ebb::gradient(product, "numbers")(numbers, key(7), key(9), &adjoint, nullptr, nullptr); };
  check::throws(derive, "different sizes or keys");
  adjoint[key(entries)] = 0;
  check::throws(derive, "different sizes or keys");
}

double kept = 0;

/// The global's adjoint is looked up too, and belongs to no entry.
double keeps_a_copy(const std::map<int, double>& numbers, int key) {
  const double old = std::exchange(kept, numbers.at(key));
  return kept * kept * (old + 1);
}

double of_both(const std::map<int, double>& a, const std::map<int, double>& b) { return a.at(3) * b.at(4); }

void other_memory_is_looked_up() {
  std::map<int, double> numbers;
  for (int i = 0; i < entries; ++i) numbers[i] = i;
  auto adjoint = ebb::zeros_like(numbers);
  ebb::gradient(keeps_a_copy)(numbers, 5, &adjoint, nullptr);
  check::near(adjoint.at(5), 10, "beside a global");
  const auto other = numbers;
  auto other_adjoint = ebb::zeros_like(other);
  ebb::gradient(of_both)(numbers, other, &adjoint, &other_adjoint);
  check::that(adjoint.at(3) == 4 && adjoint.at(4) == 0 && other_adjoint.at(4) == 3, "beside a second map");
}

}  // namespace

int main() {
  reads_two_entries<std::map<int, double>>([](int i) { return i; });
  reads_two_entries<std::map<std::string, float, std::less<>>>(
      [](int i) { return "a long name " + std::to_string(i); });
  reads_two_entries<std::unordered_map<char, long double>>([](int i) { return static_cast<char>(i); });
  other_memory_is_looked_up();
  return check::failures;
}
