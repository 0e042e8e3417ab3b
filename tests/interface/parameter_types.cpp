// The adjoint that goes with each kind of parameter, and zeros_like for each kind of object.
#include <complex>
#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "../support/check.hpp"

namespace {

struct Shape {
  virtual ~Shape() = default;
  double scale = 2;
};

struct Circle : Shape {
  double radius = 3;
  int id = 7;
  std::vector<float> samples{1, 2};

  [[nodiscard]] double size() const { return scale * radius * samples[1]; }
};

struct Point {
  float x;
  float y;
};

struct Big {
  double values[40];
  bool used;
};

struct Settings {
  std::map<std::string, int> indices{{"a", 1}};
  std::vector<Point> points{{1, 2}, {3, 4}};
  std::optional<double> weight = 3;
};

double array_reference(const double (&a)[3], double (&out)[2]) { return out[1] = a[0] * a[2]; }
double by_value(Point p, Big big, std::array<double, 2> pair, long double wide, bool, char) {
  return p.x * p.y * big.values[39] * pair[1] * static_cast<double>(wide);
}
double copy_out(const Point* points, Point* out, int n) {
  std::copy(points, points + n, out);
  return out[n - 1].y * points[0].x;
}
double configured(const Settings& settings) {
  const Point point = settings.points[settings.indices.at("a")];
  return point.x * point.y * *settings.weight;
}
double owned(std::unique_ptr<double> x, const std::shared_ptr<double>& y) { return *x * *y; }
double nested(const std::vector<std::vector<double>>& rows) { return rows[0][1] * rows[1][0]; }
double magnitude(std::complex<double> z, std::pair<int, double> k) { return std::norm(z) * k.first * k.second; }
double by_key(const std::unordered_map<int, double>& table, const std::list<double>& items) {
  return table.at(4) * items.back();
}
double erased(const void* data, const char* label) {
  return label[0] == 'x' ? *static_cast<const double*>(data) * 3 : 0;
}
double nothing() { return 4; }

void values() {
  const double a[] = {2, 3, 5};
  double out[2] = {};
  double da[3] = {};
  double d_out[2] = {1, 1};
  ebb::gradient(array_reference)(a, out, &da, &d_out);
  check::that(da[0] == 10 && da[2] == 4 && d_out[0] == 1 && d_out[1] == 0, "references to arrays");

  Big big{};
  big.values[39] = 5;
  Big d_big = ebb::zeros_like(big);
  Point dp{};
  std::array<double, 2> d_pair{};
  long double d_wide = 0;
  ebb::gradient(by_value)({2, 3}, big, {0, 7}, 1, true, 'c', &dp, &d_big, &d_pair, &d_wide, nullptr, nullptr);
  check::that(dp.x == 105 && dp.y == 70 && d_big.values[39] == 42 && d_pair[1] == 30 && d_wide == 210,
              "values of every size");

  const Point points[] = {{1, 2}, {3, 4}};
  Point copies[2];
  Point d_points[2] = {};
  Point d_copies[2] = {{1, 0}, {0, 0}};
  ebb::gradient(copy_out)(points, copies, 2, d_points, d_copies, nullptr);
  check::that(d_points[0].x == 5 && d_points[1].y == 1 && d_copies[0].x == 0, "a raw copy between arguments");

  std::complex<double> dz;
  std::pair<int, double> dk{2, 0};
  ebb::gradient(magnitude)({1, 2}, {2, 3}, &dz, &dk);
  check::that(dz == std::complex<double>(12, 24) && dk == std::pair(2, 10.0), "complex numbers and pairs");
  double d_data = 0;
  ebb::gradient(erased)(a, "x", &d_data, nullptr);
  check::that(d_data == 3 && ebb::gradient(nothing)() == 4, "a void pointer, and no arguments");
}

void containers() {
  const Settings settings;
  Settings d_settings = ebb::zeros_like(settings);
  ebb::gradient(configured)(settings, &d_settings);
  check::that(d_settings.points[1].x == 12 && d_settings.weight == 12 && d_settings.indices == settings.indices,
              "a class of containers");

  auto dx = std::make_unique<double>();
  auto dy = std::make_shared<double>();
  ebb::gradient(owned)(std::make_unique<double>(2), std::make_shared<double>(3), &dx, &dy);
  check::that(*dx == 3 && *dy == 2, "smart pointers");

  const std::vector<std::vector<double>> rows{{1, 2}, {3}};
  auto d_rows = ebb::zeros_like(rows);
  ebb::gradient(nested)(rows, &d_rows);
  check::that(d_rows[0][1] == 3 && d_rows[1][0] == 2, "nested vectors");
  d_rows[1].push_back(0);
  check::throws([&] { ebb::gradient(nested)(rows, &d_rows); }, "different sizes");

  const std::unordered_map<int, double> table{{1, 2}, {4, 5}, {9, 1}};
  const std::list<double> items{1, 7};
  auto d_table = ebb::zeros_like(table);
  auto d_items = ebb::zeros_like(items);
  d_table.rehash(100);
  ebb::gradient(by_key)(table, items, &d_table, &d_items);
  check::that(d_table[4] == 7 && d_table[1] == 0 && d_items.back() == 5, "containers of nodes");
  d_table.erase(9);
  d_table[8] = 0;
  check::throws([&] { ebb::gradient(by_key)(table, items, &d_table, nullptr); }, "different sizes or keys");
}

void polymorphic() {
  const Circle circle;
  const std::unique_ptr<Shape> zeros = ebb::zeros_like<Shape>(circle);
  auto* adjoint = dynamic_cast<Circle*>(zeros.get());
  check::that(adjoint && adjoint->scale == 0 && adjoint->id == 7 && adjoint->samples == std::vector<float>(2),
              "the dynamic type");
  if (!adjoint) return;
  ebb::gradient (&Circle::size)(circle, adjoint);
  check::that(adjoint->scale == 6 && adjoint->radius == 4 && adjoint->samples[1] == 6, "a polymorphic object");
}

#if __cplusplus >= 202002L
void scale_into(std::span<const double> in, std::span<double> out) { out[1] = in[0] * in[1]; }

void spans() {
  double in[] = {2, 3};
  double out[2] = {};
  double d_in[2] = {};
  double d_out[2] = {0, 1};
  std::span<double> in_adjoint(d_in);
  std::span<double> out_adjoint(d_out);
  ebb::gradient(scale_into)(in, out, &in_adjoint, &out_adjoint);
  check::that(d_in[0] == 3 && d_in[1] == 2 && d_out[1] == 0, "spans");
  auto zeros = ebb::zeros_like(std::span<const double>(in));
  d_out[1] = 1;
  ebb::gradient(scale_into)(in, out, &zeros, &out_adjoint);
  check::that(zeros.size() == 2 && zeros[0] == 3 && in[0] == 2, "zeros_like of a view");
  check::throws([&] { ebb::zeros_like(std::pair(1, std::span(in))); }, "a view inside another object");
}
#endif

}  // namespace

int main() {
  values();
  containers();
  polymorphic();
#if __cplusplus >= 202002L
  spans();
#endif
  return check::failures;
}
