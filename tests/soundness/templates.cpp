// Each instantiation of a template gets the derivative that it asks for, although they share parts of the syntax tree.
// flags: -O1
#include <clad/Differentiator/Differentiator.h>

#include <ebb/ebb.hpp>
#include <tuple>

#include "../support/expect.hpp"

namespace {

using Unary = double (*)(double);

double square(double x) { return x * x; }
double cube(double x) { return x * x * x; }
double product(double a, double b) { return a * b; }

template <Unary Function>
double in_body() {
  double dx = 0;
  ebb::gradient(Function)(5, &dx);
  return dx;
}

template <double (&Function)(double)>
double by_reference() {
  return (ebb::differentiate)(Function)(5);
}

template <Unary Function>
double in_default_argument(double slope = ebb::differentiate(Function)(5)) {
  return slope;
}

template <Unary Function>
struct Holder {
  double member = ebb::differentiate(Function)(5);
  static inline const double shared = ebb::differentiate(Function)(5);
};

struct Filled {
  double member = ebb::differentiate(cube)(5);
};

template <Unary Function>
const double variable = ebb::differentiate(Function)(5);

template <Unary Function>
struct Tag {
  static constexpr Unary function = Function;
};

template <Unary... Function>
double in_pack() {
  return (ebb::differentiate(Function)(5) + ...);
}

template <Unary Function>
double in_generic_lambda() {
  return [](auto x) { return ebb::differentiate(Function)(x); }(5.0);
}

template <class T>
T in_applied_lambda(T x) {
  T slope = 0;
  std::apply([](auto... all) { ebb::gradient(cube)(all...); }, std::tuple(x, &slope));
  return slope;
}

constexpr char first[] = "a";
constexpr char second[] = "b";

template <const char* Names>
double by_names() {
  double da = 0;
  double db = 0;
  ebb::gradient(product, Names)(2, 3, Names == first ? &da : nullptr, Names == second ? &db : nullptr);
  return da + db;
}

template <int Position>
double by_clad_position() {
  return clad::differentiate(product, Position).execute(2, 3);
}

template <Unary Function>
double by_clad() {
  return clad::differentiate(Function, 0).execute(5);
}

struct Body {
  double mass = 2;
  [[nodiscard]] double momentum(double v) const { return mass * v; }
  [[nodiscard]] double energy(double v) const { return mass * v * v / 2; }
};

template <double (Body::*Member)(double) const>
double of_member() {
  double dv = 0;
  ebb::gradient(Member, "v")(Body(), 5, nullptr, &dv);
  return dv;
}

struct Table {
  double entries[2];
};

double scaled(const Table& table, double x) { return table.entries[1] * x; }

// Its adaptor is instantiated after the end of the file, and is the first to assign a Table.
struct ScaledRule {
  static auto jvp(const Table& table, double x, const Table* d_table, const double* dx) {
    return std::pair(scaled(table, x), (dx ? table.entries[1] * *dx : 0) + (d_table ? d_table->entries[1] * x : 0));
  }
};
EBB_RULE(scaled, ScaledRule);

double by_table(double x) { return scaled(Table{{4, x * x}}, x); }

void expect_both(double of_square, double of_cube, const char* what) {
  check::near(of_square, 10, what);
  check::near(of_cube, 75, what);
}

}  // namespace

int main() {
  expect_both(in_body<square>(), in_body<cube>(), "a pointer as the argument");
  expect_both(by_reference<square>(), by_reference<cube>(), "a reference as the argument");
  expect_both(in_default_argument<square>(), in_default_argument<cube>(), "a default argument");
  expect_both(Holder<square>().member, Holder<cube>{}.member, "a member's initialiser");
  expect_both(Holder<square>::shared, Holder<cube>::shared, "a static member");
  expect_both(variable<square>, variable<cube>, "a variable template");
  expect_both(in_generic_lambda<square>(), in_generic_lambda<cube>(), "a generic lambda in a template");
  expect_both(by_clad<square>(), by_clad<cube>(), "a request of Clad's");
  const auto by_tag = [](auto tag) { return ebb::differentiate(decltype(tag)::function)(5); };
  expect_both(by_tag(Tag<square>()), by_tag(Tag<cube>()), "a generic lambda");
  const Filled filled[2] = {};
  check::near(filled[1].member, 75, "the filler of an array");
  check::near(in_pack<square, cube>(), 85, "a pack");
  check::near(in_applied_lambda(2.0), 12, "a lambda that std::apply calls");
  check::that(by_names<first>() == 3 && by_names<second>() == 2, "each list of names counts");
  check::that(by_clad_position<0>() == 3 && by_clad_position<1>() == 2, "each position counts");
  check::that(of_member<&Body::momentum>() == 2 && of_member<&Body::energy>() == 10, "each member counts");
  check::near(ebb::differentiate(by_table)(2), 12, "a rule for a struct with an array");
  return check::failures;
}
