// Derivatives pass through shared windows, and through one-sided calls between fences.
#include "../support/ranks.hpp"

namespace {

constexpr int cells = 6;

/// A window of shared memory, with the same number of cells on each rank.
struct Shared {
  MPI_Win window = MPI_WIN_NULL;
  double* own = nullptr;
  double* next = nullptr;
  double* first = nullptr;

  void open(World world) {
    MPI_Aint bytes = 0;
    int unit = 0;
    MPI_Win_allocate_shared(cells * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD,
                            static_cast<void*>(&own), &window);
    MPI_Win_shared_query(window, world.next(), &bytes, &unit, static_cast<void*>(&next));
    MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&first));
  }
};

Shared shared;
// MPICH 4.0 rounds the address of a window down to a multiple of 16.
alignas(16) std::array<double, cells> exposed;
MPI_Win of_exposed = MPI_WIN_NULL;

/// All ranks read one cell, a rank stores the same value again, and a constant replaces a number that has a derivative.
double smooths(const double* x, const Shared& memory, World world) {
  const auto synchronise = [&] { world.variant == 1 ? MPI_Win_fence(0, memory.window) : MPI_Barrier(MPI_COMM_WORLD); };
  std::array<double, cells> u{};
  for (int i = 0; i < cells; ++i) u[i] = x[i % inputs];
  for (int step = 0; step < 3; ++step) {
    for (int i = 0; i < cells; ++i) memory.own[i] = u[i];
    if (step == 1) memory.own[2] = 0.5;
    memory.own[3] = x[3];
    synchronise();
    for (int i = 0; i < cells; ++i) u[i] = std::sin(u[i] + (memory.next[i] * memory.first[1])) + memory.own[3];
    synchronise();
  }
  // One rank at a time changes a cell of rank 0, and a message arrives in another.
  for (int turn = 0; turn < world.size; ++turn) {
    if (turn == world.rank) memory.first[0] *= u[turn];
    synchronise();
  }
  MPI_Sendrecv(&u[5], 1, MPI_DOUBLE, world.next(), 0, &memory.own[4], 1, MPI_DOUBLE, world.previous(), 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  synchronise();
  u[0] *= memory.first[0] + memory.next[4];
  synchronise();
  return score(u.data(), cells, world);
}

double in_older_window(const double* x, World world) { return smooths(x, shared, world); }

/// The second window may get the addresses of the first, and holds only constants.
double in_own_windows(const double* x, World world) {
  Shared memory;
  memory.open(world);
  const double result = smooths(x, memory, world);
  MPI_Win_free(&memory.window);
  memory.open(world);
  for (int i = 0; i < cells; ++i) memory.own[i] = 2;
  MPI_Barrier(MPI_COMM_WORLD);
  const double factor = memory.next[0] + memory.next[4];
  MPI_Win_free(&memory.window);
  return result * factor;
}

double accesses(const double* x, double* own, MPI_Win window, World world) {
  for (int i = 0; i < cells; ++i) own[i] = x[i % inputs] * (1 + (0.1 * i));
  const std::array<double, 2> given{x[0] * x[1], x[2] * x[3]};
  const double constant = 0.25;
  std::array<double, 3> got{x[0], x[1], x[2]};
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &strided);
  MPI_Type_commit(&strided);
  MPI_Win_fence(0, window);
  MPI_Put(given.data(), 2, MPI_DOUBLE, world.next(), 0, 1, strided, window);
  MPI_Put(&constant, 1, MPI_DOUBLE, world.previous(), 1, 1, MPI_DOUBLE, window);
  MPI_Put(given.data(), 0, MPI_DOUBLE, 0, 0, 0, MPI_DOUBLE, window);
  MPI_Put(given.data(), 1, MPI_DOUBLE, MPI_PROC_NULL, 0, 1, MPI_DOUBLE, window);
  MPI_Accumulate(&given[1], 1, MPI_DOUBLE, 0, 3, 1, MPI_DOUBLE, MPI_SUM, window);
  MPI_Accumulate(&constant, 1, MPI_DOUBLE, 0, 3, 1, MPI_DOUBLE, MPI_SUM, window);
  MPI_Get(got.data(), 2, MPI_DOUBLE, world.last(), 4, 2, MPI_DOUBLE, window);
  MPI_Win_fence(0, window);
  own[4] *= own[0] * got[1];
  MPI_Win_fence(0, window);
  if (world.rank == 0) MPI_Get(&got[1], 2, MPI_DOUBLE, world.next(), 2, 1, strided, window);
  MPI_Win_fence(0, window);
  MPI_Type_free(&strided);
  return score(own, cells, world) * score(got.data(), 3, world);
}

