// Objects that point into themselves, share nodes, form rings or own raw buffers get right adjoints, or an error.
// flags: -O0 -fsanitize=address
// flags: -O1
#include <cstdlib>
#include <ebb/ebb.hpp>
#include <list>
#include <memory>
#include <vector>

#include "../support/expect.hpp"

namespace {

struct Particle {
  double x;
};

struct Spring {
  const Particle* from;
  const Particle* to;
  double k;
};

template <class Particles>
struct World {
  Particles particles{{0}, {2}};
  std::vector<Spring> springs{{&particles.front(), &particles.back(), 3}};
};

double stretch(const std::vector<Spring>& springs) {
  double sum = 0;
  for (const Spring& spring : springs) sum += 0.5 * spring.k * std::pow(spring.to->x - spring.from->x, 2);
  return sum;
}

template <class Particles>
double energy(const World<Particles>& world) {
  return stretch(world.springs) + world.particles.front().x;
}

void pointers_into_containers() {
  using Particles = std::vector<Particle>;
  const World<Particles> world;
  World<Particles> adjoint = ebb::zeros_like(world);
  const auto gradient = ebb::gradient(energy<Particles>);
  gradient(world, &adjoint);
  check::that(adjoint.particles[0].x == -5 && adjoint.particles[1].x == 6 && adjoint.springs[0].k == 2, "forces");
  const ebb::Check compared = ebb::check_gradient(energy<Particles>)(world);
  check::that(compared && compared.entries == 3, "the check of springs");

  World<Particles> copy = adjoint;
  check::throws([&] { gradient(world, &copy); }, "pointer into itself");
  adjoint.springs[0].to = nullptr;
  check::throws([&] { gradient(world, &adjoint); }, "pointer into itself");

  const auto apart = [](const Particles&, const std::vector<Spring>& springs) { return stretch(springs); };
  const ebb::Check missed = ebb::check_gradient(apart)(world.particles, world.springs);
  check::that(missed.disagreements.size() == 2, "the check sees what adjoints made one by one would miss");

  using Nodes = std::list<Particle>;
  const World<Nodes> listed;
  World<Nodes> d_listed = ebb::zeros_like(listed);
  ebb::gradient(energy<Nodes>)(listed, &d_listed);
  check::that(d_listed.particles.front().x == -5 && d_listed.particles.back().x == 6, "pointers into a list");
}

struct Window {
  double* first;
  std::size_t count;
  [[nodiscard]] double* data() const { return first; }
  [[nodiscard]] std::size_t size() const { return count; }
};

struct Inline {
  double* begin = values;
  double* end = values + 3;
  Window tail{values + 1, 2};
  // NOLINTNEXTLINE(bugprone-capturing-this-in-member-variable): that is the case to test
  std::function<double()> first = [this] { return values[0]; };
  double values[3] = {2, 3, 5};
};

double product(const Inline& object) {
  double result = object.end[-1] * object.tail.first[0] * object.first();
  for (const double* value = object.begin; value != object.end; ++value) result += *value;
  return result;
}

void pointers_into_members() {
  const Inline object;
  Inline adjoint = ebb::zeros_like(object);
  ebb::gradient(product)(object, &adjoint);
  check::that(adjoint.values[0] == 16 && adjoint.values[1] == 11 && adjoint.values[2] == 7,
              "a range, a view, a capture");
  const ebb::Check compared = ebb::check_jvp(product)(object);
  check::that(compared && compared.entries == 3, "each number is checked once");
}

struct Node {
  double weight;
  std::shared_ptr<Node> next;
  std::weak_ptr<Node> previous;
};

double around(const Node& node) {
  return node.weight * node.next->weight * node.next->next->weight * node.next->previous.lock()->weight;
}

void shared_nodes() {
  const auto ring = std::make_shared<Node>(Node{2, nullptr, {}});
  ring->next = std::make_shared<Node>(Node{5, ring, ring});
  Node adjoint = ebb::zeros_like(*ring);
  check::that(adjoint.next->next.get() == &adjoint, "the ring closes");
  ebb::gradient(around)(*ring, &adjoint);
  check::that(adjoint.weight == 60 && adjoint.next->weight == 8, "a ring");
  const Node handle{7, ring, {}};
  const auto beyond = [](const Node& node) { return node.next->weight * node.next->next->next->weight; };
  const ebb::Check compared = ebb::check_gradient(beyond)(handle);
  check::that(compared && compared.entries == 3, "the check of a ring, which leaks nothing");
  ring->next = nullptr;

  using Shared = std::vector<std::shared_ptr<double>>;
  const Shared twice(2, std::make_shared<double>(3));
  Shared d_twice = ebb::zeros_like(twice);
  const auto square = [](const Shared& both) {
    *both[0] *= *both[0];
    return *both[1];
  };
  ebb::gradient(square)(twice, &d_twice);
  check::that(d_twice[0] == d_twice[1] && *d_twice[0] == 6, "a node that is written and read through two pointers");
}

// NOLINTBEGIN(cppcoreguidelines-*): the classes are written as older code writes them
struct Table {
  int count = 2;
  double** rows = new double*[2]{new double[2]{1, 2}, new double[2]{3, 4}};
  int* order = static_cast<int*>(std::calloc(3, sizeof(int)));
  Particle* centre = new Particle{5};
  const double* chosen = rows[1] + 1;

