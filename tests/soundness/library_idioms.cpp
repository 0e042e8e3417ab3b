// Idioms of large object-oriented libraries that have nothing to do with their numbers.
// flags: -O0
#include <cstring>
#include <ctime>
#include <locale>
#include <optional>
#include <sstream>

#include "../support/check.hpp"

namespace {

struct Terms {
  double first;
  double second;
  int kind;
  std::optional<int> lag;
};

int days(std::optional<int> lag, int depth) { return depth > 0 ? days(lag, depth - 1) + 1 : lag.value_or(0); }

/// A number may seem to be at any multiple of 8, and `lag` is passed as 8 bytes that straddle two of those.
double with_misaligned_member(double x, long place) {
  Terms terms{0, 0, 0, static_cast<int>(place) + 3};
  std::memcpy(reinterpret_cast<char*>(&terms) + (8 * place), &x, sizeof x);
  return terms.first * days(terms.lag, terms.kind + 1);
}

double with_date(double x, void* year) {
  std::ostringstream log;
  log.write(reinterpret_cast<const char*>(&x), sizeof x);
  const std::time_t start = 400000;
  const int since_1900 = std::gmtime(&start)->tm_year;
  std::memcpy(year, &since_1900, sizeof since_1900);
  return x * x;
}

struct Punctuation : std::numpunct<char> {};

double last = 0;

double with_facet(double x) {
  last = x;
  const std::locale own(std::locale(), new Punctuation);
  return x * last;
}

struct Rate {
  [[nodiscard]] virtual double at(double x) const { return x * x; }
};

struct Fee {
  double cost = 3;
  [[nodiscard]] virtual double on(double x) const { return cost * x; }
};

#define SUM(a, b) ((a) + (b))

}  // namespace

int main() {
  check::near(ebb::differentiate(with_misaligned_member, "x")(2, 0), 4, "beside a misaligned member");
  int year = 0;
  check::near(ebb::differentiate(with_date, "x")(2, &year), 4, "beside a date");
  check::near(year, 70, "the year");
  check::near(ebb::differentiate(with_facet)(2), 4, "beside a facet");
#if __clang_major__ > 19  // Clang 19 gives all the calls of a macro one position.
  const Rate rate;
  const Fee fee;
  const auto both = [a = &rate, b = &fee](double x) { return SUM(a->at(x), b->on(x)); };
  check::near(ebb::differentiate(both)(2), 7, "in a macro");
#endif
  return check::failures;
}
