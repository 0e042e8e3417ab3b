// Every call between two ranks.
#include <cstddef>

#include "../support/ranks.hpp"

namespace {

MPI_Comm everyone() { return MPI_COMM_WORLD; }

/// Each mode of sending, blocking, non-blocking and persistent. A ready send needs the barrier.
template <class T>
T sends(const T* x, World world) {
  std::array<T, 3> out{x[0] * x[1], 2.0, x[2]};
  std::array<T, 4> in{x[0], x[1], x[2], x[3] * x[3]};  // the last is not overwritten
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Datatype type = datatype<T>();
  const int to = world.next();
  MPI_Irecv(in.data(), 4, type, world.previous(), 5, everyone(), requests.data());
  MPI_Barrier(everyone());
  // clang-format off
  switch (world.variant) {
    case 0: MPI_Send(out.data(), 3, type, to, 5, everyone()); break;
    case 1: MPI_Bsend(out.data(), 3, type, to, 5, everyone()); break;
    case 2: MPI_Ssend(out.data(), 3, type, to, 5, everyone()); break;
    case 3: MPI_Rsend(out.data(), 3, type, to, 5, everyone()); break;
    case 4: MPI_Isend(out.data(), 3, type, to, 5, everyone(), &requests[1]); break;
    case 5: MPI_Ibsend(out.data(), 3, type, to, 5, everyone(), &requests[1]); break;
    case 6: MPI_Issend(out.data(), 3, type, to, 5, everyone(), &requests[1]); break;
    case 7: MPI_Irsend(out.data(), 3, type, to, 5, everyone(), &requests[1]); break;
    case 8: MPI_Send_init(out.data(), 3, type, to, 5, everyone(), &requests[1]); break;
    case 9: MPI_Bsend_init(out.data(), 3, type, to, 5, everyone(), &requests[1]); break;
    case 10: MPI_Ssend_init(out.data(), 3, type, to, 5, everyone(), &requests[1]); break;
    default: MPI_Rsend_init(out.data(), 3, type, to, 5, everyone(), &requests[1]);
  }
  // clang-format on
  if (world.variant >= 8) MPI_Start(&requests[1]);
  const T meanwhile = out[0] * x[3];
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  if (world.variant >= 8) MPI_Request_free(&requests[1]);
  out[0] = out[0] * in[0];
  return score(in.data(), 4, world) * meanwhile + out[0];
}

void complete(int count, MPI_Request* requests, int variant) {
  std::array<int, 6> indices{};
  std::array<MPI_Status, 6> statuses{};
  int flag = 0;
  int index = 0;
  for (int done = 0; done < count;) {
    MPI_Request* last = &requests[count - 1 - done];
    // clang-format off
    switch (variant) {
      case 0: MPI_Wait(last, MPI_STATUS_IGNORE); ++done; break;
      case 1: MPI_Test(last, &flag, statuses.data()); done += flag; break;
      case 2: MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE); ++done; break;
      case 3: MPI_Testany(count, requests, &index, &flag, statuses.data()); done += flag; break;
      case 4: MPI_Waitsome(count, requests, &index, indices.data(), statuses.data()); done += index; break;
      case 5: MPI_Testsome(count, requests, &index, indices.data(), MPI_STATUSES_IGNORE); done += index; break;
      case 6: MPI_Testall(count, requests, &flag, statuses.data()); done += flag * count; break;
      default: MPI_Request_get_status(*last, &flag, MPI_STATUS_IGNORE);
               if (flag != 0) MPI_Wait(last, MPI_STATUS_IGNORE), ++done;
    }
    // clang-format on
  }
}

