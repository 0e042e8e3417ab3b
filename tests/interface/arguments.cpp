// Outputs, workspaces, containers as arguments, and the checks on adjoints.
#include <deque>
#include <memory>
#include <string>
#include <valarray>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

void square_in_place(double* x, int n) {
  for (int i = 0; i < n; ++i) x[i] *= x[i];
}

double through_workspace(const double* x, double* work, int n) {
  for (int i = 0; i < n; ++i) work[i] += x[i] * x[i];
  return work[0] * work[n - 1];
}

void multiply(double* out, const double* a, const double* b) { *out = *a * *b; }
void clear(double& out, double) { out = 0; }

double by_value(Vector v) {
  v.push_back(v[0] * v[1]);
  v[0] = 1;
  return v.back() + v[0];
}

double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

void powers(double x, Vector& out) {
  const std::size_t count = out.size();
  out.clear();
  for (std::size_t i = 0; i <= count; ++i) out.push_back(i == 0 ? x : out.back() * x);
  out.pop_back();
}

void grow(double x, Vector& out) { out.push_back(x); }
void grow_second(double x, Vector* out) { out[1].push_back(x); }

class Model {
 public:
  explicit Model(double gain) : gain_(gain) { parts_.push_back(std::make_unique<Vector>(2, gain)); }

  [[nodiscard]] double at(double x) const {
    return gain_ * (*parts_[0])[order_[1]] * x * static_cast<double>(name_.size());
  }
  [[nodiscard]] bool holds(double gain, double part) const {
    return gain_ == gain && *parts_[0] == Vector{0, part} && name_ == "ab" && order_[1] == 1;
  }

 private:
  std::string name_ = "ab";
  double gain_;
  std::vector<int> order_{0, 1};
  std::vector<std::unique_ptr<Vector>> parts_;
};

struct View {
  const double* table;
  double factor;
};
double viewed(View view) { return view.table[1] * view.factor; }
double ends(const std::deque<double>& values) { return values.front() * values[values.size() - 1]; }

void outputs() {
  double x[] = {2, 3};
  double dx[] = {1, 10};
  ebb::gradient(square_in_place)(x, 2, dx, nullptr);
  check::that(x[0] == 4 && x[1] == 9 && dx[0] == 4 && dx[1] == 60, "seeds become adjoints");
  ebb::jvp(square_in_place)(x, 2, dx, nullptr);
  check::that(x[0] == 16 && dx[0] == 32, "output tangents");
  ebb::gradient(clear, ebb::wrt<1>)(x[0], 1, &dx[0], nullptr);
  check::that(dx[0] == 0, "a constant output consumes its seed");

  const double input[] = {2, 3};
  double d_input[2] = {};
  double work[] = {1, 1};
  auto [y, context] = ebb::split(through_workspace, "x").primal(input, work, 2, d_input, nullptr, nullptr);
  context.propagate(1);
  context.propagate(1);
  check::that(y == 50 && d_input[0] == 80 && d_input[1] == 60, "a workspace with no adjoint");
}

void overlaps() {
  double a = 3;
  double da = 1;
  ebb::gradient(multiply)(&a, &a, &a, &da, &da, &da);
  check::that(a == 9 && da == 6, "arguments that overlap");
  double other = 0;
  check::throws([&] { ebb::gradient(multiply)(&a, &a, &a, &da, &other, &other); }, "overlap in the same way");
  check::throws([&] { ebb::gradient(square_in_place)(&a, 1, &a, nullptr); }, "overlaps an argument");
  check::that(a == 9, "a refused call changes nothing");
  const Vector v{1, 2};
  Vector dv(2);
  ebb::gradient(dot)(v, v, &dv, &dv);
  check::that(dv == Vector{2, 4} && ebb::jvp(dot)(v, v, &v, nullptr).tangent == 5,
              "read-only arguments share an adjoint");
  dv.resize(3);
  check::throws([&] { ebb::gradient(dot)(v, v, &dv, nullptr); }, "different sizes");
}

void containers() {
  Vector dv(2);
  check::that(ebb::gradient(by_value)({3, 4}, &dv) == 13 && dv == Vector{4, 3}, "a vector by value");
  Vector out(3);
  Vector seeds{1, 0, 1};
  double dx = 0;
  ebb::gradient(powers)(2, out, &dx, &seeds);
  check::that(out == Vector{2, 4, 8} && dx == 13 && seeds == Vector(3), "a vector that is rebuilt");
  const double one = 1;
  ebb::jvp(powers)(2, out, &one, &seeds);
  check::that(seeds == Vector{1, 4, 12}, "the tangent of a vector that is rebuilt");
  check::throws([&] { ebb::gradient(grow)(2, out, &dx, &seeds); }, "use ebb::split");
  seeds = ebb::zeros_like(out);
  Vector pair[2];
  Vector d_pair[2];
  check::throws([&] { ebb::gradient(grow_second)(2, pair, &dx, d_pair); }, "by reference");
  check::throws([&] { ebb::gradient([](const Vector* v) { return v->back(); })(&out, &dv); }, "different sizes");

  std::deque<double> values(200, 2.0);
  values.push_front(5);
  std::deque<double> d_values = ebb::zeros_like(values);
  ebb::gradient(ends)(values, &d_values);
  check::that(d_values.front() == 2 && d_values.back() == 5, "a deque, whose copy has other blocks");
}

void records() {
  const Model model(3);
  Model adjoint = ebb::zeros_like(model);
  check::that(adjoint.holds(0, 0) && model.at(1) == 18, "zeros_like copies what is no number");
  ebb::gradient (&Model::at)(model, 5, &adjoint, nullptr);
  check::that(adjoint.holds(30, 30), "private members");

  const double table[] = {1, 7};
  const View view{table, 2};
  View copied{table, 0};
  ebb::gradient(viewed)(view, &copied);
  check::that(copied.factor == 7 && table[1] == 7 && !ebb::zeros_like(view).table,
              "an adjoint that shares a pointer with its argument");
  const auto shared = std::make_shared<double>(4);
  check::that(*ebb::zeros_like(shared) == 0 && *shared == 4 && ebb::zeros_like(std::valarray<double>{1, 2}).sum() == 0,
              "fresh storage");
}

}  // namespace

int main() {
  outputs();
  overlaps();
  containers();
  records();
  return check::failures;
}
