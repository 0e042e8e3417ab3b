// The programs that are compared with dual numbers, in the notation of generator.hpp.
//
// A rule belongs to one feature, and each program uses only some features, so that
// simple programs, on which the optimisations fire, stay common. D is double and F is float, or their duals.
#pragma once

#include <cstdint>
#include <string_view>

namespace random_programs {

enum Feature : std::uint8_t {
  always,
  branches,
  loops,
  exits,
  sums,
  aliasing,
  records,
  floats,
  copies,
  vectors,
  nodes,
  heap,
  globals,
  calls,
  exceptions,
  feature_count
};

struct Rule {
  std::string_view symbol;
  Feature feature;
  int weight;
  std::string_view text;
};

// clang-format off
inline constexpr Rule grammar[] = {
  {"program", always, 1, "$global $helpers template <class D, class F> D f(const D* x, D* y, int n) { $reset $body }"},
  {"helpers", calls, 1,
   "template <class D, class F> D recur(int k, D a, D* b, Record<D, F> r) {"
   "  if (k == 0) return a * r.d;"
   "  *b = sin(*b * a); r.d += a; const D inner = recur<D, F>(k - 1, cos(a + *b), b, r); return sin(inner * a) + *b; }"
   "template <class F> Small<F> spin(Small<F> s, int k) { s.f = sin(s.f) * F(s.k); return k > 0 ? spin(s, k - 1) : s; }"
   "template <class D, class F> D helper(const D* x, D* y, int n, D a, D& b) { D c = a * b; $locals $block return $value; }"},
  {"body", always, 1, "D a = x[0], b = x[1] * y[1], c = D(0.5); $locals $block $call $block $call $finish"},
  {"locals", always, 1, "D w[5] = {a, x[2], c, b, x[4]}; $pointer $record $float $vector $map $owner"},
  {"call",    calls,    1, "for (int i@ = 0; i@ < $count; ++i@) {{ const D e = helper<D, F>($readable, (w + 0), n, $value, $lasting); $place = e; }}"},
  {"global",  globals,  1, "template <class D> D g[5];"},
  {"reset",   globals,  1, "std::fill_n(g<D>, 5, x[3]);"},
  {"pointer", aliasing, 1, "D* p = &b; const D* q = x; static const D table[5] = {1.0, 2.0, -1.0, 0.5, 3.0};"},
  {"record",  records,  1, "Record<D, F> s{F(1), 1, a}, t[5] = { {F(2), 2, x[3]} };"},
  {"float",   floats,   1, "F u = F(x[3]), z[5] = {F(a), u};"},
  {"vector",  vectors,  1, "std::vector<D> v(x, x + n);"},
  {"map",     nodes,    1, "std::map<int, D> m{ {0, a} };"},
  {"owner",   heap,     1, "auto h = std::make_unique<D[]>(n);"},

  {"finish", always, 2, "return $value + a * b + c;"},
  {"finish", always, 1, "return $value + std::accumulate(w, w + n, a * b);"},
  {"finish", sums,   6, "D sum = $value; for (int i@ = 0; i@ < n; ++i@) {{ $term }} return sum * D(0.5);"},
  {"term", always,   2, "sum += $value;"},
  {"term", always,   2, "for (int i@ = 0; i@ < $count; ++i@) {{ w[$index] = $value; }} sum += $value * w[$index];"},
  {"term", always,   2, "for (int i@ = 0; i@ < n; ++i@) {{ w[$counter] = $value; }} for (int i@ = 0; i@ < $count; ++i@) {{ sum -= $value * w[$counter]; }}"},
  {"term", always,   2, "$statement sum += $value;"},
  {"term", branches, 1, "if ($test) sum += $value;"},
  {"term", vectors,  1, "std::vector<D> e(n, $value); e[$index] *= $value; sum += e[$index] * e[$index];"},

  {"block", always, 1, "$statement"},
  {"block", always, 2, "$statement $statement"},
  {"block", always, 1, "$statement $statement $statement"},

  {"statement", always,   8, "$place = $value;"},
  {"statement", always,   4, "$place += $value;"},
  {"statement", always,   2, "$place *= sin($value);"},
  {"statement", always,   1, "std::swap($place, $place);"},
  {"statement", branches, 3, "if ($test) { $block }"},
  {"statement", branches, 3, "if ($test) { $block } else { $block }"},
  {"statement", branches, 1, "switch ($index) { case 0: { $block } case 2: { $block } break; default: { $block } }"},
  {"statement", loops,    5, "for (int i@ = 0; i@ < $count; ++i@) {{ $block }}"},
  {"statement", loops,    2, "for (int i@ = $count; i@--;) {{ $block }}"},
  {"statement", loops,    1, "for (long i@ = 1; i@ < n; i@ += 2) {{ $block }}"},
  {"statement", loops,    1, "for (int i@ = 0; i@ < 4 && $test; ++i@) {{ $block }}"},
  {"statement", exits,    2, "for (int i@ = 0; i@ < n; ++i@) {{ $statement if ($test) break; $statement if ($test) continue; $statement }}"},
  {"statement", exits,    1, "if ($test && $test) return $value;"},
  {"statement", exits,    1, "{ int k# = 0; if ($test) goto inside#; top#: { $statement } inside#: { $statement } if (++k# < 3) goto top#; }"},
  {"statement", aliasing, 3, "p = &$lasting;"},
  {"statement", aliasing, 2, "q = $test ? $readable : table;"},
  {"statement", records,  2, "$struct = $struct;"},
  {"statement", records,  1, "std::swap($struct, $struct); ++s.k;"},
  {"statement", records,  1, "std::rotate(t, t + $index, t + n);"},
  {"statement", floats,   4, "$single = $narrow;"},
  {"statement", copies,   2, "std::memmove(static_cast<void*>($array + 1), $readable, ($count - 1) * sizeof(D));"},
  {"statement", copies,   1, "std::memmove(static_cast<void*>($array), $readable + 2, 3 * sizeof(D));"},
  {"statement", copies,   1, "std::memset(static_cast<void*>($array), 0, $index * sizeof(D));"},
  {"statement", copies,   1, "{ D* e = $array; std::reverse(e, e + $count); }"},
  {"statement", copies,   1, "{ D* e = $array; std::partial_sum(e, e + $count, e); }"},
  {"statement", vectors,  2, "v.push_back($value);"},
  {"statement", vectors,  1, "v.insert(v.begin() + $index, $value); v.pop_back();"},
  {"statement", vectors,  1, "{ std::vector<D> e(v.rbegin(), v.rend()); e[$index] = $value; v.swap(e); }"},
  {"statement", vectors,  1, "v.resize($index); v.resize(n + 1, a);"},
  {"statement", nodes,    1, "{ const D e = $value; m[$index] += e; }"},
  {"statement", nodes,    1, "m.erase($index + 1); for (auto& entry : m) entry.second *= cos(a);"},
  {"statement", heap,     1, "{ auto e = std::make_unique<D[]>(n); std::copy_n($readable, n, e.get()); h.swap(e); }"},
  {"statement", calls,    2, "{ const auto e# = [&, kept = a](D given) -> D { $statement return sin(given * kept); }; const D r = e#(e#($value)); $place = r; }"},
  {"statement", calls,    2, "{ const D e = recur<D, F>($index, $value, &$lasting, {F(1), 2, $value}); $place = e; }"},
  {"statement", exceptions, 2, "try { $statement if ($test) throw Thrown(); $statement } catch (const Thrown&) { $statement }"},

  {"place", always,   6, "$lasting"},
  {"place", aliasing, 3, "(*p)"},
  {"place", vectors,  2, "v[$index]"},
  {"place", heap,     2, "h[$index]"},
  {"lasting", always,  1, "a"},
  {"lasting", always,  1, "b"},
  {"lasting", always,  1, "c"},
  {"lasting", always,  2, "w[$index]"},
  {"lasting", always,  1, "y[$index]"},
  {"lasting", records, 2, "$struct.d"},
  {"lasting", globals, 2, "g<D>[$index]"},
  {"struct", always, 1, "s"},
  {"struct", always, 1, "t[$index]"},
  {"single", always,  1, "u"},
  {"single", always,  1, "z[$index]"},
  {"single", records, 1, "$struct.f"},
  {"array", always,  2, "(w + 0)"},
  {"array", always,  1, "y"},
  {"array", globals, 1, "(g<D> + 0)"},
  {"array", vectors, 1, "v.data()"},
  {"readable", always,  1, "x"},
  {"readable", always,  1, "y"},
  {"readable", always,  1, "(w + 0)"},
  {"readable", globals, 1, "(g<D> + 0)"},

  {"value", always,   5, "$place"},
  {"value", always,   3, "x[$index]"},
  {"value", always,   1, "D(0.25 * $index - 0.375)"},
  {"value", always,   2, "($value + $value)"},
  {"value", always,   1, "(-$value - $value)"},
  {"value", always,   3, "($value * sin($value))"},
  {"value", always,   1, "($value / (D(2) + cos($value)))"},
  {"value", always,   1, "atan($value * $value)"},
  {"value", always,   1, "sqrt(exp(sin($value)))"},
  {"value", branches, 1, "fabs($value)"},
  {"value", branches, 1, "($test ? $value : $value)"},
  {"value", branches, 1, "D(std::max($value, $value))"},
  {"value", aliasing, 2, "q[$index]"},
  {"value", floats,   2, "D($narrow)"},
  {"value", nodes,    1, "m.rbegin()->second"},
  {"narrow", always, 3, "$single"},
  {"narrow", always, 2, "F($value)"},
  {"narrow", always, 2, "($narrow * cos($narrow))"},
  {"narrow", calls,  1, "spin(Small<F>{$narrow, 1}, $index).f"},

  {"test", always, 3, "($value < $value)"},
  {"test", always, 1, "($index < n / 2)"},
  {"index", always,  1, "0"},
  {"index", always,  1, "2"},
  {"index", always,  1, "(n - 1)"},
  {"index", always,  4, "int($counter)"},
  {"index", always,  1, "int(n - 1 - $counter)"},
  {"index", always,  1, "int(($counter * 2 + 1) % n)"},
  {"index", records, 1, "(s.k % n)"},
  {"count", always, 3, "n"},
  {"count", always, 1, "3"},
  {"count", always, 1, "($index + 1)"},
};
// clang-format on

}  // namespace random_programs
