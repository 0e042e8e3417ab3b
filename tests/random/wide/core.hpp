// What every program of the wide grammar has: a function of `x`, `y` and `n`, and one request for its derivative.
// Every array has at least `n` entries, and `n` is 4. A program has one feature from each list here.
#pragma once

#include "feature.hpp"

namespace random_programs::wide {

// clang-format off
inline const Generator::Group core = {
  {"program", 1, "$$declaration $definition"},
  {"parameters", 1, "const double* x, double* y, int n $$parameter"},
  {"arguments", 1, "x, y, n $$argument"},
  {"both", 1, "$arguments, d_x, d_y, nullptr $$adjoint"},
  {"body", 1, "{ $start $$local $work return $value + a * b + sum $$term; }"},
  {"start", 1, "double a = x[0], b = x[1] * y[1], w[4] = {a, x[2], b, x[3]}, sum = 0;"},
  {"prepare", 1, "const int n = trial.size; $layout $$setup"},
  {"call", 1, "if (trial.start($mode)) trial.finish($callee($arguments)); else { $derivative } trial.collect(0.0 $$effect);"},
  {"mixture", 2, "$$use $statement"},
  {"mixture", 2, "$statement $$use"},
  {"mixture", 1, "$statement $$use $statement"},
  {"mixture", 1, "for (int i@ = 0; i@ < $count; ++i@) {{ $$use $statement }}"},

  // Where another name leads to `y` too, this leaves no doubt that the function writes all of it and reads all of `x`.
  {"touch", 1, "for (int i = 0; i < n; ++i) y[i] += 0.5 * x[i];"},
  // A feature's result is `e`.
  {"sink", 2, "sum += e * $simple;"},
  {"sink", 1, "sum += e; $place = 0.5 * sin(e);"},

  {"statement", 6, "$place = $stored;"},
  {"statement", 2, "$place *= cos($value);"},
  {"statement", 1, "sum += $value;"},
  {"statement", 1, "if ($test) { $statement } else { $statement }"},
  {"statement", 3, "for (int i@ = 0; i@ < $count; ++i@) {{ $statement }}"},
  {"place", 1, "a"},
  {"place", 1, "b"},
  {"place", 1, "w[$index]"},
  {"place", 2, "y[$index]"},
  {"array", 1, "(w + 0)"},
  {"array", 1, "y"},
  {"readable", 1, "x"},
  {"readable", 2, "$array"},
  {"value", 6, "$place"},
  {"value", 3, "x[$index]"},
  {"value", 2, "($value + $value)"},
  {"value", 3, "($value * $value)"},
  {"value", 1, "sin($value)"},
  {"simple", 1, "a"},
  {"simple", 1, "b"},
  {"simple", 2, "x[$position]"},
  // The arithmetic of a helper, whose parameters are `u` and `v`.
  {"pure", 2, "(u * v)"},
  {"pure", 1, "(u * u - v)"},
  {"pure", 1, "(sin(u) * v)"},
  {"pure", 1, "(u + 0.5 * v * v)"},
  {"pure", 1, "(u / (2 + v * v))"},
  // Nothing that a program computes is exactly this constant, so no test lies on a kink.
  {"test", 2, "($value < 0.1372)"},
  {"test", 1, "($index < n / 2)"},
  {"index", 4, "$position"},
  {"position", 1, "0"},
  {"position", 1, "2"},
  {"position", 1, "(n - 1)"},
  {"position", 3, "$counter"},
  {"position", 1, "(n - 1 - $counter)"},
  {"count", 3, "n"},
  {"count", 1, "3"},
  {"count", 1, "(n - 2)"},
  {"small", 1, "0"},
  {"small", 1, "1"},
  {"small", 1, "2"},
  {"small", 1, "3"},
};

inline const Features modes = {
  {"gradient", 5, {
    {"mode", 1, "Mode::gradient"},
    {"derivative", 1, "trial.finish(ebb::gradient($callee $names)($both));"}}},
  {"jvp", 3, {
    {"mode", 1, "Mode::forward"},
    {"derivative", 1, "const auto got = ebb::jvp($callee $names)($both);"
                      " trial.finish(got.value, got.tangent);"}}},
  {"split", 2, {
    {"mode", 1, "Mode::split"},
    {"derivative", 1, "auto got = ebb::split($callee $names).primal($both);"
                      " trial.finish(got.value); got.context.propagate(1);"}}},
};

inline const Features courses = {
  {"once", 7, {
    {"work", 1, "const int step = 0; $mixture"},
    {"stored", 1, "$value"}}},
  // Damping keeps most of these from turning chaotic, where differences would say nothing.
  {"time_loop", 1, {
    {"work", 1, "for (int step = 0; step < 40 * n; ++step) { $$use $statement a = 0.5 * sin(a + x[0]); } sum *= 0.01;"},
    {"stored", 1, "0.3 * sin($value)"}}},
};

/// Where `x` and `y` lie, and their adjoints.
inline const Features layouts = {
  {"apart", 110, {
    {"layout", 1, "double x[4], y[4], d_x[4], d_y[4]; trial.input(x, d_x, 4); trial.output(y, d_y, 4);"}}},
  {"workspace", 36, {
    {"layout", 1, "double x[4], y[4], d_x[4], *d_y = nullptr; trial.input(x, d_x, 4); trial.constant(y, 4);"},
    {"names", 1, ""},
    {"names", 1, ", \"x$$name\""}}},
  {"adjacent", 14, {
    {"layout", 1, "double all[8], *x = all + $small / 2 * 4, *y = all + (all + 4 - x), d_x[4], d_y[4];"
                  " trial.input(x, d_x, 4); trial.output(y, d_y, 4);"}}},
  {"overlap_alike", 36, {
    {"layout", 1, "double all[7], d_all[7], *x = all + $small, *y = all + $small;"
                  " double *d_x = d_all + (x - all), *d_y = d_all + (y - all); trial.output(all, d_all, 7);"}}},
  {"overlap_separate", 1, {
    {"layout", 1, "double all[7], *x = all + $small, *y = all + $small, d_x[4], d_y[4];"
                  " trial.input(x, d_x, 4); trial.output(y, d_y, 4);"},
    {"local", 1, "$touch"}}},
  {"overlap_null", 1, {
    {"layout", 1, "double all[7], *x = all + $small, *y = all + $small, d_x[4], *d_y = nullptr;"
                  " trial.constant(y, 4); trial.input(x, d_x, 4);"},
    {"local", 1, "$touch"}}},
  {"argument_is_global", 1, {
    {"declaration", 1, "double field[4];"},
    {"layout", 1, "double x[4], *y = field, d_x[4], d_y[4]; trial.input(x, d_x, 4); trial.output(y, d_y, 4);"},
    {"layout", 1, "double x[4], *y = field, d_x[4], *d_y = nullptr; trial.input(x, d_x, 4); trial.constant(y, 4);"},
    {"local", 1, "$touch"},
    {"place", 3, "field[$index]"},
    {"term", 1, " + field[$position] * a"}}},
};

/// What kind of callable the request names, and where the request stands.
inline const Features callables = {
  {"function", 156, {
    {"definition", 1, "double f($parameters) $body void run(Trial& trial) { $prepare $call }"},
    {"callee", 1, "f"}}},
  {"captures", 20, {
    {"definition", 1, "void run(Trial& trial) { $prepare double kept[4], scale = 0.75; trial.constant(kept, 4);"
                      " auto f = $capture($parameters) mutable $body; $call }"},
    {"capture", 1, "[&]"},
    {"capture", 1, "[=]"},
    {"capture", 1, "[&kept, scale]"},
    {"capture", 1, "[kept = kept + 0, &scale]"},
    {"callee", 1, "f"},
    {"place", 3, "kept[$index]"},
    {"place", 1, "scale"},
    {"use", 1, "kept[$index] = $stored;"},
    {"term", 1, " + kept[$position] * scale"}}},
  {"argument_is_captured", 2, {
    {"definition", 1, "void run(Trial& trial) { $prepare auto& seen = y; auto f = $capture($parameters) $body; $call }"},
    {"capture", 1, "[&]"},
    {"capture", 1, "[seen = seen + 0]"},
    {"callee", 1, "f"},
    {"local", 1, "$touch"},
    {"place", 3, "seen[$index]"},
    {"term", 1, " + seen[$position] * a"}}},
  {"function_object", 8, {
    {"definition", 1, "struct Model { double* scratch; int shift; double operator()($parameters) const $body };"
                      " void run(Trial& trial) { $prepare double scratch[4]; trial.constant(scratch, 4);"
                      " const Model f{scratch, $small}; $call }"},
    {"callee", 1, "f"},
    {"place", 3, "scratch[$index]"},
    {"index", 1, "shift"},
    {"term", 1, " + scratch[$position] * b"}}},
  // Each of these is instantiated for a decoy too, before or after the instance that runs.
  {"request_by_pointer", 8, {
    {"definition", 1, "double f($parameters) $body double decoy($parameters) { return x[0]; }"
                      " template <$head> void test(Trial& trial) { $prepare $call } $instances"},
    {"head", 2, "decltype(&f) Function"},
    {"head", 1, "decltype(f)& Function"},
    {"head", 1, "auto Function"},
    {"instances", 2, "void run(Trial& trial) { trial.size < 0 ? test<decoy>(trial) : test<f>(trial); }"},
    {"instances", 1, "void run(Trial& trial) { trial.size > 0 ? test<f>(trial) : test<decoy>(trial); }"},
    {"callee", 1, "Function"}}},
  {"request_by_number", 3, {
    {"definition", 1, "template <int Kind> double f($parameters) { if constexpr (Kind == 0) return x[0]; else $body }"
                      " template <int Kind> void test(Trial& trial) { $prepare $call }"
                      " void run(Trial& trial) { trial.size < 0 ? test<0>(trial) : test<1>(trial); }"},
    {"callee", 1, "f<Kind>"}}},
  {"request_by_class", 3, {
    {"definition", 1, "struct Model { static double f($parameters) $body };"
                      " struct Decoy { static double f($parameters) { return x[0]; } };"
                      " template <class Chosen> void test(Trial& trial) { $prepare $call }"
                      " void run(Trial& trial) { trial.size < 0 ? test<Decoy>(trial) : test<Model>(trial); }"},
    {"callee", 1, "Chosen::f"}}},
};
// clang-format on

}  // namespace random_programs::wide
