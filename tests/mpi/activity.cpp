// Ranks that disagree on what is active, ties, and what must be refused while the program runs.
#include "../support/ranks.hpp"

namespace {

struct Taped {
  Taped() { tape.input(x); }

  double slope(ebb::Real y) {
    tape.adjoint(tape.output(y)) = 1;
    tape.reverse();
    return tape.adjoint(x);
  }

  const World world = check::world();
  ebb::Tape tape;
  ebb::Real x = 2 + world.rank;
  MPI_Datatype type = datatype<ebb::Real>();
};

void pass_on(void* buffer, int count, MPI_Datatype type, World world) {
  MPI_Sendrecv_replace(buffer, count, type, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void passive_values_arrive_passive() {
  Taped t;
  std::array<ebb::Real, 2> y{t.x, 5};
  pass_on(y.data(), 2, t.type, t.world);
  check::that(y[0].is_active() && !y[1].is_active(), "a message keeps each number's activity");
  MPI_Allreduce(MPI_IN_PLACE, y.data(), 2, t.type, MPI_SUM, MPI_COMM_WORLD);
  check::that(y[0].is_active() && !y[1].is_active(), "so does a reduction");
  y = {t.x, 5};
  MPI_Bcast(y.data(), 2, t.type, 0, MPI_COMM_WORLD);
  check::that(y[0].is_active() && !y[1].is_active(), "so does a broadcast");
  const std::size_t entries = t.tape.statistics().externals;
  pass_on(&y[1], 1, t.type, t.world);
  MPI_Allreduce(MPI_IN_PLACE, &y[1], 1, t.type, MPI_PROD, MPI_COMM_WORLD);
  check::that(t.tape.statistics().externals == entries, "passive calls leave nothing on the tape");
}

/// Rank 0 is paused while all communicate.
void one_rank_pauses() {
  Taped t;
  ebb::Real passed = t.x;
  ebb::Real sum = t.x;
  if (t.world.rank == 0) t.tape.pause();
  pass_on(&passed, 1, t.type, t.world);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, t.type, MPI_SUM, MPI_COMM_WORLD);
  t.tape.resume();
  check::that(passed.is_active() == (t.world.rank > 1), "a paused rank sends and receives plain values");
  const double expected = t.world.rank == 0 ? 0 : (t.world.next() == 0 ? 0 : 10) + t.world.size - 1;
  check::near(t.slope(10 * passed + sum), expected, "the slope beside a paused rank");
}

/// The user's receive is open to anything during the reverse sweep.
void reverse_messages_stay_private() {
  Taped t;
  ebb::Real y = t.x * t.x;
  pass_on(&y, 1, t.type, t.world);
  std::array<double, 8> own{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Irecv(own.data(), 8, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  check::near(t.slope(y), 2 * t.x.value(), "the slope beside a wildcard");
  const double answer = 42;
  MPI_Send(&answer, 1, MPI_DOUBLE, t.world.rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  check::near(own[0], 42, "the user's own message");
  MPI_Barrier(MPI_COMM_WORLD);  // or the wildcard could take the next test's message
}

/// Each rank reverses the wait, then meets the others, and only then reverses the start.
void reverse_does_not_block() {
  Taped t;
  const std::vector<ebb::Real> out(20000, t.x);
  std::vector<ebb::Real> in(out.size());
  ebb::Real sum;
  std::array<MPI_Request, 3> requests{};
  MPI_Irecv(in.data(), 20000, t.type, t.world.previous(), 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out.data(), 20000, t.type, t.world.next(), 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Iallreduce(&t.x, &sum, 1, t.type, MPI_SUM, MPI_COMM_WORLD, &requests[2]);
  const auto middle = t.tape.position();
  MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
  ebb::Real y = in.back() + sum;
  t.tape.adjoint(t.tape.output(y)) = 1;
  for (int turn = 0; turn < t.world.size; ++turn) {
    if (turn == t.world.rank) t.tape.reverse(t.tape.position(), middle);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  t.tape.reverse(middle, t.tape.start());
  check::near(t.tape.adjoint(t.x), 1 + t.world.size, "the slope of a sweep that ranks take in turns");
}

/// All ranks tie. The location is lowest on the last.
template <class T>
T ties(const T* x, World world) {
  std::array<T, 3> y{x[0], x[0], x[0]};
  std::pair<T, int> located(x[0], world.last() - world.rank);
  MPI_Allreduce(MPI_IN_PLACE, &y[0], 1, datatype<T>(), MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &y[1], 1, datatype<T>(), MPI_MIN, MPI_COMM_WORLD);
  MPI_Scan(MPI_IN_PLACE, &y[2], 1, datatype<T>(), MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &located, 1, datatype<std::pair<T, int>>(), MPI_MAXLOC, MPI_COMM_WORLD);
  return y[0] + 2 * y[1] + 4 * y[2] + (8 + located.second) * located.first;
}

double slope_of_ties(World world) {
  return world.size * ((world.rank == 0 ? 7 : 0) + (world.rank == world.last() ? 8 : 0));
}

void tape_breaks_ties_by_rank() {
  Taped t;
  t.tape.input(t.x = 1);
  check::near(t.slope(ties(&t.x, t.world)), slope_of_ties(t.world), "the tape's slope at a tie");
}

void replay_reports_new_location() {
  const World world = check::world();
  ebb::BasicTape<Primals> tape;
  std::pair<ebb::BasicReal<Primals>, int> located(world.rank, world.rank);
  const auto input = tape.input(located.first);
  MPI_Allreduce(MPI_IN_PLACE, &located, 1, datatype<decltype(located)>(), MPI_MAXLOC, MPI_COMM_WORLD);
  check::that(located.second == world.last(), "the location of the maximum");
  tape.set_value(input, 2 * world.rank);
  tape.replay();
  tape.set_value(input, -world.rank);
  if (world.size > 1) check::throws([&] { tape.replay(); }, "a location from MPI");
}

void single_precision() {
  const World world = check::world();
  const auto f = [&](const auto& x) {
    auto y = std::decay_t<decltype(x[0])>(x[0] * x[0]);
    pass_on(&y, 1, datatype<decltype(y)>(), world);
    MPI_Allreduce(MPI_IN_PLACE, &y, 1, datatype<decltype(y)>(), MPI_PROD, MPI_COMM_WORLD);
    return y;
  };
  const double expected = world.size * 4 * std::pow(4, world.size - 1);
  check::Recorded<Single> recorded(f, check::Numbers{2});
  recorded.tape.adjoint(recorded.output) = 1;
  recorded.tape.reverse();
  check::near(recorded.tape.adjoint(recorded.inputs[0]), expected, "the tape's slope in float");
#if __has_cpp_attribute(ebb_plugin)
  const float x = 2;
  float slope = 0;
  ebb::gradient<float(const float* const&)>(f)(&x, std::array{&slope}.data());
  check::near(slope, expected, "the compiled slope in float");
#endif
}

void tape_refuses() {
  const World world = check::world();
  {
    Taped t;
    std::array<ebb::Real, 2> y{t.x, 1};
    std::array<char, 64> packed{};
    int place = 0;
    MPI_Pack(&y[1], 1, t.type, packed.data(), 64, &place, MPI_COMM_WORLD);
    check::throws([&] { MPI_Pack(y.data(), 2, t.type, packed.data(), 64, &place, MPI_COMM_WORLD); },
                  "MPI_Pack: this call");
    check::throws([&] { MPI_Reduce_local(&t.x, y.data(), 1, t.type, MPI_SUM); }, "MPI_Reduce_local: this call");
    check::throws([&] { MPI_Allreduce(&t.x, y.data(), 1, t.type, MPI_BXOR, MPI_COMM_WORLD); },
                  "MPI_Allreduce: this operation");
    pass_on(y.data(), sizeof y, MPI_BYTE, world);
    if (world.size > 1) check::throws([&] { return ebb::Real(y[0] * 2); }, "another tape");
  }
  std::optional<Taped> only_first;
  if (world.rank == 0) only_first.emplace();
  ebb::Real y = only_first ? only_first->x : 1;
  if (world.size > 1) check::throws([&] { MPI_Bcast(&y, 1, datatype<ebb::Real>(), 0, MPI_COMM_WORLD); }, "has no tape");
}

#if __has_cpp_attribute(ebb_plugin) || defined(__clang_analyzer__)

double active_side(double x, World world) {
  double passed = x * x;
  double sum = 3 * x;
  pass_on(&passed, 1, MPI_DOUBLE, world);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return passed + sum;
}

EBB_CONSTANT double exchange_without_derivative(World world) { return active_side(5, world); }

/// It sends constants, or makes both calls in a function that has no derivative.
double passive_side(double x, World world) {
  const double constant = 5;
  double arrived = 0;
  double sum = 0;
  if (world.variant == 1) return x * exchange_without_derivative(world);
  MPI_Sendrecv(&constant, 1, MPI_DOUBLE, world.next(), 0, &arrived, 1, MPI_DOUBLE, world.previous(), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Allreduce(&constant, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return x;
}

/// The last rank differentiates another function, which uses nothing that it receives.
void ranks_run_different_functions() {
  for (int variant = 0; variant < 2; ++variant) {
    const World world = check::world(variant);
    const double one = 1;
    double slope = 0;
    if (world.rank == world.last()) {
      ebb::gradient(passive_side)(2, world, &slope, nullptr);
      static_cast<void>(ebb::jvp(passive_side)(2, world, nullptr, nullptr));
      continue;
    }
    ebb::gradient(active_side)(2, world, &slope, nullptr);
    check::near(slope, (world.next() == world.last() ? 0 : 4) + (3 * world.last()), "the slope beside a passive rank");
    check::near(ebb::jvp(active_side)(2, world, &one, nullptr).tangent, (world.rank == 0 ? 0 : 4) + (3 * world.last()),
                "the tangent beside a passive rank");
  }
}

double sends_as(double x, MPI_Datatype type, int count) {
  double y = x * x;
  MPI_Sendrecv_replace(&y, count, type, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  return y;
}

double starts(double x, MPI_Request* request) {
  MPI_Start(request);
  MPI_Wait(request, MPI_STATUS_IGNORE);
  return x;
}

double leaves_open(double x, double* room, MPI_Request* request) {
  MPI_Irecv(room, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, request);
  return x;
}

double multiplies(double x) {
  std::complex<double> z(x, x);
  MPI_Allreduce(MPI_IN_PLACE, &z, 1, MPI_CXX_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD);
  return z.real();
}

void compiler_refuses() {
  double slope = 0;
  double room = 0;
  check::throws([&] { ebb::gradient(sends_as)(1, MPI_FLOAT, 2, &slope, nullptr, nullptr); }, "activity.cpp:");
  check::throws([&] { ebb::gradient(multiplies)(1, &slope); }, "MPI_Allreduce: this operation");
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Recv_init(&room, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
  check::throws([&] { ebb::gradient(starts)(1, &request, &slope, nullptr); }, "a persistent request must be made");
  MPI_Request_free(&request);
  check::throws([&] { ebb::gradient(leaves_open)(1, &room, &request, &slope, nullptr, nullptr); }, "wait for them");
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void check_compiled() {
  const World world = check::world();
  const double x = 1;
  double slope = 0;
  ebb::gradient(ties<double>)(&x, world, &slope, nullptr);
  check::near(slope, slope_of_ties(world), "the compiled slope at a tie");
  ranks_run_different_functions();
  compiler_refuses();
}

#else
void check_compiled() {}
#endif

}  // namespace

int main() {
  const check::Session session;
  passive_values_arrive_passive();
  one_rank_pauses();
  reverse_messages_stay_private();
  reverse_does_not_block();
  tape_breaks_ties_by_rank();
  replay_reports_new_location();
  single_precision();
  tape_refuses();
  check_compiled();
  return check::failures;
}
