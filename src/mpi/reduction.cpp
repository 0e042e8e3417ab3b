#include "mpi/reduction.hpp"

#include <algorithm>
#include <ebb/detail/tape/messages.hpp>
#include <tuple>

namespace ebb::detail::mpi {
namespace {

struct PacketKind {
  Operation operation;
  const Arithmetic* arithmetic;
  std::size_t lanes;
};

int kind_key() {
  static const int key = [] {
    int made = 0;
    PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &made, nullptr);
    return made;
  }();
  return key;
}

/// Returns whether packet `a` wins a minimum or maximum. Ties go to the lowest location, and then to the lowest rank.
bool beats(const double* a, const double* b, Operation operation) {
  const double sign = operation == Operation::minimum ? 1 : -1;
  return std::tuple(sign * a[head_size], a[location], a[origin]) <
         std::tuple(sign * b[head_size], b[location], b[origin]);
}

/// Computes later = earlier op later.
void combine(const PacketKind& kind, const double* earlier, double* later, Numbers& scratch) {
  const std::size_t parts = kind.arithmetic->parts;
  const std::size_t end = head_size + parts + kind.lanes;
  const double is_active = std::max(earlier[activity], later[activity]);
  const double* a = earlier + head_size;
  double* b = later + head_size;
  if (kind.operation == Operation::sum) {
    for (std::size_t i = head_size; i < end; ++i) later[i] += earlier[i];
  } else if (kind.operation == Operation::minimum || kind.operation == Operation::maximum) {
    if (beats(earlier, later, kind.operation)) std::copy_n(earlier, end, later);
  } else {
    // A product is (a, da) (b, db) = (a b, b da + a db).
    // The affine map u -> b u + db after u -> a u + da is (a b, b da + db).
    for (std::size_t lane = parts; lane < parts + kind.lanes; lane += parts) {
      if (kind.operation == Operation::product) kind.arithmetic->scale(a, b + lane, b + lane);
      kind.arithmetic->scale(b, a + lane, scratch.data());
      for (std::size_t part = 0; part < parts; ++part) b[lane + part] += scratch[part];
    }
    const double plain = a[0] * b[0];
    kind.arithmetic->scale(a, b, b);
    if (kind.operation == Operation::product) b[0] = plain;
  }
  later[activity] = is_active;
}

void combine_all(void* earlier, void* later, int* count, MPI_Datatype* type) {
  const PacketKind* kind = nullptr;
  int is_known = 0;
  PMPI_Type_get_attr(*type, kind_key(), static_cast<void*>(&kind), &is_known);
  Numbers scratch(kind->arithmetic->parts);
  const std::size_t size = head_size + kind->arithmetic->parts + kind->lanes;
  for (std::size_t offset = 0; offset < *count * size; offset += size)
    combine(*kind, static_cast<const double*>(earlier) + offset, static_cast<double*>(later) + offset, scratch);
}

/// Takes `lanes` numbers from each packet, after the first `skipped`. These are its derivatives, or else its value.
Numbers unpacked(const Numbers& packets, std::size_t skipped, std::size_t lanes) {
  Numbers all;
  for (auto next = packets.begin(); next != packets.end(); next += skipped + lanes)
    all.insert(all.end(), next + skipped, next + skipped + lanes);
  return all;
}

}  // namespace

std::optional<Operation> operation_of(MPI_Op op, const Shape& shape) {
  const bool has_only_numbers =
      std::all_of(shape.pieces.begin(), shape.pieces.end(), [](const Piece& p) { return p.numbers() > 0; });
  const bool is_single = has_only_numbers && shape.numbers == 1;
  if (op == MPI_SUM && has_only_numbers) return Operation::sum;
  if (op == MPI_PROD && is_single) return Operation::product;
  if ((op == MPI_MIN && is_single) || (op == MPI_MINLOC && shape.location())) return Operation::minimum;
  if ((op == MPI_MAX && is_single) || (op == MPI_MAXLOC && shape.location())) return Operation::maximum;
  return std::nullopt;
}

void refuse_operation(const char* call) {
  refuse(call, "this operation has no derivative on this datatype; define one with MPI_Op_create");
}

const Arithmetic& plain_arithmetic() {
  static constexpr Arithmetic plain{1, &scale_values<double>};
  return plain;
}

Reduction::Reduction(std::shared_ptr<Communicator> comm, const Share& share, const Call& call, Operation operation,
                     const Arithmetic& arithmetic)
    : Collective(std::move(comm), share.in_numbers(), call),
      operation_(operation),
      arithmetic_(arithmetic),
      count_(route_.sent.total()),
      own_(count_ * packet_size()) {
  const std::optional<MPI_Aint> offset = share.sent.shape->location();
  std::size_t index = 0;
  share.sent.for_each_number(SIZE_MAX, [&](MPI_Aint place, Content, bool) {
    double* head = packet(index++);
    head[origin] = comm_->rank;
    if (offset) head[location] = peek<int>(share.sent.base + place + *offset - share.sent.shape->pieces[0].offset);
  });
}