/// Messages that share a tag, wildcards and a collective, completed in another order than they were started in.
template <class T>
T completions(const T* x, World world) {
  const std::array<T, 2> out{x[0] * x[1], x[2] / x[3]};
  std::array<T, 3> in{};
  std::array<MPI_Request, 5> requests{};
  MPI_Irecv(&in[0], 1, datatype<T>(), MPI_ANY_SOURCE, MPI_ANY_TAG, everyone(), &requests[0]);
  MPI_Irecv(&in[1], 1, datatype<T>(), world.previous(), 9, everyone(), &requests[1]);
  MPI_Isend(&out[0], 1, datatype<T>(), world.next(), 9, everyone(), &requests[2]);
  MPI_Isend(&out[1], 1, datatype<T>(), world.next(), 9, everyone(), &requests[3]);
  MPI_Iallreduce(&x[1], &in[2], 1, datatype<T>(), MPI_PROD, everyone(), &requests[4]);
  complete(5, requests.data(), world.variant);
  return score(in.data(), 3, world);
}

template <class T>
T exchanges(const T* x, World world) {
  std::vector<T> u(x, x + inputs);
  std::vector<T> halo(2, x[0]);
  const int up = world.rank < world.last() ? world.rank + 1 : MPI_PROC_NULL;
  const int down = world.rank > 0 ? world.rank - 1 : MPI_PROC_NULL;
  int label = world.rank;
  for (int step = 0; step < 2; ++step) {
    MPI_Sendrecv(&u[2], 2, datatype<T>(), up, 0, halo.data(), 2, datatype<T>(), down, 0, everyone(), MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(u.data(), 3, datatype<T>(), world.variant == 0 ? world.previous() : down, 1,
                         world.variant == 0 ? world.next() : up, 1, everyone(), MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(&label, 1, MPI_INT, world.next(), 1, world.previous(), 1, everyone(), MPI_STATUS_IGNORE);
    for (int i = 0; i < inputs; ++i) u[i] = u[i] * halo[i % 2] + 0.1 * label;
  }
  return score(u.data(), inputs, world);
}

template <class T>
T persistent_halo(const T* x, World world) {
  std::vector<T> u(x, x + inputs);
  std::array<MPI_Request, 2> requests{};
  MPI_Recv_init(&u[0], 1, datatype<T>(), world.previous(), 3, everyone(), &requests[0]);
  MPI_Send_init(&u[3], 1, datatype<T>(), world.next(), 3, everyone(), &requests[1]);
  for (int step = 0; step < 3; ++step) {
    MPI_Startall(2, requests.data());
    u[2] = u[2] * cos(u[3]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    u[3] = u[0] * u[1] + u[2];
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
  return score(u.data(), inputs, world);
}

/// The receiver learns each length from a probe. Matched messages are received last first.
template <class T>
T probes(const T* x, World world) {
  const std::vector<T> out{x[0] * x[1], x[1], x[2] * x[3], exp(x[3])};
  std::array<MPI_Request, 3> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Isend(out.data(), 1 + world.rank, datatype<T>(), world.next(), 4, everyone(), &requests[0]);
  MPI_Isend(&out[2], 2, datatype<T>(), world.next(), 4, everyone(), &requests[1]);
  std::array<std::vector<T>, 2> in;
  std::array<MPI_Message, 2> messages{};
  for (int k = 0; k < 2; ++k) {
    MPI_Status status;
    int flag = world.variant % 2 == 0 ? 1 : 0;
    if (world.variant == 0) MPI_Probe(MPI_ANY_SOURCE, 4, everyone(), &status);
    if (world.variant == 2) MPI_Mprobe(MPI_ANY_SOURCE, 4, everyone(), &messages[k], &status);
    while (flag == 0)
      world.variant == 1 ? MPI_Iprobe(MPI_ANY_SOURCE, 4, everyone(), &flag, &status)
                         : MPI_Improbe(MPI_ANY_SOURCE, 4, everyone(), &flag, &messages[k], &status);
    int count = 0;
    MPI_Get_count(&status, datatype<T>(), &count);
    in[k].resize(count);
    if (world.variant < 2) MPI_Recv(in[k].data(), count, datatype<T>(), status.MPI_SOURCE, 4, everyone(), &status);
  }
  if (world.variant >= 2) {
    MPI_Mrecv(in[1].data(), 2, datatype<T>(), &messages[1], MPI_STATUS_IGNORE);
    MPI_Imrecv(in[0].data(), static_cast<int>(in[0].size()), datatype<T>(), &messages[0], &requests[2]);
  }
  MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
  return score(in[0].data(), static_cast<int>(in[0].size()), world) * score(in[1].data(), 2, world);
}

/// A send whose request is freed, a receive that is cancelled, and a message long enough to need its receiver.
template <class T>
T loose_ends(const T* x, World world) {
  constexpr int length = 3000;
  std::vector<T> out(length);
  std::vector<T> in(length);
  for (int i = 0; i < length; ++i) out[i] = x[i % inputs] * (1.0 / length);
  T never = x[0];
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(out.data(), length, datatype<T>(), world.next(), 1, everyone(), &request);
  MPI_Request_free(&request);
  MPI_Irecv(&never, 1, datatype<T>(), MPI_ANY_SOURCE, 77, everyone(), &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Recv(in.data(), length, datatype<T>(), world.previous(), 1, everyone(), MPI_STATUS_IGNORE);
  MPI_Barrier(everyone());
  T sum = 0;
  for (const T& entry : in) sum += entry;
  return score(&sum, 1, world) * never;
}

/// Each describes entries 1, 2, 5 and 6 of an array, not all in that order.
MPI_Datatype make_block(MPI_Datatype element, MPI_Aint size, int variant, int& first) {
  const int lengths[] = {2, 2};
  const int places[] = {5, 1};
  const MPI_Aint offsets[] = {5 * size, size};
  const int sizes[] = {2, 4, 2};
  const int starts[] = {0, 1, 0};
  MPI_Datatype made = MPI_DATATYPE_NULL;
  MPI_Datatype part = MPI_DATATYPE_NULL;
  first = variant < 3 ? 1 : 0;
  // clang-format off
  switch (variant) {
    case 0: MPI_Type_vector(2, 2, 4, element, &made); break;
    case 1: MPI_Type_create_hvector(2, 2, 4 * size, element, &made); break;
    case 2: MPI_Type_create_resized(element, 0, 4 * size, &made);
            MPI_Type_contiguous(2, made, &part); MPI_Type_free(&made);
            MPI_Type_create_hvector(2, 1, size, part, &made); MPI_Type_free(&part); break;
    case 3: MPI_Type_indexed(2, lengths, places, element, &made); break;
    case 4: MPI_Type_create_hindexed(2, lengths, offsets, element, &made); break;
    case 5: MPI_Type_create_indexed_block(2, 2, places, element, &made); break;
    case 6: MPI_Type_create_hindexed_block(2, 2, offsets, element, &part);
            MPI_Type_dup(part, &made); MPI_Type_free(&part); break;
    case 7: MPI_Type_create_subarray(2, sizes, lengths, starts, MPI_ORDER_C, element, &made); break;
    default: MPI_Type_create_subarray(2, sizes + 1, lengths, starts + 1, MPI_ORDER_FORTRAN, element, &made);
  }
  // clang-format on
  MPI_Type_commit(&made);
  return made;
}

template <class T>
T derived_types(const T* x, World world) {
  std::vector<T> grid(8);
  for (int i = 0; i < 8; ++i) grid[i] = x[i % inputs] * x[i / inputs];
  int first = 0;
  MPI_Datatype block = make_block(datatype<T>(), sizeof(T), world.variant, first);
  std::vector<T> line(4);
  MPI_Sendrecv(&grid[first], 1, block, world.next(), 0, line.data(), 4, datatype<T>(), world.previous(), 0, everyone(),
               MPI_STATUS_IGNORE);
  for (T& entry : line) entry *= entry;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&grid[first], 1, block, world.previous(), 1, everyone(), &request);
  MPI_Type_free(&block);
  MPI_Send(line.data(), 3, datatype<T>(), world.next(), 1, everyone());  // a part of one element
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return score(grid.data(), 8, world);
}

template <class T>
struct Particle {
  int label;
  T position[2];
  char kind;
  T unsent;
};

/// The second form hides the type of the buffer.
template <class T>
T structs(const T* x, World world) {
  using P = Particle<T>;
  const int lengths[] = {1, 2, 1};
  const P model{};
  const auto offset = [&](const auto& member) {
    return reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&model);
  };
  const MPI_Aint offsets[] = {offset(model.label), offset(model.position), offset(model.kind)};
  const MPI_Datatype types[] = {MPI_INT, datatype<T>(), MPI_CHAR};
  MPI_Datatype loose = MPI_DATATYPE_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(3, lengths, offsets, types, &loose);
  MPI_Type_create_resized(loose, 0, sizeof(P), &type);
  MPI_Type_commit(&type);
  const std::vector<P> out{{world.rank, {x[0] * x[1], x[2]}, 2, x[0]}, {7, {1.5, x[3] * x[0]}, 3, x[1]}};
  std::vector<P> typed(2, P{0, {}, 0, x[3]});
  std::vector<P> untyped(2);
  void* hidden = untyped.data();
  MPI_Sendrecv(out.data(), 2, type, world.next(), 0, typed.data(), 2, type, world.previous(), 0, everyone(),
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(typed.data(), 2, type, world.next(), 0, hidden, 2, type, world.previous(), 0, everyone(),
               MPI_STATUS_IGNORE);
  MPI_Type_free(&type);
  MPI_Type_free(&loose);
  T sum = 0;
  for (const P& p : typed) sum += score(p.position, 2, world) * (p.label + p.kind) * p.unsent;
  for (const P& p : untyped) sum += score(p.position, 2, world) * (p.label + p.kind);
  return sum;
}

/// Each is freed before the sweep.
template <class T>
T communicators(const T* x, World world) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(everyone(), &group);
  const int periodic = 1;
  // clang-format off
  switch (world.variant) {
    case 0: MPI_Comm_dup(everyone(), &comm); break;
    case 1: MPI_Comm_split(everyone(), world.rank % 2, -world.rank, &comm); break;
    case 2: MPI_Comm_create(everyone(), group, &comm); break;
    case 3: MPI_Comm_split_type(everyone(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm); break;
    default: MPI_Cart_create(everyone(), 1, &world.size, &periodic, 0, &comm);
  }
  // clang-format on
  World inside = world;
  MPI_Comm_rank(comm, &inside.rank);
  MPI_Comm_size(comm, &inside.size);
  std::array<T, 3> y{x[0] * x[1], x[2] * x[3], x[1]};
  MPI_Sendrecv_replace(&y[0], 1, datatype<T>(), inside.next(), 0, inside.previous(), 0, comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(&y[1], 1, datatype<T>(), world.next(), 0, world.previous(), 0, everyone(), MPI_STATUS_IGNORE);
  MPI_Scan(MPI_IN_PLACE, y.data(), 3, datatype<T>(), MPI_SUM, comm);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  return score(y.data(), 3, world);
}

}  // namespace

int main() {
  const check::Session session;
  static std::array<char, 4096> room;
  MPI_Buffer_attach(room.data(), room.size());
  CHECK_ON_RANKS(sends, 12);
  CHECK_ON_RANKS(completions, 8);
  CHECK_ON_RANKS(exchanges, 2);
  CHECK_ON_RANKS(persistent_halo, 1);
  CHECK_ON_RANKS(probes, 4);
  CHECK_ON_RANKS(loose_ends, 1);
  CHECK_ON_RANKS(derived_types, 9);
  CHECK_ON_RANKS(structs, 1);
  CHECK_ON_RANKS(communicators, 5);
  return check::failures;
}