double one_sided(const double* x, World world) {
  if (world.variant == 0) return accesses(x, exposed.data(), of_exposed, world);
  const double result = accesses(x, shared.own, shared.window, world);
  MPI_Barrier(MPI_COMM_WORLD);
  return result;
}

double one_sided_on_own_memory(const double* x, World world) {
  std::vector<double> own(cells);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(own.data(), cells * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  const double result = accesses(x, own.data(), window, world);
  MPI_Win_free(&window);
  return result;
}

double passes(double x, double* own, const double* next) {
  *own = x * x;
  MPI_Barrier(MPI_COMM_WORLD);
  const double seen = *next;
  MPI_Barrier(MPI_COMM_WORLD);
  return seen;
}

double tells_by_message(double x, World world) {
  *shared.own = x * x;
  MPI_Sendrecv(nullptr, 0, MPI_INT, world.previous(), 0, nullptr, 0, MPI_INT, world.next(), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  const double seen = *shared.next;
  MPI_Barrier(MPI_COMM_WORLD);
  return seen;
}

double gets_under_lock(double x) {
  double got = 0;
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, of_exposed);
  MPI_Get(&got, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, of_exposed);
  MPI_Win_unlock(0, of_exposed);
  return x * got;
}

/// The function never touches its input, which other ranks fetch.
double gets_input(const double*, World world) {
  double got = 0;
  MPI_Win_fence(0, of_exposed);
  MPI_Get(&got, 1, MPI_DOUBLE, world.next(), 0, 1, MPI_DOUBLE, of_exposed);
  MPI_Win_fence(0, of_exposed);
  return got * got;
}

/// Nor does this one touch its output.
double puts_output(double x, double*, World world) {
  MPI_Win_fence(0, of_exposed);
  MPI_Put(&x, 1, MPI_DOUBLE, world.next(), 0, 1, MPI_DOUBLE, of_exposed);
  MPI_Win_fence(0, of_exposed);
  return 0;
}

/// A maximum has no derivative, whether its own operand has one or that in the window has.
double accumulates_maximum(double x, bool is_constant) {
  const double constant = 100;
  exposed[0] = x;
  MPI_Win_fence(0, of_exposed);
  if (is_constant) MPI_Accumulate(&constant, 1, MPI_DOUBLE, check::world().rank, 0, 1, MPI_DOUBLE, MPI_MAX, of_exposed);
  if (!is_constant) MPI_Accumulate(&x, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_MAX, of_exposed);
  MPI_Win_fence(0, of_exposed);
  return exposed[0];
}

/// The ways in which rank 1 reaches the first cell of rank 0, none of which has a derivative.
enum Visit : std::uint8_t {
  puts,
  multiplies,
  replaces,
  fetches_and_replaces,
  gets_and_multiplies,
  swaps_words,
  puts_by_request,
  multiplies_by_request,
  gets_bytes,
  puts_after_start,
  puts_between_fences,
  puts_on_dynamic,
  // These leave the derivative as it is.
  adds,
  counts_beside,
  visit_count
};

MPI_Win dynamic = MPI_WIN_NULL;
MPI_Aint address_on_first = 0;

/// No call changes the cell, which holds 9, so comparing values would not reveal it.
void visit_under_lock(int how) {
  const double constant = how == adds                                                                       ? 0
                          : how == multiplies || how == gets_and_multiplies || how == multiplies_by_request ? 1
                                                                                                            : 9;
  const std::array<std::int64_t, 2> words{0, 0};
  std::int64_t word = 0;
  double fetched = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Win window = how == puts_on_dynamic ? dynamic : of_exposed;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  if (how == puts || how == puts_on_dynamic)
    MPI_Put(&constant, 1, MPI_DOUBLE, 0, how == puts ? 0 : address_on_first, 1, MPI_DOUBLE, window);
  if (MPI_Op op = how == adds       ? MPI_SUM
                  : how == replaces ? MPI_REPLACE
                                    : MPI_PROD;
      how == adds || how == replaces || how == multiplies)
    MPI_Accumulate(&constant, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, op, window);
  if (how == fetches_and_replaces) MPI_Fetch_and_op(&constant, &fetched, MPI_DOUBLE, 0, 0, MPI_REPLACE, window);
  if (how == gets_and_multiplies)
    MPI_Get_accumulate(&constant, 1, MPI_DOUBLE, &fetched, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_PROD, window);
  if (how == swaps_words) MPI_Compare_and_swap(words.data(), &words[1], &word, MPI_INT64_T, 0, 0, window);
  if (how == puts_by_request) MPI_Rput(&constant, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window, &request);
  if (how == multiplies_by_request)
    MPI_Raccumulate(&constant, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_PROD, window, &request);
  if (how == gets_bytes) MPI_Get(&fetched, sizeof fetched, MPI_BYTE, 0, 0, sizeof fetched, MPI_BYTE, window);
  if (how == counts_beside) MPI_Fetch_and_op(words.data(), &word, MPI_INT64_T, 0, 1, MPI_SUM, window);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock(0, window);
}

EBB_CONSTANT void visit(World world) {
  const double constant = 9;
  const auto put = [&] { MPI_Put(&constant, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, of_exposed); };
  if (world.variant == puts_between_fences) {
    MPI_Win_fence(0, of_exposed);
    if (world.rank == 1) put();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, of_exposed);
  } else if (world.variant == puts_after_start && world.rank < 2) {
    const int other = 1 - world.rank;
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group peer = MPI_GROUP_NULL;
    MPI_Win_get_group(of_exposed, &all);
    MPI_Group_incl(all, 1, &other, &peer);
    world.rank == 0 ? MPI_Win_post(peer, 0, of_exposed) : MPI_Win_start(peer, 0, of_exposed);
    if (world.rank == 1) put();
    world.rank == 0 ? MPI_Win_wait(of_exposed) : MPI_Win_complete(of_exposed);
    MPI_Group_free(&peer);
    MPI_Group_free(&all);
  } else if (world.rank < 2) {
    if (world.rank == 0) MPI_Send(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(nullptr, 0, MPI_INT, 1 - world.rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (world.rank == 1) visit_under_lock(world.variant);
    if (world.rank == 1) MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
}

/// Ebb sees no call of MPI in this function.
double stores_and_is_visited(double x, World world) {
  exposed[0] = x * x;
  visit(world);
  return exposed[0];
}

double follows_and_is_visited(double x, World world) {
  MPI_Barrier(MPI_COMM_WORLD);
  return stores_and_is_visited(x, world);
}

double input_is_visited(const double* x, World world) {
  visit(world);
  return 6 * *x;
}

double receives_and_is_visited(double x, World world) {
  const double square = x * x;
  MPI_Sendrecv(&square, 1, MPI_DOUBLE, 0, 0, exposed.data(), 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  visit(world);
  return exposed[0];
}

/// Rank 1 replaces a constant that rank 0 has used.
double uses_constant_first(double x, const double* constant) {
  const double product = std::sin(x * *constant);
  MPI_Send(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return product;
}

void check_visits(World world) {
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &dynamic);
  MPI_Win_attach(dynamic, exposed.data(), sizeof exposed);
  MPI_Get_address(exposed.data(), &address_on_first);
  MPI_Bcast(&address_on_first, 1, MPI_AINT, 0, MPI_COMM_WORLD);
  double slope = 0;
  const auto expect = [&](const auto& derivative) {
    slope = 0;
    if (world.rank == 0 && world.variant < adds) return check::throws(derivative, "a one-sided call without");
    derivative();
    check::near(slope, 6, "the slope in a window that no call disturbs");
  };
  const double one = 1;
  for (world.variant = 0; world.variant < visit_count; ++world.variant) {
    expect([&] { ebb::gradient(stores_and_is_visited, "x")(3, world, &slope, nullptr); });
    const auto follows = [&] { ebb::gradient(follows_and_is_visited, "x")(3, world, &slope, nullptr); };
    world.variant == puts_between_fences ? check::throws(follows, "some rank cannot follow") : expect(follows);
    expect([&] { ebb::gradient(input_is_visited, "x")(exposed.data(), world, &slope, nullptr); });
    expect([&] { slope = ebb::jvp(receives_and_is_visited, "x")(3, world, &one, nullptr).tangent; });
    // The visitor is in plain code.
    const auto split = [&] {
      ebb::split(stores_and_is_visited, "x").primal(3, world, &slope, nullptr).context.propagate(1);
    };
    world.rank == 0 ? expect(split) : visit(world);
  }
  world.variant = puts;
  exposed[0] = 5;
  if (world.rank == 1) visit(world);
  if (world.rank == 0) {
    ebb::gradient(uses_constant_first, "x")(0, exposed.data(), &(slope = 0), nullptr);
    check::near(slope, 5, "the slope with a constant that another rank replaces later");
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_detach(dynamic, exposed.data());
  MPI_Win_free(&dynamic);
}

void check_errors(World world) {
  double slope = 0;
  ebb::gradient(passes)(3, shared.own, shared.next, &slope, nullptr, nullptr);
  check::near(slope, 6, "the slope through a window that arguments lead to");
  check::throws([&] { ebb::gradient(tells_by_message, "x")(3, world, &slope, nullptr); }, "read it too early");
  std::array<double, 2> adjoints{};
  check::throws([&] { ebb::gradient(passes)(3, shared.own, shared.next, &slope, nullptr, adjoints.data()); },
                "pass nullptr");
  if (world.rank == 0) passes(3, shared.own, shared.next);
  if (world.rank != 0)
    check::throws([&] { ebb::gradient(passes)(3, shared.own, shared.next, &slope, nullptr, nullptr); },
                  "some rank cannot follow");
  check::throws([&] { ebb::gradient(gets_input)(exposed.data(), world, nullptr, nullptr); },
                "before the derivative began");
  check::throws([&] { ebb::gradient(puts_output)(3, exposed.data(), world, &slope, adjoints.data(), nullptr); },
                "pass nullptr");
  check::throws([&] { ebb::gradient(accumulates_maximum)(3, true, &slope, nullptr); }, "accumulate by MPI_SUM");
  check::throws([&] { ebb::gradient(accumulates_maximum)(3, false, &slope, nullptr); }, "only by MPI_SUM");
  MPI_Win_fence(MPI_MODE_NOSUCCEED, of_exposed);
  check::throws([&] { ebb::gradient(gets_under_lock)(3, &slope); }, "MPI_Win_fence");
}

}  // namespace

int main() {
  const check::Session session;
  const World world = check::world();
  shared.open(world);
  CHECK_COMPILED_ON_RANKS(in_older_window, 2);
  CHECK_COMPILED_ON_RANKS(in_own_windows, 1);
  MPI_Win_create(exposed.data(), sizeof exposed, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &of_exposed);
  CHECK_COMPILED_ON_RANKS(one_sided, 2);
  CHECK_COMPILED_ON_RANKS(one_sided_on_own_memory, 1);
  if (world.size > 1) {
    check_errors(world);
    check_visits(world);
  }
  MPI_Win_free(&of_exposed);
  MPI_Win_free(&shared.window);
  return check::failures;
}
