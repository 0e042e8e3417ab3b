// A library with no word of Ebb, and with every kind of state and of call that can cross a file.
#pragma once

#include <memory>
#include <vector>

#pragma GCC visibility push(default)

struct Material {
  virtual ~Material();
  [[nodiscard]] virtual double energy(double strain) const = 0;
};

/// Its class is private to materials.cpp. The energy is x^3.
std::unique_ptr<Material> make_rubber();

/// The function is static. It gives x^4.
using Law = double (*)(double);
Law hardening();

extern double temperature;

/// Each of these pairs shares a variable that the library hides: a static, an inline function's, and a thread's.
void set_scale(double value);
double scaled(double x);
void set_offset(double value);
double shifted(double x);
void set_rate(double value);
double rated(double x);

/// Returns how often `scaled` has been called.
int calls();

/// Gives `temperature` x^2 + 5 x, through two static functions of one name.
double both_shapes(double x);

/// A weak definition gives 2 x, and the program may replace it.
double damping(double x);

/// Throws std::domain_error unless x is positive.
double checked_log(double x);

void relax(std::vector<double>& state, double rate);

#pragma GCC visibility pop

double other_shape(double x);
