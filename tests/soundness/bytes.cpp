// Numbers that lie where no declared type shows them: in byte buffers, behind a base class, and in reused storage.
// flags: -O0
// flags: -O2
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <vector>

#include "../support/check.hpp"

namespace {

double sum_of_cubes(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value * value * value;
  return sum;
}

struct Halo {
  int (*load)(const double* field, int n, char* buffer);
  void (*unload)(const char* buffer, int bytes, double* field);
};

int load_squares(const double* field, int n, char* buffer) {
  auto* numbers = reinterpret_cast<double*>(buffer);
  for (int i = 0; i < n; ++i) numbers[i] = field[i] * field[i];
  return n * static_cast<int>(sizeof(double));
}

void unload_all(const char* buffer, int bytes, double* field) { std::memcpy(field, buffer, bytes); }

Halo halo;

double exchanged_by_callbacks(const double* x, int n) {
  std::vector<char> outgoing(n * sizeof(double));
  std::vector<char> incoming(outgoing.size());
  std::vector<double> ghosts(n);
  const int bytes = halo.load(x, n, outgoing.data());
  std::memcpy(incoming.data(), outgoing.data(), bytes);
  halo.unload(incoming.data(), bytes, ghosts.data());
  return sum_of_cubes(ghosts);
}

struct Packet {
  double stamp;
  char payload[96];
};

double through_packet(const double* x, int n, Packet& packet) {
  std::memcpy(packet.payload, x, n * sizeof(double));
  std::vector<double> arrived(n);
  std::memcpy(arrived.data(), packet.payload, n * sizeof(double));
  return sum_of_cubes(arrived) * packet.stamp;
}

struct Header {
  int length;
};

struct Samples : Header {
  double data[3];
};

double behind_plain_base(const Header* header) {
  const double* data = static_cast<const Samples*>(header)->data;
  return sum_of_cubes({data, data + header->length});
}

double copied_whole(const Header* header) {
  const Samples copy = *static_cast<const Samples*>(header);
  return sum_of_cubes({copy.data, copy.data + copy.length});
}

struct Prefix {
  std::int64_t count;
};

double behind_prefix(const Prefix* prefix) {
  const auto* data = reinterpret_cast<const double*>(prefix + 1);
  return sum_of_cubes({data, data + prefix->count});
}

struct Curve {
  virtual ~Curve() = default;
  [[nodiscard]] virtual double length() const = 0;
  int count = 3;
};

struct Spline : Curve {
  [[nodiscard]] double length() const override { return sum_of_cubes({knots, knots + count}); }
  double knots[3] = {};
};

double behind_virtual_base(const Spline& spline) { return spline.Spline::length(); }

/// The reverse sweep must not read the indices again after the floats have replaced them.
double reuses_storage(const double* x, int n, void* storage) {
  int* picks = new (storage) int[n];
  for (int i = 0; i < n; ++i) picks[i] = (i + 1) % n;
  double product = 1;
  for (int i = 0; i < n; ++i) product = std::sin(product * x[picks[i]]);
  auto* cleared = new (storage) float[n];
  for (int i = 0; i < n; ++i) cleared[i] = 0;
  return product;
}

double with_own_storage(const double* x, int n) {
  alignas(double) char storage[64];
  return reuses_storage(x, n, storage);
}

/// Nor may it read the sign again, which each call of lgamma replaces.
double signed_log_gammas(const double* x, int n) {
  double state = 1;
  for (int i = 0; i < n; ++i) {
    const double logarithm = std::lgamma(i % 2 == 0 ? x[i] : -0.5 * x[i]);
    state = std::cos((state * signgam) + (0.25 * logarithm));
  }
  return state;
}

struct Variant {
  bool is_real;
  union {
    double real;
    std::int64_t whole;
  };
};

double bumped(Variant& variant, double x, bool is_real, std::int64_t amount) {
  variant.is_real = is_real;
  if (is_real) {
    variant.real = x;
  } else {
    variant.whole = 5;
  }
  if (amount < 0) return static_cast<double>(variant.whole);
  variant.whole += amount;
  return variant.is_real ? variant.real : x * static_cast<double>(variant.whole);
}

void expect_cubes(const double* found, double factor) {
  for (int i = 0; i < 3; ++i) check::near(found[i], factor * 3 * i * i, "the slope of a cube");
}

}  // namespace

int main() {
  halo = {load_squares, unload_all};
  CHECK_MODES(exchanged_by_callbacks);
  CHECK_MODES(signed_log_gammas);

  const double x[] = {0, 1, 2};
  double dx[3] = {};
  Packet packet{2, {}};
  Packet d_packet{};
  ebb::gradient(through_packet)(x, 3, packet, dx, nullptr, &d_packet);
  expect_cubes(dx, 2);
  check::near(d_packet.stamp, 9, "the slope by the stamp");

  const Samples samples{{3}, {0, 1, 2}};
  Samples d_samples{};
  ebb::gradient(behind_plain_base)(&samples, &d_samples);
  expect_cubes(d_samples.data, 1);

  d_samples = {};
  ebb::gradient(copied_whole)(&samples, &d_samples);
  expect_cubes(d_samples.data, 1);

  struct {
    Prefix prefix;
    double data[3];
  } block{{3}, {0, 1, 2}}, d_block{};
  ebb::gradient(behind_prefix)(&block.prefix, &d_block.prefix);
  expect_cubes(d_block.data, 1);

  Spline spline;
  Spline d_spline;
  std::memcpy(spline.knots, x, sizeof x);
  ebb::gradient(behind_virtual_base)(spline, &d_spline);
  expect_cubes(d_spline.knots, 1);

  check::Vector found{};
  alignas(double) char storage[64];
  ebb::gradient(reuses_storage)(check::point.data(), check::size, storage, found.data(), nullptr, nullptr);
  for (int i = 0; i < check::size; ++i) check::near(found[i], check::slope(with_own_storage, i, 1e-4), "a slope", 1e-8);

  Variant variant{};
  double slope = 0;
  const auto gradient = ebb::gradient(bumped, "x");
  gradient(variant, 3, false, 2, nullptr, &slope, nullptr, nullptr);
  check::near(slope, 7, "the slope through the integer");
  check::throws([&] { gradient(variant, 3, true, std::int64_t{1} << 52, nullptr, &slope, nullptr, nullptr); },
                "significand or exponent");
  return check::failures;
}
