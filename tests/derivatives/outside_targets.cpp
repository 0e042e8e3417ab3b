// Virtual and indirect calls whose targets are chosen outside the function, and defined in this file.
#include <functional>
#include <memory>
#include <vector>

#include "../support/check.hpp"

struct Pair {
  float first;
  int count;
  double second;
};

struct Shape {
  virtual ~Shape() = default;
  [[nodiscard]] virtual double area(double scale) const = 0;
  virtual void grow(double* values, int n) = 0;
  [[nodiscard]] virtual std::vector<double> corners(const std::vector<double>& centre) const = 0;
  [[nodiscard]] virtual Pair pair(Pair given) const { return given; }
  [[nodiscard]] virtual int sides() const { return 0; }
};

struct Named {
  virtual ~Named() = default;
  long name[3] = {};
};

struct Circle : Shape {
  double radius = 1.5;
  mutable std::vector<double> scratch;
  [[nodiscard]] double area(double scale) const override {
    scratch.assign(2, scale * radius);
    return scratch[0] * scratch[1];
  }
  void grow(double* values, int n) override {
    for (int i = 1; i < n; ++i) values[i] *= std::sin(values[i - 1] * radius);
  }
  [[nodiscard]] std::vector<double> corners(const std::vector<double>& centre) const override { return centre; }
};

struct Square final : Named, Shape {
  double side = 2;
  double memory = 0;
  [[nodiscard]] double area(double scale) const override { return (side * scale * scale) + memory; }
  void grow(double* values, int n) override {
    memory = values[0] * values[n - 1];
    values[1] = 0;
  }
  [[nodiscard]] std::vector<double> corners(const std::vector<double>& centre) const override {
    return {centre[0] * side, centre[1] * centre[2], memory};
  }
  [[nodiscard]] Pair pair(Pair given) const override {
    return {given.first, given.count + 1, given.second * given.second};
  }
  [[nodiscard]] int sides() const override { return 4; }
};

std::vector<std::unique_ptr<Shape>> shapes;

double through_globals(const double* x, int n) {
  std::vector<double> values(x, x + n);
  double sum = 0;
  for (const auto& shape : shapes) {
    shape->grow(values.data(), n);
    sum += shape->area(values[2] + x[3]) * (1 + shape->sides());
    for (const double corner : shape->corners(values)) sum += corner * x[5];
    const Pair pair = shape->pair({1, 2, x[6]});
    sum += pair.second * pair.count * pair.first;
  }
  return sum;
}

struct Context {
  const double* x;
  double total;
};
void add_square(void* context, int i) {
  auto* own = static_cast<Context*>(context);
  own->total += own->x[i] * own->x[i] * own->total;
}
void (*callback)(void*, int) = add_square;
double (*unary)(double) = std::cos;
std::function<double(double, const double*)> stored;
double (Shape::*member)(double) const = &Shape::area;

double through_pointers(const double* x, int) {
  Context context{x, x[0]};
  for (int i = 0; i < 3; ++i) callback(&context, i);
  return unary(context.total) * stored(x[4], x) * ((*shapes[0]).*member)(x[7]);
}

double measure(const Shape& shape, double scale) { return shape.area(scale) * scale; }

void objects_have_adjoints() {
  const Square square;
  const auto d_square = ebb::zeros_like(square);
  double d_scale = 0;
  ebb::gradient(measure)(square, 3, d_square.get(), &d_scale);
  check::near(d_square->side, 27, "a field of the derived class");
  check::near(d_scale, 54, "the scale");
  Square direction;
  direction.side = 1;
  check::near(ebb::jvp(measure)(square, 3, &direction, nullptr).tangent, 27, "its tangent");
  d_scale = 0;
  ebb::gradient(measure)(Circle(), 2, nullptr, &d_scale);
  check::near(d_scale, 27, "through a workspace in the object");
}

double square(double v) { return v * v; }
double assembly(double v) {
  asm("sqrtsd %0, %0" : "+x"(v));
  return v;
}

template <class F>
// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is under test
double slope(F f, double at) {
  double derivative = 0;
  ebb::gradient(f)(at, &derivative);
  check::near(ebb::differentiate(f)(at), derivative, "forward mode");
  return derivative;
}

double swallows_errors(double (*f)(double), double v) {
  try {
    return f(v);
  } catch (const std::exception&) {
    return 0;
  }
}

void callables_known_at_run_time() {
  check::near(slope(square, 3), 6, "a function pointer");
  check::near(slope(static_cast<double (*)(double)>(std::exp), 0), 1, "a pointer to an elemental");
  check::near(slope(std::function<double(double)>(square), 3), 6, "a std::function of a function");
  check::near(slope(std::function<double(double)>([k = 5.0](double v) { return k * v; }), 3), 5, "and of a lambda");
  check::throws([] { slope(assembly, 4); }, "'assembly(double)' has no derivative: outside_targets.cpp:");
  double derivative = 0;
  check::throws([&] { ebb::gradient(swallows_errors)(assembly, 4, nullptr, &derivative); }, "inline assembly");
}

int main() {
  shapes.push_back(std::make_unique<Circle>());
  shapes.push_back(std::make_unique<Square>());
  stored = [weights = std::vector<double>{2, 3}](double v, const double* x) { return weights[1] * v * x[1]; };
  CHECK_MODES(through_globals);
  CHECK_MODES(through_pointers);
  objects_have_adjoints();
  callables_known_at_run_time();
  return check::failures;
}
