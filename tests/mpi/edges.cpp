// Calls whose other end is not in the same derivative are errors, and leave the ranks able to go on.
#include <unistd.h>

#include "../support/ranks.hpp"

namespace {

constexpr double one = 1;

double sends(double x, int to) {
  const double y = x * x;
  MPI_Send(&y, 1, MPI_DOUBLE, to, 0, MPI_COMM_WORLD);
  return y;
}

double receives(double x, int from) {
  double y = 0;
  MPI_Recv(&y, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return x * y;
}

double passes_on(double x, World world) { return sends(x, world.next()) + receives(x, world.previous()); }

double sums(double x) {
  double all = x * x;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return all;
}

/// The counts of messages and of collectives must still agree after an error.
void expect_good_order(World world, int line = __builtin_LINE()) {
  MPI_Barrier(MPI_COMM_WORLD);  // A rank that is still dealing with the error would decline the next message too.
  double slope = 0;
  ebb::gradient(passes_on, "x")(3, world, &slope, nullptr);
  check::near(slope, 6 + 9 + 18, "the slope of a ring afterwards", 1e-13, line);
  ebb::gradient(sums)(3, &(slope = 0));
  check::near(slope, 6 * world.size, "the slope of a sum afterwards", 1e-13, line);
}

void received_outside(World world) {
  double slope = 0;
  if (world.rank == 0 && world.size > 1) {
    check::throws([&] { ebb::gradient(sends, "x")(3, 1, &slope, nullptr); }, "outside any derivative");
    check::near(ebb::jvp(sends, "x")(3, 1, &one, nullptr).tangent, 6, "a tangent needs no answer");
  }
  for (int call = 0; call < 2 && world.rank == 1; ++call) check::near(receives(1, 0), 9, "the plain receiver's value");
}

void sent_outside(World world) {
  double slope = 0;
  if (world.rank == 0 && world.size == 2) sends(3, 1);
  if (world.rank == 1 && world.size == 2)
    check::throws([&] { ebb::gradient(receives, "x")(3, 0, &slope, nullptr); }, "was sent outside");
}

/// Each rank would receive its neighbour's message only after its own derivative.
void received_afterwards(World world) {
  double slope = 0;
  double monitored = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&monitored, 1, MPI_DOUBLE, world.previous(), 0, MPI_COMM_WORLD, &request);
  check::throws([&] { ebb::gradient(sends, "x")(3, world.next(), &slope, nullptr); }, "not received in the same call");
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  check::near(monitored, 9, "the value that arrives afterwards");
}

void collective_outside(World world) {
  double slope = 0;
  if (world.rank == 1) {
    check::near(sums(1), (9 * (world.size - 1)) + 1, "a sum in plain code");
    sums(1);
  } else if (world.size > 1) {
    check::throws([&] { ebb::gradient(sums)(3, &slope); }, "outside any derivative");
    check::throws([&] { return ebb::jvp(sums)(3, &one); }, "outside any derivative");
  }
}

double counts(double x, World world) {
  int total = 1;
  int neighbour = world.rank;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Sendrecv_replace(&neighbour, 1, MPI_INT, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  double y = x * (total + neighbour);
  MPI_Bcast(&y, 1, MPI_DOUBLE, 0, MPI_COMM_SELF);
  return y;
}

void integers_may_cross(World world) {
  double slope = counts(1, world);
  if (world.rank % 2 == 0) {
    ebb::gradient(counts, "x")(3, world, &(slope = 0), nullptr);
  } else {
    counts(1, world);
  }
  check::near(slope, world.size + world.previous(), "the slope beside integers that cross");
}

void receiver_does_not_sweep(World world) {
  double slope = 0;
  if (world.rank == 0 && world.size > 1)
    check::throws([&] { ebb::gradient(sends, "x")(3, 1, &slope, nullptr); }, "no reverse sweep");
  if (world.rank == 1) static_cast<void>(ebb::split(receives, "x").primal(3, 0, &slope, nullptr));
}

double sums_and_sends(double x, int rank) { return sums(x) + (rank == 0 ? sends(x, 1) : 0); }

/// Rank 1 waits for rank 0 in some other call, before it receives. Each number of ranks tries another call.
void receiver_blocks_first(World world) {
  if (world.size == 1) return;
  double slope = 0;
  int token = 0;
  if (world.size == 4) {
    // The other ranks wait in the reverse of the sum, and learn there that their gradients are incomplete.
    check::throws([&] { ebb::gradient(sums_and_sends, "x")(3, world.rank, &slope, nullptr); },
                  world.rank == 0 ? "not received in the same call" : "another rank's derivative has failed");
  } else if (world.rank == 0) {
    check::throws([&] { ebb::gradient(sends, "x")(3, 1, &slope, nullptr); }, "not received in the same call");
  }
  if (world.size == 2 && world.rank == 0) MPI_Send(&token, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
  if (world.size == 2 && world.rank == 1) MPI_Recv(&token, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (world.size == 3) MPI_Allreduce(MPI_IN_PLACE, &token, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (world.rank == 1) check::near(receives(1, 0), 9, "the value that is received after the wait");
}

/// Rank 1 waits a long time for rank 2 before it enters its derivative, which is no standstill.
void receiver_is_late(World world) {
  if (world.size != 3) return;
  double slope = 0;
  if (world.rank == 2) usleep(2500000);
  if (world.rank == 2) sends(1, 1);
  if (world.rank == 1) ebb::gradient(receives, "x")(receives(2, 2), 0, &slope, nullptr);
  if (world.rank == 0) ebb::gradient(sends, "x")(3, 1, &slope, nullptr);
  if (world.rank < 2) check::near(slope, world.rank == 0 ? 18 : 9, "the slope with a late receiver");
}

double relays(double x, int from, int to) { return sends(receives(x, from), to); }

/// The fault lies between the two outer ranks and rank 1, and reaches the third with the derivatives.
void failure_reaches_peers(World world) {
  if (world.size != 3) return;
  const char* const elsewhere = "another rank's derivative has failed";
  double slope = 0;
  if (world.rank == 0) check::throws([&] { ebb::gradient(sends, "x")(3, 1, &slope, nullptr); }, elsewhere);
  if (world.rank == 1)
    check::throws([&] { ebb::gradient(relays, "x")(3, 0, 2, &slope, nullptr, nullptr); }, "outside any derivative");
  if (world.rank == 2) receives(1, 1);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 0) sends(3, 1);
  if (world.rank == 1)
    check::throws([&] { return ebb::jvp(relays, "x")(3, 0, 2, &one, nullptr, nullptr); }, "was sent outside");
  if (world.rank == 2) check::throws([&] { return ebb::jvp(receives, "x")(3, 1, &one, nullptr); }, elsewhere);
}

double descends(double x, int depth) { return depth == 0 ? x : std::sin(descends(x, depth - 1) * x); }
double sums_after_work(double x, int depth) { return sums(descends(x, depth)); }

/// Rank 0 runs out of memory, and so has no sweep with which to answer the others.
void one_rank_has_no_tape(World world) {
  const std::size_t usual = ebb::memory_limit(world.rank == 0 ? 1000 : 1 << 30);
  double slope = 0;
  check::throws([&] { ebb::gradient(sums_after_work, "x")(0.5, 3000, &slope, nullptr); },
                world.rank == 0 ? "memory_limit" : "another rank's derivative has failed");
  ebb::memory_limit(usual);
}

double hands_over(const double* x, int count, int rank) {
  std::vector<double> got(count);
  if (rank == 0) MPI_Send(x, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(got.data(), count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return got[0] * got[0];
}

/// Ranks may wait for each other on a volatile flag, so Ebb does not follow such a function's stores.
double shares(double x, double* own, const volatile double* neighbours) {
  *own = x * x;
  MPI_Barrier(MPI_COMM_WORLD);
  const double seen = *neighbours;
  MPI_Barrier(MPI_COMM_WORLD);
  return seen * x;
}

/// The neighbour changes its constants between the barriers.
double reads_before_change(const double* x, const double* neighbours, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += neighbours[i] * x[i];
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  return std::sin(sum);
}

void with_shared_memory(World world) {
  if (world.size == 1) return;
  double* own = nullptr;
  double* neighbours = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Aint bytes = 0;
  int unit = 0;
  MPI_Win_allocate_shared(sizeof *own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&own), &window);
  MPI_Win_shared_query(window, world.next(), &bytes, &unit, static_cast<void*>(&neighbours));
  double slope = 0;
  check::throws([&] { ebb::gradient(shares)(3, own, neighbours, &slope, nullptr, nullptr); },
                "window of shared memory");
  double apart = 0;
  ebb::gradient(shares)(3, &apart, neighbours, &(slope = 0), nullptr, nullptr);
  check::near(slope, 9, "the slope with constants from shared memory");
  if (world.rank == 0) {
    const double zero = 0;
    ebb::gradient(reads_before_change, "x")(&zero, neighbours, 1, &(slope = 0), nullptr, nullptr);
    check::near(slope, 9, "the slope with constants that another rank changes later");
  } else {
    MPI_Barrier(MPI_COMM_WORLD);
    *own = 100;
    MPI_Barrier(MPI_COMM_WORLD);
  }

  // Rank 1 calls MPI again only once rank 0 has its long adjoint, which it learns through the window.
  constexpr int count = 100000;
  const std::vector<double> x(count, 3);
  std::vector<double> found(count);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&neighbours));
  volatile double& first = *neighbours;
  ebb::gradient(hands_over, "x")(x.data(), count, world.rank, found.data(), nullptr, nullptr);
  if (world.rank == 0) first = found[0];
  while (first == 9) usleep(1000);
  check::near(first, 6, "the slope that reaches a rank whose peer is idle");
  MPI_Win_free(&window);
}

}  // namespace

int main() {
  const check::Session session;
  const World world = check::world();
  for (const auto test : {received_outside, sent_outside, received_afterwards, collective_outside, integers_may_cross,
                          receiver_does_not_sweep, receiver_blocks_first, receiver_is_late, failure_reaches_peers,
                          one_rank_has_no_tape, with_shared_memory}) {
    test(world);
    expect_good_order(world);
  }
  double slope = 0;
  if (world.rank == 1)  // Rank 0 never receives this message, and goes on to MPI_Finalize.
    check::throws([&] { ebb::gradient(sends, "x")(3, 0, &slope, nullptr); }, "not received in the same call");
  return check::failures;
}