  [[nodiscard]] int size() const { return count; }
  void release() {
    for (int i = 0; i < size(); ++i) delete[] rows[i];
    delete[] rows;
  }
  ~Table() {
    release();
    if (order != nullptr) std::free(order);
    delete centre;
  }
};

double looked_up(const Table& table) { return table.rows[table.order[2]][1] * *table.chosen * table.centre->x; }

template <class T>
struct Array {
  int length = 4;
  T* values = new T[4]{1, 2, 3, 4};
  std::unique_ptr<T[]> spare{new T[3]{5, 6, 7}};

  Array() = default;
  Array(const Array& other) : values(new T[4]) {
    std::copy_n(other.values, 4, values);
    std::copy_n(other.spare.get(), 3, spare.get());
  }
  ~Array() { delete[] values; }
};

struct Unsized {
  double** rows = new double*[1]{new double[1]{}};
  ~Unsized() {
    delete[] rows[0];
    delete[] rows;
  }
};

struct Borrower {
  double* values;
  bool owns;
  double scale;
  ~Borrower() {
    if (owns) delete[] values;
  }
};

class Body {
 public:
  double mass = 3;

 private:
  friend struct Scene;
  ~Body() = default;
};

struct Scene {
  Body* body = new Body;
  double gravity = 2;
  ~Scene() { delete body; }
};
// NOLINTEND(cppcoreguidelines-*)

void raw_buffers() {
  const Table table;
  Table adjoint = ebb::zeros_like(table);
  ebb::gradient(looked_up)(table, &adjoint);
  check::that(adjoint.rows[0][0] == 0 && adjoint.rows[0][1] == 20 && adjoint.rows[1][1] == 10 && adjoint.centre->x == 8,
              "a table of rows");
  check::that(table.rows[1][1] == 4 && ebb::check_gradient(looked_up)(table), "the check of a table");

  const Array<double> array;
  Array<double> d_array = ebb::zeros_like(array);
  ebb::gradient([](const Array<double>& a) { return a.values[3] * a.spare[2]; })(array, &d_array);
  check::that(d_array.values[0] == 0 && d_array.values[3] == 7 && d_array.spare[2] == 4, "a copy constructor");

  const Scene scene;
  Scene d_scene = ebb::zeros_like(scene);
  ebb::gradient([](const Scene& s) { return s.body->mass * s.gravity; })(scene, &d_scene);
  check::that(!d_scene.body && d_scene.gravity == 3, "an object that only its owner may destroy");

  check::throws([] { ebb::zeros_like(Unsized()); }, "build the adjoint yourself");
  const Borrower borrower{new double[1]{2}, true, 3};
  check::that(!ebb::zeros_like(borrower).values &&
                  ebb::check_gradient([](const Borrower& b) { return b.values[0] * b.scale; })(borrower),
              "memory that may be borrowed is neither measured nor freed twice");
}

void assign(const std::vector<double>* in, std::vector<double>* out) { *out = {(*in)[0] * (*in)[1], (*in)[1]}; }

void outputs_by_pointer() {
  const std::vector<double> in{2, 3};
  std::vector<double> out(2);
  std::vector<double> d_in(2);
  std::vector<double> seeds{1, 10};
  ebb::gradient(assign)(&in, &out, &d_in, &seeds);
  check::that(d_in[0] == 3 && d_in[1] == 12 && seeds[1] == 0, "a container that is assigned through a pointer");
}

/// Only its owner may destroy it.
class Guarded {
  ~Guarded() = default;

 public:
  static Guarded& only() {
    static Guarded one;
    return one;
  }
  double speed = 0;
};

double with_private_destructor(Guarded* body, double x) {
  body->speed = x;
  return body->speed * body->speed;
}

void takes_what_it_cannot_destroy() {
  double slope = 0;
  ebb::gradient(with_private_destructor)(&Guarded::only(), 3, nullptr, &slope);
  check::near(slope, 6, "the slope through a class with a private destructor");
}

}  // namespace

int main() {
  pointers_into_containers();
  pointers_into_members();
  shared_nodes();
  raw_buffers();
  outputs_by_pointer();
  takes_what_it_cannot_destroy();
  return check::failures;
}
