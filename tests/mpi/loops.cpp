// Compiled loops that communicate: with checkpoints, as sums, and through exported functions.
#include "../support/ranks.hpp"
#include "halo.hpp"

namespace {

constexpr int cells = 200;
constexpr int steps = 600;

/// Each form of a halo exchange, in a loop whose tape is far larger than the limit.
double diffuses(const double* x, World world) {
  std::vector<double> u(cells + 2);
  std::vector<double> next(cells + 2);
  for (int i = 0; i <= cells + 1; ++i) u[i] = x[i % inputs];
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  std::array<double, 2> edge{u[1], 0};
  if (world.variant == 2) {
    MPI_Recv_init(&edge[1], 1, MPI_DOUBLE, world.previous(), 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(&edge[0], 1, MPI_DOUBLE, world.next(), 0, MPI_COMM_WORLD, &requests[1]);
  }
  for (int step = 0; step < steps; ++step) {
    double rate = u[1];
    int shift = step + world.rank;
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, step % 2 == 0 ? MPI_SUM : MPI_PROD, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &shift, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (world.variant == 0) {
      MPI_Sendrecv(&u[cells], 1, MPI_DOUBLE, world.next(), 0, &u[0], 1, MPI_DOUBLE, world.previous(), 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    } else if (world.variant == 1) {  // through buffers that live for one step
      const std::vector<double> out(u.end() - 3, u.end() - 1);
      std::vector<double> in(2);
      MPI_Status status;
      MPI_Isend(out.data(), 1 + (step % 2), MPI_DOUBLE, world.next(), step % 3, MPI_COMM_WORLD, &requests[1]);
      MPI_Recv(in.data(), 2, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
      u[0] = in[0] * (1 - (0.1 * status.MPI_TAG)) + (0.1 * in[1]);
    } else {  // in the air from one step to the next
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
      u[0] = edge[1];
      edge[0] = u[cells];
      if (world.variant == 2) MPI_Startall(2, requests.data());
      if (world.variant == 3) {
        MPI_Irecv(&edge[1], 1, MPI_DOUBLE, world.previous(), 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&edge[0], 1, MPI_DOUBLE, world.next(), 0, MPI_COMM_WORLD, &requests[1]);
      }
    }
    for (int i = 1; i <= cells; ++i)
      next[i] = u[i] + ((0.1 + (0.05 * std::sin(rate + (shift % 3)))) * std::tanh(u[i - 1] - (2 * u[i]) + u[i + 1]));
    std::swap(u, next);
  }
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  for (MPI_Request& request : requests)
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
  return (score(&u[1], cells, world) / cells) + edge[1];
}

/// Each rank has another limit, and so another schedule. The last has none.
void checkpoints_without_communicating_again() {
  const std::size_t usual = ebb::memory_limit();
  for (int variant = 0; variant < 4; ++variant) {
    const World world = check::world(variant);
    const check::Numbers x = check::own_point(world.rank);
    check::Numbers whole(inputs);
    auto [value, context] = ebb::split(diffuses).primal(x.data(), world, whole.data(), nullptr);
    context.propagate(1);
    if (world.rank < 3) ebb::memory_limit(context.bytes() / (4 + (3 * world.rank)));
    check::Numbers checkpointed(inputs);
    check::near(ebb::gradient(diffuses)(x.data(), world, checkpointed.data(), nullptr), value, "the value");
    ebb::memory_limit(usual);
    check::Numbers ahead = x;
    check::Numbers behind = x;
    double along = 0;
    for (int i = 0; i < inputs; ++i) {
      check::near(checkpointed[i], whole[i], "a checkpointed adjoint");
      ahead[i] += 1e-6 * check::direction(world.rank, i);
      behind[i] -= 1e-6 * check::direction(world.rank, i);
      along += checkpointed[i] * check::direction(world.rank, i);
    }
    const double upper = check::total(diffuses(ahead.data(), world));
    const double quotient = (upper - check::total(diffuses(behind.data(), world))) / 2e-6;
    check::near(check::total(along), quotient, "the slope along a direction", 1e-6);
  }
}

/// Its loop is a sum, whose terms would otherwise be reversed one by one.
template <class T>
T sums_terms(const T* x, World world) {
  T total = 0;
  for (int term = 0; term < 5; ++term) {
    T part = x[term % inputs] * x[(term + 1) % inputs];
    MPI_Sendrecv_replace(&part, 1, datatype<T>(), world.next(), 0, world.previous(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    total += sin(part + world.rank);
  }
  return total;
}

/// Its output is also its input, which the message overwrites after it was read.
void overwrites_argument(double* u, World world) {
  u[1] = u[0] * u[0];
  MPI_Sendrecv_replace(u, 1, MPI_DOUBLE, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void receives_into_arguments() {
  const World world = check::world();
  std::array<double, 2> u{1.0 + world.rank, 0};
  std::array<double, 2> adjoints{10.0 * world.rank, 1};
  ebb::gradient(overwrites_argument)(u.data(), world, adjoints.data(), nullptr);
  check::near(adjoints[0], (10.0 * world.next()) + (2.0 * (1 + world.rank)), "the adjoint of what was overwritten");
  check::near(u[0], 1.0 + world.previous(), "the output");
}

double global_halo[2];

double through_exports(const double* x, World world) {
  Halo halo{{}, x[2], x[0] * x[1]};
  start_exchange(halo, world.previous(), world.next());
  const double meanwhile = x[3] * halo.out;
  finish_exchange(halo);
  return std::sin(halo.in + world.rank) * meanwhile;
}

/// The export is given no number, and the wait is in code that Ebb cannot see.
double through_other_file(const double* x, World world) {
  std::array<MPI_Request, 2> requests{};
  std::array<double, 2> y{x[0] * x[1], x[2]};
  MPI_Isend(&y[0], 1, MPI_DOUBLE, world.next(), 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(multiply, 1, &op);
  MPI_Iallreduce(MPI_IN_PLACE, &y[1], 1, MPI_DOUBLE, op, MPI_COMM_WORLD, &requests[1]);
  const double arrived = receive_from(world.previous());
  finish_unseen(requests.data());
  MPI_Op_free(&op);
  return std::sin(arrived + world.rank) * y[1];
}

[[maybe_unused]] double reduces_by(double x, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  return x;
}

double through_globals(const double* x, World world) {
  global_halo[0] = x[0] * x[1];
  MPI_Sendrecv(&global_halo[0], 1, MPI_DOUBLE, world.next(), 0, &global_halo[1], 1, MPI_DOUBLE, world.previous(), 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return std::sin(global_halo[1] + world.rank) * x[2];
}

double loses_derivative(double x) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&x, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
  const double arrived = receive_unseen();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return arrived;
}

}  // namespace

#define CHECK_COMPILED(f) \
  check::compiled_on_ranks(COMPILED(f), {#f, __LINE__, f, check::own_point(world.rank), world}, world)

int main() {
  const check::Session session;
  const World world = check::world();
  checkpoints_without_communicating_again();
  CHECK_ON_RANKS(sums_terms, 1);
  receives_into_arguments();
  CHECK_COMPILED(through_exports);
  CHECK_COMPILED(through_other_file);
  CHECK_COMPILED(through_globals);
  double slope = 1;
#ifdef WITH_BODIES
  ebb::gradient(loses_derivative)(1, &slope);
  check::near(slope, 2, "the slope through a receive in another file");
#else
  check::throws([&] { ebb::gradient(loses_derivative)(1, &slope); }, "whose body Ebb cannot see");
  check::throws([&] { return ebb::jvp(loses_derivative)(1, &slope); }, "whose body Ebb cannot see");
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add_unseen, 1, &op);
  check::throws([&] { ebb::gradient(reduces_by, "x")(1, op, &slope, nullptr); }, "its operation has no derivative");
  MPI_Op_free(&op);
#endif
  return check::failures;
}
