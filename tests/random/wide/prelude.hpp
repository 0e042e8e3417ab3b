// What a program of the wide grammar includes. A campaign precompiles it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <ebb/ebb.hpp>
#include <new>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trial.hpp"

namespace random_programs::wide {

// Programs that share an argument's type also share Ebb's templates for it, which saves time.
using Row = std::vector<double>;
using Matrix = std::vector<Row>;

struct Body {
  int label;
  double position[4];
};

struct Link {
  double* from;
  double* to;
};

/// Its link points at its own nodes.
struct Network {
  Row nodes;
  Link link;
};

/// An array that is indexed through a pointer, as Eigen's are.
template <class T>
struct Four {
  T items[4];
  T* data() { return items; }
  T& operator[](long index) { return data()[index]; }
  const T& operator[](long index) const { return items[index]; }
};

template <class Integer>
struct NumbersFirst {
  double values[4];
  Integer order[4];
  double total;
};

template <class Integer>
struct IntegersFirst {
  Integer order[4];
  double values[4];
  int spare[2];
  double total;
};

template <class Integer>
struct Factors {
  double total;
  bool flags[3];
  Four<double> values;
  Four<Integer> order;
};

struct TimeFirst {
  double time;
  unsigned char bytes[48];
};

struct BytesFirst {
  char bytes[48];
  double time;
};

struct Envelope {
  int tag;
  double time;
  std::byte bytes[48];
  int length;
};

}  // namespace random_programs::wide
