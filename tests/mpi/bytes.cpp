// Numbers that travel under a datatype of bytes or integers keep their derivatives.
#include <cstdint>
#include <cstring>

#include "../support/ranks.hpp"

namespace {

struct Particle {
  int label;
  float mass;
  double position;
  double velocity;
};

Particle particle_of(const double* x, int index) { return {index, 0.5F, x[index % inputs] * x[0], x[1] + index}; }

double score(const Particle* particles, int count, World world) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum +=
        particles[i].mass * std::sin((particles[i].position * particles[i].velocity) + particles[i].label + world.rank);
  return sum;
}

/// The buffer has room for more than arrives, and the rest of it keeps its own derivatives.
double records(const double* x, World world) {
  const std::array<Particle, 2> sent{particle_of(x, 0), particle_of(x, 1)};
  std::array<Particle, 3> received{particle_of(x, 2), particle_of(x, 3), particle_of(x, 4)};
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(received.data(), sizeof received, MPI_BYTE, world.previous(), 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(sent.data(), world.variant * static_cast<int>(sizeof(Particle)), MPI_BYTE, world.next(), 0, MPI_COMM_WORLD,
            &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  return score(received.data(), 3, world);
}

int exchange(void* sent, int bytes, void* received, int room, World world) {
  MPI_Status status;
  MPI_Sendrecv(sent, bytes, MPI_BYTE, world.next(), 0, received, room, MPI_BYTE, world.previous(), 0, MPI_COMM_WORLD,
               &status);
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  return bytes;
}

/// The same two buffers carry records of one kind and then plain numbers, as in a halo exchange.
double untyped_buffers(const double* x, World world) {
  std::vector<char> sent(256);
  std::vector<char> received(256);
  for (int i = 0; i <= world.rank; ++i) reinterpret_cast<Particle*>(sent.data())[i] = particle_of(x, i);
  const int bytes =
      exchange(sent.data(), (world.rank + 1) * static_cast<int>(sizeof(Particle)), received.data(), 256, world);
  const double first =
      score(reinterpret_cast<Particle*>(received.data()), bytes / static_cast<int>(sizeof(Particle)), world);
  for (int i = 0; i < inputs; ++i) reinterpret_cast<double*>(sent.data())[i] = first * x[i];
  exchange(sent.data(), inputs * sizeof(double), received.data(), 256, world);
  return ::score(reinterpret_cast<double*>(received.data()), inputs, world);
}

/// An int precedes the numbers, with no padding.
double packed_by_hand(const double* x, World world) {
  std::array<char, 64> sent{};
  std::array<char, 64> received{};
  const std::array<double, 2> values{x[0] * x[1], x[2] * x[3]};
  constexpr int header = sizeof(int);
  std::memcpy(sent.data(), &world.rank, header);
  std::memcpy(&sent[header], values.data(), sizeof values);
  exchange(sent.data(), header + static_cast<int>(sizeof values), received.data(), 64, world);
  std::array<double, 2> arrived{};
  std::memcpy(arrived.data(), &received[header], sizeof arrived);
  int sender = 0;
  std::memcpy(&sender, received.data(), header);
  return ::score(arrived.data(), 2, world) * (sender + 1);
}

double words(const double* x, World world) {
  std::array<double, 3> y{x[0] * x[1], x[2], x[3] * x[3]};
  if (world.variant == 0) {
    MPI_Sendrecv_replace(y.data(), 3, MPI_UINT64_T, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  } else if (world.variant == 1) {
    MPI_Datatype ends = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, 2, 4, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Sendrecv_replace(y.data(), 1, ends, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&ends);
  } else {
    std::array<long, 3> sent{};
    std::array<long, 3> received{};
    std::memcpy(sent.data(), y.data(), sizeof y);
    MPI_Sendrecv(sent.data(), 3, MPI_LONG, world.next(), 0, received.data(), 3, MPI_LONG, world.previous(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::memcpy(y.data(), received.data(), sizeof y);
  }
  return ::score(y.data(), 3, world);
}

/// Rank r has r particles, so the first has none.
double collectives(const double* x, World world) {
  constexpr int size = sizeof(Particle);
  std::array<Particle, 2 * most_ranks> all{};
  std::array<Particle, most_ranks> mine{};
  std::array<int, most_ranks> counts{};
  std::array<int, most_ranks> places{};
  for (int rank = 0; rank < most_ranks; ++rank) {
    mine[rank] = particle_of(x, rank);
    counts[rank] = rank * size;
    places[rank] = rank * (rank - 1) / 2 * size;
  }
  if (world.variant == 0) {
    all[0] = mine[0];
    MPI_Bcast(all.data(), size, MPI_BYTE, world.last(), MPI_COMM_WORLD);
  } else if (world.variant == 1) {
    MPI_Allgatherv(mine.data(), world.rank * size, MPI_BYTE, all.data(), counts.data(), places.data(), MPI_BYTE,
                   MPI_COMM_WORLD);
  } else if (world.variant == 2) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ialltoall(mine.data(), size, MPI_BYTE, all.data(), size, MPI_BYTE, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    all[world.rank] = mine[1];
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), size, MPI_BYTE, MPI_COMM_WORLD);
  }
  return score(all.data(), all.size(), world) + x[0];
}

/// The ranks that have nothing to give describe that with a datatype which has no numbers.
double empty_datatypes(const double* x, World world) {
  MPI_Datatype owned = MPI_DATATYPE_NULL;
  MPI_Type_vector(world.rank == 0 ? 2 : 0, 1, 2, MPI_DOUBLE, &owned);
  MPI_Type_commit(&owned);
  const std::array<int, most_ranks> counts{2};
  const std::array<int, most_ranks> places{};
  std::array<double, 2> all{};
  const bool says_int = world.variant == 1 && world.rank != 0;
  MPI_Gatherv(x, says_int ? 0 : 1, says_int ? MPI_INT : owned, all.data(), counts.data(), places.data(), MPI_DOUBLE, 0,
              MPI_COMM_WORLD);
  MPI_Type_free(&owned);
  return all[0] * all[1] * x[1];
}

void pass_words(void* words, int count, World world) {
  MPI_Sendrecv_replace(words, count, MPI_INT, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/// Records with integers and numbers travel as ints, behind a pointer that does not show their type.
double records_as_words(const double* x, World world) {
  constexpr int words = sizeof(Particle) / sizeof(int);
  Particle single = particle_of(x, 1);
  std::vector<Particle> many{particle_of(x, 2), particle_of(x, 3), particle_of(x, 4)};
  if (world.variant == 0) pass_words(&single, words, world);
  if (world.variant == 1) pass_words(&single, words * std::min(world.size, 1), world);
  if (world.variant == 2) pass_words(&many[world.rank % 2], 2 * words * std::min(world.size, 1), world);
  if (world.variant == 3) pass_words(&single, std::min(world.size, 1), world);
  if (world.variant == 4)
    MPI_Sendrecv_replace(&many[1].label, words, MPI_INT, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  auto* block = static_cast<Particle*>(std::malloc(2 * sizeof(Particle)));
  for (int i = 0; i < 2; ++i) block[i] = particle_of(x, i);
  int* cast = reinterpret_cast<int*>(block);
  if (world.variant == 5)
    MPI_Sendrecv_replace(cast, 2 * words, MPI_INT, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  const double sum = score(&single, 1, world) + score(many.data(), 3, world) + score(block, 2, world);
  std::free(block);
  return sum;
}

/// Only the count at run time tells whether the call stops at the end of the integer.
double from_label(double x, int count) {
  Particle particle{1, 2, x, x};
  MPI_Sendrecv_replace(&particle.label, count, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  return particle.position * particle.label;
}

/// The second round packs other things at the same places of the same buffer.
double packs(const double* x, World world) {
  std::vector<char> sent(128);
  std::vector<char> received(128);
  MPI_Datatype ends = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &ends);
  MPI_Type_commit(&ends);
  std::array<double, 3> y{x[0] * x[1], x[2], x[3] * x[3]};
  Particle particle = particle_of(x, 1);
  for (int round = 0; round < 2; ++round) {
    int count = (world.rank + round) % 3;
    int end = 0;
    if (round == 0) MPI_Pack(&particle, sizeof particle, MPI_BYTE, sent.data(), 128, &end, MPI_COMM_WORLD);
    MPI_Pack(&count, 1, MPI_INT, sent.data(), 128, &end, MPI_COMM_WORLD);
    MPI_Pack(y.data(), 1, ends, sent.data(), 128, &end, MPI_COMM_WORLD);
    MPI_Pack(x, count, MPI_DOUBLE, sent.data(), 128, &end, MPI_COMM_WORLD);
    MPI_Sendrecv(sent.data(), end, MPI_PACKED, world.next(), 0, received.data(), 128, MPI_PACKED, world.previous(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    end = 0;
    std::array<double, 2> rest{y[1], 1};
    if (round == 0) MPI_Unpack(received.data(), 128, &end, &particle, sizeof particle, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Unpack(received.data(), 128, &end, &count, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Unpack(received.data(), 128, &end, y.data(), 2, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Unpack(received.data(), 128, &end, rest.data(), count, MPI_DOUBLE, MPI_COMM_WORLD);
    y[2] *= std::sin(rest[0] + (2 * rest[1]));
  }
  MPI_Type_free(&ends);
  return ::score(y.data(), 3, world) + score(&particle, 1, world);
}

double packs_after_character(double x) {
  std::array<char, 16> packed{};
  int end = 0;
  MPI_Pack("x", 1, MPI_CHAR, packed.data(), 16, &end, MPI_COMM_SELF);
  MPI_Pack(&x, 1, MPI_DOUBLE, packed.data(), 16, &end, MPI_COMM_SELF);
  double y = 0;
  MPI_Unpack(packed.data(), 16, &(end = 1), &y, 1, MPI_DOUBLE, MPI_COMM_SELF);
  return y;
}

double reduces_locally(const double* x, World world) {
  const std::array<double, 3> earlier{x[0] * x[1], x[2], 0};
  std::array<double, 3> later{x[3], x[0] * x[3], x[1]};
  const std::array<MPI_Op, 4> operations{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
  MPI_Reduce_local(earlier.data(), later.data(), 3, MPI_DOUBLE, operations[world.variant]);
  return ::score(later.data(), 3, world);
}

/// At the tie, the first operand wins, unless the second has the lower location.
double ties_locally(double x) {
  const std::pair<double, int> earlier{2 * x, 5};
  std::pair<double, int> later{x * x, 1};
  double plain = x * x;
  MPI_Reduce_local(&earlier.first, &plain, 1, MPI_DOUBLE, MPI_MAX);
  MPI_Reduce_local(&earlier, &later, 1, MPI_DOUBLE_INT, MPI_MINLOC);
  return plain + (10 * later.first);
}

double steps(const double* x, World world) {
  std::vector<double> u(100, x[2]);
  Particle passed = particle_of(x, 1);
  for (int step = 0; step < 500; ++step) {
    MPI_Sendrecv_replace(&passed, sizeof passed, MPI_BYTE, world.next(), 0, world.previous(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    for (double& value : u) value += 0.002 * std::sin(value * passed.position);
    std::array<char, 16> packed;
    int end = 0;
    double mean = u[3];
    MPI_Pack(&u[1], 1, MPI_DOUBLE, packed.data(), 16, &end, MPI_COMM_SELF);
    MPI_Unpack(packed.data(), 16, &(end = 0), &mean, 1, MPI_DOUBLE, MPI_COMM_SELF);
    MPI_Reduce_local(&u[2], &mean, 1, MPI_DOUBLE, MPI_PROD);
    passed.velocity += 0.001 * std::sin(mean);
    passed.position += 0.001 * std::cos(u[0] * passed.velocity);
  }
  return u[7] * passed.position;
}

double single_precision(double x) {
  const Particle sent{1, static_cast<float>(x * x), x, 0};
  Particle received{};
  exchange(const_cast<Particle*>(&sent), sizeof sent, &received, sizeof received, check::world());
  return received.mass * received.position;
}

double at_odd_address(double x) {
  std::array<char, 16> bytes{};
  std::memcpy(&bytes[1], &x, sizeof x);
  MPI_Sendrecv_replace(bytes.data(), 16, MPI_CHAR, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  double y = 0;
  std::memcpy(&y, &bytes[1], sizeof y);
  return y * y;
}

/// A message of `bytes` ends within the second number.
double cut_short(double x, int bytes) {
  std::array<double, 2> sent{x, x * x};
  std::array<double, 2> received{};
  MPI_Sendrecv(sent.data(), bytes, MPI_BYTE, 0, 0, received.data(), bytes, MPI_BYTE, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  return received[0] + received[1];
}

double between_groups(double x, MPI_Comm groups) {
  const double sent = x * x;
  double received = 0;
  MPI_Allgather(&sent, 1, MPI_UINT64_T, &received, 1, MPI_UINT64_T, groups);
  return received;
}

void refuses_words_between_groups(World world) {
  if (world.size != 2) return;
  MPI_Comm groups = MPI_COMM_NULL;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, world.next(), 0, &groups);
  double slope = 0;
  check::throws([&] { ebb::gradient(between_groups, "x")(3, groups, &slope, nullptr); }, "intercommunicator");
  MPI_Comm_free(&groups);
}

}  // namespace

int main() {
  const check::Session session;
  CHECK_COMPILED_ON_RANKS(records, 3);
  CHECK_COMPILED_ON_RANKS(untyped_buffers, 1);
  CHECK_COMPILED_ON_RANKS(packed_by_hand, 1);
  CHECK_COMPILED_ON_RANKS(words, 3);
  CHECK_COMPILED_ON_RANKS(records_as_words, 6);
  CHECK_COMPILED_ON_RANKS(packs, 1);
  CHECK_COMPILED_ON_RANKS(reduces_locally, 4);
  CHECK_COMPILED_ON_RANKS(collectives, 4);
  CHECK_COMPILED_ON_RANKS(empty_datatypes, 2);

  const World world = check::world();
  const check::Numbers x = check::own_point(world.rank);
  check::Numbers taped(inputs);
  check::Numbers checkpointed(inputs);
  ebb::gradient(steps, "x")(x.data(), world, taped.data(), nullptr);
  const std::size_t usual = ebb::memory_limit(300000);
  ebb::gradient(steps, "x")(x.data(), world, checkpointed.data(), nullptr);
  ebb::memory_limit(usual);
  const check::Numbers expected = check::own_slopes(steps, x, world);
  for (int i = 0; i < inputs; ++i) {
    check::near(taped[i], expected[i], "the gradient of a time loop", 1e-7);
    check::near(checkpointed[i], taped[i], "the same with checkpoints");
  }

  double slope = 0;
  const double one = 1;
  ebb::gradient(single_precision)(2, &slope);
  check::near(slope, 12, "the slope through a float and a double");
  check::near(ebb::jvp(single_precision)(2, &one).tangent, 12, "the tangent through a float and a double");
  check::throws([&] { ebb::gradient(at_odd_address)(3, &slope); }, "a multiple of four");
  check::throws([&] { return ebb::jvp(at_odd_address)(3, &one); }, "a multiple of four");
  check::throws([&] { ebb::gradient(cut_short)(3, 15, &slope, nullptr); }, "cut by the end of the message");
  check::throws([&] { return ebb::jvp(cut_short)(3, 15, &one, nullptr); }, "cut by the end of the message");
  ebb::gradient(from_label)(3, 1, &(slope = 0), nullptr);
  check::near(slope, 1, "the slope beside an integer member that is sent");
  check::throws([&] { ebb::gradient(from_label)(3, 4, &slope, nullptr); }, "a pointer to the whole struct");
  check::throws([&] { ebb::gradient(packs_after_character)(3, &slope); }, "before any characters");
  ebb::gradient(ties_locally)(2, &(slope = 0));
  check::near(slope, 2 + 40, "the slope at local ties");
  refuses_words_between_groups(world);
  return check::failures;
}
