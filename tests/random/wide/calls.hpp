// Features about what a function calls: class hierarchies, templates, the C library and opaque code.
#pragma once

#include "feature.hpp"

namespace random_programs::wide {

// clang-format off
inline const Features hierarchies = {
  {"virtual_local", 8, {
    {"declaration", 1, "struct Law { double rate; virtual double apply(double u) = 0; };"
                       " struct Plain : Law { double apply(double u) override { const double v = rate; return $pure; } };"
                       " struct Aging : Law { int uses = 0; double history[2] = {}; double apply(double u) override {"
                       " const double v = history[uses % 2] + rate; history[++uses % 2] = 0.5 * sin(u); return $pure; } };"},
    {"local", 1, "Plain plain; Aging aging; plain.rate = $simple; aging.rate = $simple; Law* laws[2] = {&plain, &aging};"},
    {"place", 1, "laws[$index % 2]->rate"},
    {"use", 1, "for (int i@ = 0; i@ < $count; ++i@) {{ const double e = laws[$index % 2]->apply($value); $sink }}"}}},
  {"virtual_argument", 6, {
    {"declaration", 1, "struct Shape { int corners = 4; virtual double energy(double u) = 0; };"
                       " struct Polygon : Shape { double sides[4]; double energy(double u) override { $energy return $pure; } };"},
    {"energy", 1, "const double v = sides[corners - 1] * sides[$small];"},
    {"energy", 1, "const double v = sides[$small]; sides[corners - 1] = 0.5 * sin(u * v);"},
    {"energy", 2, "double copy[4]; std::memcpy(copy, sides, corners * sizeof(double)); const double v = copy[$small];"},
    {"parameter", 1, ", Shape& shape"},
    {"argument", 1, ", polygon"},
    {"adjoint", 1, ", &d_polygon"},
    {"name", 1, ", shape"},
    {"setup", 1, "Polygon polygon, d_polygon; trial.output(polygon.sides, d_polygon.sides, 4);"},
    {"use", 2, "{ const double e = shape.energy($value); $sink }"},
    {"use", 1, "{ const double e = static_cast<Polygon&>(shape).Polygon::energy($value); $sink }"}}},
  {"virtual_heap", 4, {
    {"declaration", 1, "struct Force { virtual ~Force() = default; virtual double at(double u) const = 0; };"
                       " struct Spring : Force { double v; explicit Spring(double k) : v(k) {} double at(double u) const override { return $pure; } };"
                       " struct Field : Force { double* cell; explicit Field(double k) : cell(new double(k)) {} ~Field() override { delete cell; }"
                       " double at(double u) const override { const double v = *cell; return $pure; } };"},
    {"use", 1, "{ Force* force = $test ? static_cast<Force*>(new Spring($value)) : new Field($value);"
               " const double e = force->at($value); delete force; $sink }"}}},
  {"downcast", 7, {
    {"declaration", 1, "struct Header { $base }; struct Series : Header { double samples[4]; };"},
    {"base", 1, "int length;"},
    {"base", 1, "double origin; int length;"},
    {"parameter", 1, ", Header* header"},
    {"argument", 1, ", &series"},
    {"adjoint", 1, ", &d_series"},
    {"name", 1, ", header"},
    {"setup", 1, "Series series{}, d_series{}; series.length = 4; trial.output(series.samples, d_series.samples, 4);"},
    {"place", 1, "static_cast<Series*>(header)->samples[$index]"},
    {"use", 2, "{ double got[4]; std::memcpy(got, static_cast<Series*>(header)->samples, header->length * sizeof(double));"
               " const double e = got[$index]; $sink }"},
    {"use", 1, "{ const Series copy = *static_cast<Series*>(header); const double e = copy.samples[$index]; $sink }"},
    {"use", 1, "std::memcpy(static_cast<Series*>(header)->samples, $readable, header->length * sizeof(double));"}}},
  {"dynamic_cast", 8, {
    {"declaration", 1, "struct Node { virtual void mark() {} double weight = 0.5; }; struct Side { virtual void turn() {} double width = 0.25; };"
                       " struct Leaf : $bases { double load = 1; };"},
    {"bases", 2, "Node, Side"},
    {"bases", 2, "Side, Node"},
    {"bases", 1, "Side, virtual Node"},
    {"parameter", 1, ", Node& root"},
    {"argument", 1, ", root"},
    {"adjoint", 1, ", &d_root"},
    {"name", 1, ", root"},
    {"setup", 1, "Leaf root, d_root; trial.output(&root.weight, &d_root.weight, 1); trial.output(&root.width, &d_root.width, 1);"
                 " trial.output(&root.load, &d_root.load, 1);"},
    {"local", 1, "Node bare; Leaf leaf; leaf.load = $simple; leaf.width = $simple; Node* nodes[4] = {&leaf, &leaf, &bare, &leaf};"},
    {"local", 1, "Node bare; Node* nodes[4] = {&root, &root, &bare, &root};"},
    {"place", 1, "nodes[$index]->weight"},
    {"use", 2, "if (auto* found = dynamic_cast<Leaf*>(nodes[$index])) { const double e = found->load * found->weight; found->load = $stored; $sink }"},
    {"use", 1, "if (auto* found = dynamic_cast<Side*>(nodes[$index])) { const double e = found->width; $sink }"}}},
};

inline const Features templates = {
  {"function_as_parameter", 6, {
    {"declaration", 1, "double first(double u, double v) { return $pure; } double second(double u, double v) { return $pure + u; }"
                       " template <double (*Join)(double, double)> double fold(const double* from, int k) {"
                       " double total = from[0]; for (int i = 1; i < k; ++i) total = sin(Join(total, from[i])); return total; }"},
    {"use", 1, "{ const double e = fold<first>($readable, $count) * fold<second>($readable, $count); $sink }"}}},
  {"class_template", 5, {
    {"declaration", 1, "template <class T, int Size> struct Ring { T items[Size]; int next;"
                       " T push(T item) { const T old = items[next]; items[next] = item; next = (next + 1) % Size; return old; } };"},
    {"local", 1, "Ring<double, 2> delayed{ {a, b}, 0}; Ring<int, 3> turns{ {$small, $small, $small}, 1};"},
    {"use", 1, "for (int i@ = 0; i@ < $count; ++i@) {{ const double e = delayed.push($stored) * x[turns.push($index)]; $sink }}"}}},
  {"shared_recursion", 4, {
    {"declaration", 1, "template <class T> T halves(const T* from, int k) {"
                       " return k == 1 ? from[0] * from[0] : halves(from, k / 2) + halves(from + k / 2, k - k / 2); }"
                       " const double levels[4] = {1, 2, 0.5, 3};"},
    {"use", 1, "{ const double e = 0.1 * halves($readable, $count) * x[int(halves(levels, $count)) % n]; $sink }"}}},
  {"member_pointers", 3, {
    {"declaration", 1, "struct Mesh { double *east, *north; double& along(int i) { return east[i]; } double& across(int i) { return north[i]; } };"},
    {"local", 1, "Mesh mesh{w, y}; double& (Mesh::*accessors[2])(int) = {&Mesh::along, &Mesh::across};"},
    {"use", 1, "{ const double e = (mesh.*accessors[$index % 2])($index); (mesh.*accessors[$index % 2])($index) = $stored; $sink }"}}},
  {"accessor_table", 2, {
    {"declaration", 1, "struct Handle; struct Domain { double *heat, *mass, *halo; Handle* pending[2];"
                       " double& warmth(int i) { return heat[i]; } double& density(int i) { return mass[i]; } };"},
    {"parameter", 1, ", Domain& domain"},
    {"argument", 1, ", domain"},
    {"adjoint", 1, ", nullptr"},
    {"setup", 1, "double halo[4] = {}; Domain domain{nullptr, nullptr, halo, {} };"},
    {"use", 1, "{ domain.heat = new double[n]; domain.mass = new double[n];"
               " for (int i = 0; i < n; ++i) domain.warmth(i) = x[i] * $simple, domain.density(i) = $stored;"
               " double& (Domain::*fields[2])(int) = {&Domain::warmth, &Domain::density};"
               " for (int i = 0; i < n; ++i) domain.halo[i] = (domain.*fields[i % 2])($index);"
               " delete[] domain.heat; delete[] domain.mass; domain.heat = domain.mass = nullptr;"
               " const double e = domain.halo[$index]; $sink }"}}},
};

/// Ebb knows these functions by name, so they do not count as opaque.
inline const Features c_library = {
  {"printing", 5, {
    {"use", 2, "std::printf(\"%d: %g\\n\", step, $value);"},
    {"use", 1, "if ($test) std::fprintf(stdout, \"%g\\n\", $value);"},
    {"use", 1, "{ const std::clock_t begun = std::clock(); $statement std::printf(\"%ld\\n\", long(std::clock() - begun)); }"}}},
  {"rand", 3, {
    {"setup", 1, "std::srand(7);"},
    {"use", 1, "{ const double e = std::rand() % 8 * 0.125 * $value; $sink }"},
    {"effect", 1, " + std::rand() % 100"}}},
};

inline const Features opaque_calls = {
  {"logging", 6, {
    {"use", 2, "library::note(\"step\", $index);"},
    {"use", 1, "if ($test) library::note(\"branch\", step);"},
    {"effect", 1, " + library::notes()"}}, Opacity::harmless},
  {"weak_logging", 2, {
    {"declaration", 1, "int events; [[gnu::weak]] void count_event(int kind) { events += kind + 1; }"},
    {"setup", 1, "events = 0;"},
    {"use", 1, "count_event($index);"},
    {"effect", 1, " + events"}}, Opacity::harmless},
  {"only_printed", 2, {
    {"use", 1, "std::printf(\"%g\\n\", library::decibels($value));"}}, Opacity::harmless},
  {"coefficients", 3, {
    {"use", 1, "{ const double e = library::coefficient($index) * $value; $sink }"},
    {"use", 1, "{ double loaded[4]; library::fill(loaded, step); const double e = loaded[$index] * $value; $sink }"}}, Opacity::harmless},
  {"forcing", 4, {
    {"parameter", 1, ", const double* forcing"},
    {"argument", 1, ", forcing"},
    {"adjoint", 1, ", nullptr"},
    {"setup", 1, "double forcing[4] = {}; library::attach(forcing);"},
    {"use", 1, "{ library::refresh(step + $index); const double e = forcing[$index] * sin($value); $sink }"}}, Opacity::harmless},
  {"setter_and_getter", 4, {
    {"use", 2, "{ library::set($value); $statement const double e = library::evaluate(); $sink }"},
    {"use", 1, "{ library::load($readable); const double e = library::evaluate(); $sink }"},
    {"use", 1, "{ library::set($value); double e; library::evaluate_into(&e); $sink }"}}, Opacity::hiding},
  {"kept_pointer_read", 3, {
    {"setup", 1, "library::attach(y);"},
    {"local", 2, "$touch"},
    {"local", 1, "library::attach(w);"},
    {"use", 1, "{ const double e = library::read_attached($index); $sink }"}}, Opacity::hiding},
  {"kept_pointer_write", 3, {
    {"setup", 1, "library::attach(y);"},
    {"local", 2, "$touch"},
    {"local", 1, "library::attach(w);"},
    {"use", 2, "{ library::refresh(step); const double e = y[$index] * w[$index]; $sink }"},
    {"use", 1, "{ library::fill($array, step); const double e = y[$index] * w[$index]; $sink }"}}, Opacity::hiding},
  {"bits_in_integers", 3, {
    {"use", 2, "{ const std::uint64_t word = library::encode($value); double e; std::memcpy(&e, &word, sizeof e); $sink }"},
    {"use", 1, "{ const double e = library::decode(library::encode($value)); $sink }"},
    {"use", 1, "{ const double e = library::fetch(library::deposit($value)); $sink }"},
    {"use", 1, "{ const double sent = $value; const std::uint32_t words[2] = {library::half(sent, 0), library::half(sent, 1)};"
               " double e; std::memcpy(&e, words, sizeof e); $sink }"}}, Opacity::hiding},
  {"weak_reader", 3, {
    {"declaration", 1, "$holder [[gnu::weak]] double solve(int k) { const double u = parameters()[k], v = parameters()[0]; return $pure; }"},
    {"holder", 1, "double shared[4]; double* parameters() { return shared; }"},
    {"holder", 1, "inline double* parameters() { static double only[4]; return only; }"},
    {"holder", 1, "double* parameters() { static double* only = new double[4]; return only; }"},
    {"setup", 1, "trial.constant(parameters(), 4);"},
    {"use", 1, "{ parameters()[0] = $stored; const double e = solve($index); $sink }"}}, Opacity::hiding},
  {"called_back", 2, {
    {"declaration", 1, "static double stiffness; static double integrand(double u) { const double v = stiffness; return $pure; }"},
    {"setup", 1, "library::on_demand(integrand);"},
    {"use", 1, "{ stiffness = $value; const double e = library::demand(); $sink }"}}, Opacity::hiding},
};
// clang-format on

}  // namespace random_programs::wide
