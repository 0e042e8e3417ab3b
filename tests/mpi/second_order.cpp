// Second derivatives and sparse matrices of functions that communicate.
#include "../support/ranks.hpp"

namespace {

constexpr int exchanges = 8;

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
  } else if (world.variant == 4) {
    MPI_Allreduce(sent, received, 2, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
  } else if (world.variant == 5) {
    MPI_Iscan(sent, received, 2, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  } else if (world.variant == 6) {
    MPI_Recv_init(received, 2, MPI_DOUBLE, world.previous(), 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(sent, 2, MPI_DOUBLE, world.next(), 1, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 2; ++round) {
      MPI_Startall(2, requests);
      MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      sent[1] *= received[0];
    }
    for (MPI_Request& request : requests) MPI_Request_free(&request);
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

void add_products(void* earlier, void* later, int*, MPI_Datatype*) {
  *static_cast<double*>(later) *= 1 + *static_cast<double*>(earlier);
}

void refuses_own_operation() {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add_products, 0, &op);
  const auto f = [op](const double* x) {
    double all = 0;
    MPI_Allreduce(x, &all, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    return all;
  };
  const double x = 2;
  double entry = 0;
  check::throws([&] { ebb::hessian(f, 1)(&x, &entry); }, "no second derivative");
  MPI_Op_free(&op);
}

using check::Numbers;

constexpr int cells = inputs * most_ranks;

/// Each rank works on its own part of the point. The last rank has a branch, and the first a dense row.
void residuals(const double* x, double* y, World world) {
  const double* own = x + (static_cast<std::ptrdiff_t>(inputs) * world.rank);
  double buffers[2][2];
  steps(own, buffers[0], buffers[1], world);
  y[0] = buffers[0][0];
  y[1] = world.rank == world.last() && x[0] > 0.85 ? buffers[0][1] * x[1] : own[1];
  for (int i = 0; i < cells && world.rank == 0; ++i) y[2] += x[i];
}

Numbers dense(const ebb::Csr& matrix) {
  Numbers all(static_cast<std::size_t>(matrix.rows) * matrix.columns);
  for (int i = 0; i < matrix.rows; ++i)
    for (int k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k)
      all[(i * matrix.columns) + matrix.column[k]] = matrix.value[k];
  return all;
}

Numbers whole_point(double first) {
  Numbers x;
  for (int rank = 0; rank < most_ranks; ++rank)
    for (const double any : check::own_point(rank)) x.push_back(any);
  x[0] = first;
  return x;
}

/// Compares each rank's Jacobian with differences of its own outputs.
template <class F>
void expect_jacobian(const F& f, ebb::SparseMatrix& sparse, const Numbers& x) {
  const ebb::Csr& matrix = sparse(x.data());
  const Numbers found = dense(matrix);
  for (int j = 0; j < cells; ++j) {
    constexpr double step = 1e-6;
    std::array<Numbers, 2> sides{Numbers(matrix.rows), Numbers(matrix.rows)};
    for (const int side : {0, 1}) {
      Numbers moved = x;
      moved[j] += side == 0 ? step : -step;
      f(moved.data(), sides[side].data());
    }
    for (int i = 0; i < matrix.rows; ++i)
      check::near(found[(i * cells) + j], (sides[0][i] - sides[1][i]) / (2 * step), "a sparse Jacobian's entry", 1e-6);
  }
}

void has_sparse_matrices(World world) {
  const auto f = [world](const double* x, double* y) { residuals(x, y, world); };
  const auto g = [world](const double* x) {
    double y[3] = {};
    residuals(x, y, world);
    return y[0] * y[1];
  };
  auto jacobian = ebb::sparse_jacobian(f, cells, world.rank == 0 ? 3 : 2);
  auto hessian = ebb::sparse_hessian(g, cells);
  for (const double first : {0.7, 0.9, 0.8}) {
    const Numbers x = whole_point(first);
    expect_jacobian(f, jacobian, x);
    Numbers expected(static_cast<std::size_t>(cells) * cells);
    ebb::hessian(g, cells)(x.data(), expected.data());
    Numbers found = dense(hessian(x.data()));
    for (Numbers* all : {&expected, &found})
      MPI_Allreduce(MPI_IN_PLACE, all->data(), cells * cells, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int k = 0; k < cells * cells; ++k) check::near(found[k], expected[k], "a sparse Hessian's entry", 1e-10);
  }
}

/// Rank 2 makes no call, and the others pass floats in records of bytes along a line.
void stays_sparse(World world) {
  const auto f = [world](const double* x, double* y) {
    struct Record {
      int tag;
      float number;
    };
    Record record{0, static_cast<float>(2 * x[world.rank])};
    if (world.rank < 2 && world.size > 1)
      MPI_Sendrecv_replace(&record, sizeof record, MPI_BYTE, 1 - world.rank, 0, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
    y[0] = record.number * x[cells - 1];
  };
  auto sparse = ebb::sparse_jacobian(f, cells, 1);
  const Numbers x = whole_point(1);
  const ebb::Csr& matrix = sparse(x.data());
  const int source = world.rank < 2 && world.size > 1 ? 1 - world.rank : world.rank;
  check::that(matrix.column == std::vector<int>{source, cells - 1} && sparse.colours() == 2, "the pattern is exact");
  check::near(matrix.value[0], 2 * x[cells - 1], "the entry that a record carries", 1e-6);
}

/// These reductions give each rank another part of the result.
void joins_sets(World world) {
  const auto f = [world](const double* x, double* y) {
    const double* own = x + (static_cast<std::ptrdiff_t>(inputs) * world.rank);
    MPI_Reduce_scatter_block(own, y, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce(own, y + 1, 1, MPI_DOUBLE, MPI_MIN, world.last(), MPI_COMM_WORLD);
    MPI_Exscan(own + 1, y + 2, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
    if (world.rank == 0) y[2] = 0;
  };
  auto sparse = ebb::sparse_jacobian(f, cells, 3);
  expect_jacobian(f, sparse, whole_point(0.7));
  const int entries = world.size + (world.rank == world.last() ? world.size : 0) + world.rank;
  check::that(sparse(whole_point(0.7).data()).row_start.back() == entries, "a reduction adds no needless entry");
}

/// Rank 0 makes the calls of one sweep in plain code.
void needs_every_rank(World world) {
  const auto f = [world](const double* x, double* y) {
    MPI_Barrier(MPI_COMM_WORLD);
    *y = x[world.rank];
  };
  const Numbers x = whole_point(1);
  check::throws([&] { ebb::sparse_jacobian(f, cells - world.rank, 1)(x.data()); }, "different numbers of inputs");
  double y = 0;
  if (world.rank == 0) f(x.data(), &y);
  if (world.rank != 0) check::throws([&] { ebb::sparse_jacobian(f, cells, 1)(x.data()); }, "does not compute this");
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace

int main() {
  const check::Session session;
  CHECK_COMPILED_ON_RANKS(slope_along<in_locals>, exchanges);
  CHECK_COMPILED_ON_RANKS(slope_along<in_globals>, exchanges);
  CHECK_COMPILED_ON_RANKS(slope_along<with_constants>, exchanges);
  has_hessian();
  refuses_own_operation();
  for (int variant = 0; variant < exchanges; ++variant) has_sparse_matrices(check::world(variant));
  stays_sparse(check::world());
  joins_sets(check::world());
  if (check::world().size > 1) needs_every_rank(check::world());
  return check::failures;
}