Element Reduction::element(Operation operation, std::size_t lanes) const {
  static auto& known = *new std::map<std::tuple<Operation, const Arithmetic*, std::size_t>, Element>;
  const auto guard = lock();
  const auto [entry, is_new] = known.try_emplace({operation, &arithmetic_, lanes});
  Element& made = entry->second;
  if (!is_new) return made;
  made.bytes = (packet_size() + lanes) * sizeof(double);
  PMPI_Type_contiguous(as_count(packet_size() + lanes), MPI_DOUBLE, &made.type);
  commit_own(made.type);
  PMPI_Type_set_attr(made.type, kind_key(), new PacketKind{operation, &arithmetic_, lanes});
  PMPI_Op_create(&combine_all, operation != Operation::affine, &made.op);
  return made;
}

void Reduction::reduce_values(Flight& flight) const { flight.launch(route_, element(operation_, 0), own_, *comm_); }

void Reduction::linearise() {
  if (operation_ == Operation::sum) return;
  const Pattern pattern = scans() || operation_ == Operation::product ? Pattern::exscan : Pattern::allreduce;
  before_.launch(Route::uniform(pattern, count_), element(operation_, 0), own_, *comm_);
  if (operation_ == Operation::product && !scans())
    after_.launch(Route::uniform(pattern, count_, true), element(operation_, 0), own_, *comm_);
}

Numbers Reduction::locations_in(const Numbers& packets) const {
  Numbers all;
  if (operation_ == Operation::minimum || operation_ == Operation::maximum)
    for (std::size_t next = location; next < packets.size(); next += packet_size()) all.push_back(packets[next]);
  return all;
}

void Reduction::complete() {
  Collective::complete();
  find_partials();
}

void Reduction::find_partials() {
  if (!before_.is_launched()) return;
  const std::size_t parts = arithmetic_.parts;
  const Numbers before = before_.take();
  const Numbers after = after_.is_launched() ? after_.take() : Numbers();
  partials_.assign(count_ * parts, 0);
  carries_.assign(scans() ? count_ * parts : 0, 0);
  const bool is_first = comm_->rank == 0;
  for (std::size_t i = 0; i < count_; ++i) {
    const double* others = &before[i * packet_size()];
    double* partial = &partials_[i * parts];
    if (operation_ == Operation::product) {
      *partial = 1;
      if (!is_first) std::copy_n(others + head_size, parts, partial);
      if (scans()) std::copy_n(packet(i) + head_size, parts, &carries_[i * parts]);
      if (!scans() && comm_->rank + 1 < comm_->size)
        arithmetic_.scale(partial, &after[(i * packet_size()) + head_size], partial);
    } else if (scans()) {
      *partial = is_first || beats(packet(i), others, operation_) ? 1 : 0;
      carries_[i * parts] = 1 - *partial;
    } else {
      *partial = others[origin] == comm_->rank ? 1 : 0;
    }
  }
}

void Reduction::scale(const double* factor, const double* given, double* scaled, std::size_t lanes) const {
  for (std::size_t lane = 0; lane < lanes; lane += arithmetic_.parts)
    arithmetic_.scale(factor, given + lane, scaled + lane);
}

void Reduction::launch(Direction direction, Numbers given, std::size_t lanes) {
  const std::size_t parts = arithmetic_.parts;
  if (direction == Direction::primal) {
    for (std::size_t i = 0; i < count_; ++i) std::copy_n(&given[i * parts], parts, packet(i) + head_size);
    reduce_values(flight_);
    return linearise();
  }
  const bool is_reverse = direction == Direction::reverse;
  if (operation_ == Operation::sum || (is_reverse && !scans()))
    return Collective::launch(direction, std::move(given), lanes);

  // With z[r] as the adjoint that reaches rank r's inclusive result, the ranks below get carry[r] z[r].
  Numbers packets(count_ * (packet_size() + lanes));
  for (std::size_t i = 0; i < count_; ++i) {
    double* made = &packets[i * (packet_size() + lanes)];
    std::copy_n(packet(i), packet_size(), made);
    std::copy_n(&given[i * lanes], lanes, made + packet_size());
    if (is_reverse) std::copy_n(&carries_[i * parts], parts, made + head_size);
    if (is_reverse && route_.pattern == Pattern::scan)
      scale(made + head_size, made + packet_size(), made + packet_size(), lanes);
  }
  if (is_reverse && route_.pattern == Pattern::scan) seeds_ = std::move(given);
  flight_.launch(is_reverse ? Route::uniform(Pattern::exscan, count_, true) : route_,
                 element(is_reverse ? Operation::affine : operation_, lanes), std::move(packets), *comm_);
}

Numbers Reduction::finish(Direction direction, std::size_t lanes) {
  Numbers arrived = Collective::finish(direction, lanes);
  if (direction == Direction::primal) {
    find_partials();
    has_diverged_ = locations_in(arrived) != locations_;
    return unpacked(arrived, head_size, lanes);
  }
  if (operation_ == Operation::sum) return arrived;
  if (direction == Direction::forward || scans()) arrived = unpacked(arrived, packet_size(), lanes);
  if (direction == Direction::forward) return arrived;
  const Numbers seeds = std::move(seeds_);
  for (std::size_t i = 0; i < seeds.size(); ++i) arrived[i] += seeds[i];
  for (std::size_t i = 0; i < count_; ++i)
    scale(&partials_[i * arithmetic_.parts], &arrived[i * lanes], &arrived[i * lanes], lanes);
  return arrived;
}

std::size_t Reduction::bytes() const {
  return Collective::bytes() + ((own_.size() + partials_.size() + carries_.size()) * sizeof(double));
}

}  // namespace ebb::detail::mpi
