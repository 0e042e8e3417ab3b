// Every collective call: blocking and not, in place and not, with every operation.
#include "../support/ranks.hpp"

namespace {

constexpr int room = 4 * most_ranks;

/// The low bits of a variant.
bool blocks(World world) { return world.variant % 2 == 0; }
bool is_in_place(World world) { return world.variant / 2 % 2 == 1; }
bool is_varying(World world) { return world.variant / 4 % 2 == 1; }

#define COLLECTIVE(Blocking, Started, ...)                     \
  (blocks(world) ? MPI_##Blocking(__VA_ARGS__, MPI_COMM_WORLD) \
                 : MPI_##Started(__VA_ARGS__, MPI_COMM_WORLD, &call.request))

/// The buffers of one call. Rank r has r % 3 entries in a `v` form, and the blocks lie backwards, with gaps.
template <class T>
struct Call {
  Call(const T* x, World world) : root(world.last()), mine(world.rank % 3) {
    for (int i = 0; i < room; ++i) {
      out[i] = x[i % inputs] * (1 + (0.01 * i));
      in[i] = x[(i + 1) % inputs] * (1 - (0.01 * i));
    }
    for (int rank = 0; rank < world.size; ++rank) {
      counts[rank] = rank % 3;
      places[rank] = 3 * (world.last() - rank);
    }
  }

  [[nodiscard]] const void* sent(bool in_place) const { return in_place ? MPI_IN_PLACE : out.data(); }

  T finish(World world) {
    const T meanwhile = out[0] * out[1];
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return score(in.data(), room, world) + meanwhile;
  }

  std::vector<T> out = std::vector<T>(room);
  std::vector<T> in = std::vector<T>(room);
  std::vector<int> counts = std::vector<int>(most_ranks);
  std::vector<int> places = std::vector<int>(most_ranks);
  MPI_Request request = MPI_REQUEST_NULL;
  int root;
  int mine;
};

template <class T>
T moves(const T* x, World world) {
  Call<T> call(x, world);
  MPI_Datatype type = datatype<T>();
  const bool in_place_at_root = is_in_place(world) && world.rank == call.root;
  const void* sent = call.sent(is_in_place(world));
  T* in = call.in.data();
  const int* counts = call.counts.data();
  const int* places = call.places.data();
  std::vector<int> pairs(most_ranks);  // both ends of a pair must agree
  for (int rank = 0; rank < world.size; ++rank) pairs[rank] = (rank + world.rank) % 3;
  void* scattered = in_place_at_root ? MPI_IN_PLACE : in;
  switch ((2 * (world.variant / 8)) + (is_varying(world) ? 1 : 0)) {  // clang-format off
    case 0: COLLECTIVE(Gather, Igather, call.sent(in_place_at_root), 2, type, in, 2, type, call.root); break;
    case 1: COLLECTIVE(Gatherv, Igatherv, call.sent(in_place_at_root), call.mine, type, in, counts, places, type, call.root); break;
    case 2: COLLECTIVE(Scatter, Iscatter, call.out.data(), 2, type, scattered, 2, type, call.root); break;
    case 3: COLLECTIVE(Scatterv, Iscatterv, call.out.data(), counts, places, type, scattered, call.mine, type, call.root); break;
    case 4: COLLECTIVE(Allgather, Iallgather, sent, 2, type, in, 2, type); break;
    case 5: COLLECTIVE(Allgatherv, Iallgatherv, sent, call.mine, type, in, counts, places, type); break;
    case 6: COLLECTIVE(Alltoall, Ialltoall, sent, 2, type, in, 2, type); break;
    case 7: COLLECTIVE(Alltoallv, Ialltoallv, sent, pairs.data(), places, type, in, pairs.data(), places, type); break;
    default: COLLECTIVE(Bcast, Ibcast, in, 3, type, call.root);
  }  // clang-format on
  return call.finish(world);
}

/// Associative, and not commutative: the composition of maps u -> a u + b, as pairs.
template <class T>
void compose(void* earlier, void* later, int* count, MPI_Datatype*) {
  const T* f = static_cast<const T*>(earlier);
  T* g = static_cast<T*>(later);
  for (int i = 0; i < 2 * *count; i += 2) {
    g[i + 1] += g[i] * f[i + 1];
    g[i] *= f[i];
  }
}

constexpr int reduction_calls = 6 * 4;

template <class T>
void reduce(const void* sent, T* in, MPI_Datatype type, MPI_Op op, World world, int root, const int* counts,
            MPI_Request& request) {
  struct {
    MPI_Request& request;
  } call{request};
  const void* either = is_in_place(world) ? MPI_IN_PLACE : sent;
  switch (world.variant % reduction_calls / 4) {  // clang-format off
    case 0: COLLECTIVE(Reduce, Ireduce, world.rank == root ? either : sent, in, 2, type, op, root); break;
    case 1: COLLECTIVE(Allreduce, Iallreduce, either, in, 2, type, op); break;
    case 2: COLLECTIVE(Reduce_scatter, Ireduce_scatter, either, in, counts, type, op); break;
    case 3: COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, either, in, 2, type, op); break;
    case 4: COLLECTIVE(Scan, Iscan, either, in, 2, type, op); break;
    default: COLLECTIVE(Exscan, Iexscan, either, in, 2, type, op);
  }  // clang-format on
}

/// How many elements of the receive buffer MPI defines.
int defined(World world) {
  const int form = world.variant % reduction_calls / 4;
  if (form == 2) return 1 + (world.rank % 2);
  return (form == 0 && world.rank != world.last()) || (form == 5 && world.rank == 0) ? 0 : 2;
}

const std::array<int, most_ranks> shares{1, 2, 1, 2};

template <class T>
T reductions(const T* x, World world) {
  Call<T> call(x, world);
  const int operation = world.variant / reduction_calls;
  const std::array<MPI_Op, 5> predefined{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_PROD};
  // A factor that is zero at the point of the test. The second number has two such.
  const check::Numbers point = check::own_point(world.rank);
  if (operation == 4 && world.rank < 2) call.out[1] = call.in[1] = x[1] - point[1];
  if (operation == 4 && world.rank == world.size / 2) call.out[0] = call.in[0] = x[0] - point[0];
  MPI_Op op = predefined[operation % 5];
  MPI_Datatype type = datatype<T>();
  if (operation == 5) {
    MPI_Op_create(&compose<T>, 0, &op);
    MPI_Type_contiguous(2, datatype<T>(), &type);
    MPI_Type_commit(&type);
  }
  reduce(call.out.data(), call.in.data(), type, op, world, call.root, shares.data(), call.request);
  MPI_Wait(&call.request, MPI_STATUS_IGNORE);
  if (operation == 5) {
    MPI_Op_free(&op);
    MPI_Type_free(&type);
  }
  return score(call.in.data(), defined(world) * (operation == 5 ? 2 : 1), world);
}

/// All give the same location, so that a replay may have another winner.
template <class T>
T locations(const T* x, World world) {
  using Located = std::pair<T, int>;
  std::vector<Located> out(2 * most_ranks);
  for (int i = 0; i < 2 * most_ranks; ++i) out[i] = {x[i % inputs] * (1 + (0.01 * i)), i};
  std::vector<Located> in = out;
  MPI_Request request = MPI_REQUEST_NULL;
  reduce(out.data(), in.data(), datatype<Located>(), world.variant < reduction_calls ? MPI_MINLOC : MPI_MAXLOC, world,
         world.last(), shares.data(), request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  const std::array<T, 2> values{in[0].first, in[1].first};
  return score(values.data(), defined(world), world);
}

/// Ranks wait for overlapping collectives in different orders.
template <class T>
T overlapping(const T* x, World world) {
  std::array<T, 4> y{x[0] * x[1], x[1] * x[2], x[2] * x[3], x[3] * x[0]};
  std::array<MPI_Request, 3> requests{};
  MPI_Iallreduce(MPI_IN_PLACE, &y[0], 1, datatype<T>(), MPI_SUM, MPI_COMM_WORLD, &requests[0]);
  MPI_Ibcast(&y[1], 1, datatype<T>(), 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Allreduce(MPI_IN_PLACE, &y[3], 1, datatype<T>(), MPI_MAX, MPI_COMM_WORLD);
  MPI_Iscan(MPI_IN_PLACE, &y[2], 1, datatype<T>(), MPI_PROD, MPI_COMM_WORLD, &requests[2]);
  for (int k = 0; k < 3; ++k) MPI_Wait(&requests[(world.rank + (k * (1 + world.variant))) % 3], MPI_STATUS_IGNORE);
  return score(y.data(), 4, world);
}

template <class T>
T complex_sum(const T* x, World world) {
  std::complex<T> z(x[0] * x[1], x[2] * x[3]);
  MPI_Allreduce(MPI_IN_PLACE, &z, 1, datatype<std::complex<T>>(), MPI_SUM, MPI_COMM_WORLD);
  return sin(z.real() + world.rank) * z.imag();
}

}  // namespace

int main() {
  const check::Session session;
  CHECK_ON_RANKS(moves, 34);
  CHECK_ON_RANKS(reductions, 6 * reduction_calls);
  CHECK_ON_RANKS(locations, 2 * reduction_calls);
  CHECK_ON_RANKS(overlapping, 2);
  CHECK_ON_RANKS(complex_sum, 1);
  return check::failures;
}
