// A program that does not use Ebb.
#include <cmath>
#include <map>
#include <string>
#include <vector>

double total(const std::map<std::string, std::vector<double>>& table) {
  static const auto square = [](double x) { return x * x; };
  double sum = 0;
  for (const auto& [name, values] : table)
    for (const double value : values) sum += std::sin(square(value)) * static_cast<double>(name.size());
  return sum;
}
