// A program that carves linked objects of several types out of its own chunks, as physics engines do.
// flags: -O1
#include <cstdlib>
#include <new>
#include <utility>

#include "../support/check.hpp"

namespace {

struct Allocator {
  struct Chunk {
    Chunk* previous;
  };

  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator() {
    while (chunks) std::free(std::exchange(chunks, chunks->previous));
  }

  template <class T>
  T* make(int padding) {
    const int bytes = static_cast<int>(sizeof(T)) + padding;
    if (left < bytes) {
      chunks = new (std::malloc(512)) Chunk{chunks};
      next = reinterpret_cast<char*>(chunks + 1);
      left = 500;
    }
    left -= bytes;
    return new (std::exchange(next, next + bytes)) T{};
  }

  Chunk* chunks = nullptr;
  char* next = nullptr;
  int left = 0;
};

struct Point {
  double x;
  double y;
};

struct Particle {
  Point position;
  unsigned flags;
  Particle* next;
};

struct Link {
  virtual ~Link() = default;
  [[nodiscard]] virtual double energy() const { return stiffness * std::hypot(from->position.x, to->position.y); }
  Particle* from = nullptr;
  Particle* to = nullptr;
  Link* next = nullptr;
  double stiffness = 0;
};

int padding = 0;

template <int... Index>
double chain(const double* x, int n, std::integer_sequence<int, Index...> /*sites*/) {
  Allocator allocator;
  Particle* particles = nullptr;
  Link* links = nullptr;
  const auto extend = [&](auto index) {
    auto* particle = allocator.make<Particle>(padding);
    *particle = {{x[index % n], x[(index + 1) % n]}, index % 2U, particles};
    auto* link = allocator.make<Link>(padding);
    link->from = particle;
    link->to = particles ? particles : particle;
    link->stiffness = x[0];
    link->next = std::exchange(links, link);
    particles = particle;
  };
  (extend(std::integral_constant<int, Index>()), ...);
  for (Particle* particle = particles; particle->next; particle = particle->next) {
    if ((particle->flags & 1U) != 0) std::swap(particle->position, particle->next->position);
    particle->flags &= ~1U;
  }
  double total = 0;
  for (const Link* link = links; link; link = link->next) total += link->energy();
  return total;
}

double linked_in_chunks(const double* x, int n) { return chain(x, n, std::make_integer_sequence<int, 16>()); }

struct Contact {
  struct Corner {
    float depth;
    unsigned char features[4];
  };
  Corner corners[2];
  float normal[2];
  int count;
};

/// The bytes of each corner lie beside numbers, at an index that only the run time knows.
void flip(Contact& contact, float depth) {
  for (int i = 0; i < contact.count; ++i) {
    Contact::Corner* corner = contact.corners + i;
    std::swap(corner->features[0], corner->features[1]);
    corner->depth *= depth;
  }
}

}  // namespace

int main() {
  CHECK_MODES(linked_in_chunks);

  Contact contact{{{2, {1, 2}}, {3, {3, 4}}}, {}, 2};
  Contact seeds{{{1, {}}, {1, {}}}, {}, 0};
  float slope = 0;
  ebb::gradient(flip)(contact, 5, &seeds, &slope);
  check::near(slope, 5, "the slope by the depth");
  return check::failures;
}
