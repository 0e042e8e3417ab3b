// Second derivatives of functions that communicate.
#include "../support/ranks.hpp"

namespace {

/// Each variant moves the numbers in another way.
void exchange(double* sent, double* received, World world) {
  MPI_Request requests[2];
  if (world.variant == 0) {
    MPI_Sendrecv(sent, 2, MPI_DOUBLE, world.next(), 0, received, 2, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  } else if (world.variant == 1) {
    MPI_Irecv(received, 2, MPI_DOUBLE, world.previous(), 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(sent, 2, MPI_DOUBLE, world.next(), 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  } else if (world.variant == 2) {
    MPI_Allreduce(sent, received, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  } else if (world.variant == 3) {
    MPI_Iscan(sent, received, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  } else {
    MPI_Bcast(sent, 2, MPI_DOUBLE, world.last(), MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, sent, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Sendrecv(sent, 0, MPI_DOUBLE, world.next(), 2, received, 2, MPI_DOUBLE, world.previous(), 2, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
}

double steps(const double* x, double* sent, double* received, World world) {
  sent[0] = x[0] * x[1];
  sent[1] = x[2];
  received[0] = received[1] = x[3];
  for (int step = 0; step < 2; ++step) {
    exchange(sent, received, world);
    sent[0] = std::sin(sent[0] * received[1]) + x[3];
    sent[1] *= received[0] / 4;
  }
  return score(sent, 2, world);
}

double in_locals(const double* x, World world) {
  double buffers[2][2];
  return steps(x, buffers[0], buffers[1], world);
}

double halo[2][2];

/// Both derivatives look up the shadows of these buffers by address.
double in_globals(const double* x, World world) { return steps(x, halo[0], halo[1], world); }

/// One rank sends a constant, and the numbers of another have no tangents.
double with_constants(const double* x, World world) {
  double constants[2] = {0.5, 0};
  double own[2] = {x[0] * x[1], x[2]};
  double received[2] = {1, 1};
  exchange(world.rank == 0 ? constants : own, received, world);
  return received[0] * received[1] * x[3];
}

template <double (*F)(const double*, World)>
double slope_along(const double* x, World world) {
  double direction[inputs];
  for (int i = 0; i < inputs; ++i) direction[i] = check::direction(world.rank, i);
  return ebb::jvp(F, "x")(x, world, direction, nullptr).tangent;
}

/// Every rank has a copy of the point, so the ranks' matrices add up to the Hessian.
void has_hessian() {
  const World world = check::world();
  const auto f = [world](const double* x) {
    double mine = x[0] * x[1] * (world.rank + 1);
    double all = 0;
    MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return world.rank == 0 ? all * all : 0;
  };
  const double x[2] = {3, 0};
  const double weight = world.size * (world.size + 1) / 2.0;
  double entries[4];
  ebb::hessian(f, 2)(x, entries);
  check::near(check::total(entries[1]), 0, "a mixed entry");
  check::near(check::total(entries[3]), 18 * weight * weight, "a diagonal entry");
  ebb::hessian_diagonal(f, 2)(x, entries);
  check::near(check::total(entries[1]), 18 * weight * weight, "the diagonal alone");
}

void refuses_a_product() {
  const auto f = [](const double* x) {
    double all = 0;
    MPI_Allreduce(x, &all, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
    return all;
  };
  const double x = 2;
  double entry = 0;
  check::throws([&] { ebb::hessian(f, 1)(&x, &entry); }, "no second derivative");
}

}  // namespace

int main() {
  const check::Session session;
  CHECK_COMPILED_ON_RANKS(slope_along<in_locals>, 5);
  CHECK_COMPILED_ON_RANKS(slope_along<in_globals>, 5);
  CHECK_COMPILED_ON_RANKS(slope_along<with_constants>, 5);
  has_hessian();
  refuses_a_product();
  return check::failures;
}
