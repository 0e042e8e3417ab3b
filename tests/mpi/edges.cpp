// Calls whose other end is not in the same derivative are errors, and leave the ranks able to go on.
#include <unistd.h>

#include "../support/ranks.hpp"

namespace {

constexpr double one = 1;
std::string folder;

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

double sends_to_both(double x) { return sends(x, 1) + sends(x, 2); }

/// The ranks wait for rank 0 in loops of their own, on a communicator that Ebb has not adopted.
void receivers_poll_first(World world) {
  if (world.size != 3) return;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  double slope = 0;
  if (world.rank == 0) {
    check::throws([&] { ebb::gradient(sends_to_both)(3, &slope); }, "not received in the same call");
    for (const int to : {1, 2}) MPI_Send(nullptr, 0, MPI_INT, to, 1, copy);
  } else {
    if (world.rank == 1) MPI_Irecv(nullptr, 0, MPI_INT, 0, 1, copy, &request);
    for (int has_come = 0; has_come == 0;) {
      world.rank == 1 ? MPI_Test(&request, &has_come, MPI_STATUS_IGNORE)
                      : MPI_Iprobe(0, 1, copy, &has_come, MPI_STATUS_IGNORE);
      if (world.rank == 2) usleep(1000);
    }
    if (world.rank == 2) MPI_Recv(nullptr, 0, MPI_INT, 0, 1, copy, MPI_STATUS_IGNORE);
    check::near(receives(1, 0), 9, "the value that is received after the polls");
  }
  MPI_Comm_free(&copy);
}

/// Rank 1 polls for longer than an idle loop may, but works in between.
void receiver_works_and_polls(World world) {
  if (world.size != 2) return;
  double slope = 0;
  for (const double start = MPI_Wtime(); world.rank == 1 && MPI_Wtime() - start < 11.5;) {
    for (volatile int step = 0; step < 20000;) step = step + 1;
    int has_come = 0;
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
  }
  world.rank == 0 ? ebb::gradient(sends, "x")(3, 1, &slope, nullptr)
                  : ebb::gradient(receives, "x")(2, 0, &slope, nullptr);
  check::near(slope, world.rank == 0 ? 18 : 9, "the slope with a receiver that works and polls");
}

/// Rank 1 waits for a lock that rank 0 holds, and rank 2 waits for both to close a file.
void receiver_waits_for_lock(World world) {
  if (world.size != 3) return;
  int* counter = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_File file = MPI_FILE_NULL;
  MPI_Win_allocate(16, sizeof *counter, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&counter), &window);
  MPI_File_open(MPI_COMM_WORLD, (folder + "/file").c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  const auto take_lock = [&] {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Put(&world.rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
  };
  if (world.rank == 0) take_lock();
  MPI_Barrier(MPI_COMM_WORLD);
  double slope = 0;
  if (world.rank == 0) check::throws([&] { ebb::gradient(sends, "x")(3, 1, &slope, nullptr); }, "wait for a lock");
  if (world.rank == 1) take_lock();
  if (world.rank < 2) MPI_Win_unlock(0, window);
  if (world.rank == 1) receives(1, 0);
  MPI_File_sync(file);
  MPI_File_close(&file);
  MPI_Win_free(&window);
}

double sums_and_throws(double x, bool throws) {
  const double all = sums(x);
  if (throws) throw ebb::Error("the function's own");
  return all;
}

/// Rank 1 takes no part in the reverse of a sum.
void one_rank_does_not_sweep(World world) {
  if (world.size == 1) return;
  const bool is_odd = world.rank == 1;
  const char* const expected = is_odd ? "the function's own" : "some rank has made no reverse sweep";
  double slope = 0;
  const auto primal = [&](bool throws) { return ebb::split(sums_and_throws, "x").primal(3, throws, &slope, nullptr); };
  check::throws([&] { primal(is_odd).context.propagate(1); }, expected);
  check::throws([&] { ebb::gradient(sums_and_throws, "x")(3, is_odd, &slope, nullptr); }, expected);
  for (const int sweeps : {0, 1}) {
    auto context = primal(false).context;
    if (sweeps == 1) context.propagate(1);
    if (!is_odd) check::throws([&] { context.propagate(1); }, expected);
  }
  // Contexts may end in any order, and on some ranks before others.
  auto first = primal(false).context;
  auto second = primal(false).context;
  if (is_odd) first = {};
  slope = 0;
  second.propagate(1);
  check::near(slope, 6 * world.size, "the slope after another context has ended on one rank");
  if (world.size != 4) return;
  // Rank 1 keeps its context, and sweeps it only once the others have given up.
  if (is_odd) MPI_Barrier(MPI_COMM_WORLD);
  check::throws([&] { second.propagate(1); }, "some rank has made no reverse sweep");
  if (!is_odd) MPI_Barrier(MPI_COMM_WORLD);
}

double throws_and_communicates(double x, World world) {
  if (world.rank == 1) throw ebb::Error("the function's own");
  if (world.variant == 0) return sums(x);
  if (world.size == 3) return receives(x, 1);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&x, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return x;
}

/// The others wait in their functions for a call that rank 1 never makes.
void one_rank_throws_early(World world) {
  for (; world.variant < 2 && (world.size == 2 || world.size == 3); ++world.variant) {
    double slope = 0;
    check::throws([&] { return ebb::split(throws_and_communicates, "x").primal(3, world, &slope, nullptr); },
                  world.rank == 1 ? "the function's own" : "whether that rank had an error");
    MPI_Barrier(MPI_COMM_WORLD);
  }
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

int main(int, char** arguments) {
  folder = arguments[1];
  const check::Session session;
  const World world = check::world();
  for (const auto test : {received_outside, sent_outside, received_afterwards, collective_outside, integers_may_cross,
                          receiver_does_not_sweep, receiver_blocks_first, receiver_is_late, receivers_poll_first,
                          receiver_works_and_polls, receiver_waits_for_lock, one_rank_does_not_sweep,
                          one_rank_throws_early, failure_reaches_peers, one_rank_has_no_tape, with_shared_memory}) {
    test(world);
    expect_good_order(world);
  }
  double slope = 0;
  if (world.rank == 1)  // Rank 0 never receives this message, and goes on to MPI_Finalize.
    check::throws([&] { ebb::gradient(sends, "x")(3, 0, &slope, nullptr); }, "not received in the same call");
  return check::failures;
}
