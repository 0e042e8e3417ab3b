// The derivatives of the calls that work within one rank: MPI_Pack, MPI_Unpack and MPI_Reduce_local.
//
// Both libraries pack data as the bytes that they would send, with no header. So a packed buffer has numbers at known
// places, and their shadows travel like those of any other message of bytes.
#include <ebb/detail/tape/messages.hpp>

#include "mpi/compiled.hpp"
#include "mpi/log.hpp"
#include "mpi/reduction.hpp"
#include "mpi/uncovered.hpp"

namespace ebb::detail::mpi {
namespace {

/// Multiplies each number by its factor, or copies them all if there are no factors. That map is its own transpose.
class Scaling : public Exchange {
 public:
  explicit Scaling(Numbers factors = {}) : factors_(std::move(factors)) {}

  void start(Direction, Numbers given, std::size_t) override {
    held_ = std::move(given);
    for (std::size_t i = 0; i < factors_.size(); ++i) scale_values<double>(&factors_[i], &held_[i], &held_[i]);
  }
  Numbers finish(Direction, std::size_t) override { return std::move(held_); }
  [[nodiscard]] std::size_t bytes() const override { return sizeof *this + (factors_.size() * sizeof(double)); }

 private:
  Numbers factors_;
  Numbers held_;
};

/// Returns the log, if a derivative has announced the call that is being made.
Log* announcing_log() {
  Log::note_interception();
  return Log::live() && Log::live()->announced() ? Log::live() : nullptr;
}

/// One call of MPI_Pack or MPI_Unpack in a derivative.
class Packing {
 public:
  Packing(const char* name, Region data, const void* packed, int position, bool unpacks)
      : log_(*Log::live()), call_{name}, position_(position) {
    if (data.shape->problem) refuse(name, data.shape->problem);
    data_ = operand_of(call_, std::move(data), unpacks, unpacks);
    Region bytes = Region::of(packed, as_count(data_.region.bytes()), MPI_BYTE);
    bytes.blocks[0].offset = position;
    bytes_ = numbers_ = {std::move(bytes), log_.announced(), !unpacks, SIZE_MAX, {}};
    if (!data_.is_raw()) numbers_.region = without_gaps();
    log_.expect(unpacks ? data_ : bytes_);
  }

  void finish_packing(int end) {
    check_length(end);
    // The bytes may have had numbers at other places before.
    log_.finish(nullptr, bytes_, true);
    if (!data_.has_shadows()) return;
    if (!fits())
      return log_.complain(nullptr,
                           "MPI_Pack: a number with a derivative is a long double, has a datatype of integers, or "
                           "would not start at a multiple of four bytes; pack it as MPI_DOUBLE or MPI_FLOAT, before "
                           "any characters");
    copy(data_, numbers_, false);
  }

  void finish_unpacking(int end) {
    check_length(end);
    // Numbers that do not fit have no derivatives, or their sender would have had an error.
    if (data_.is_raw() && !fits()) return log_.finish(nullptr, data_, true);
    copy(numbers_, data_, true);
  }

 private:
  /// Returns the region that the data takes in the packed buffer.
  [[nodiscard]] Region without_gaps() const {
    const auto shape = std::make_shared<Shape>(*data_.region.shape);
    shape->extent = 0;
    shape->has_raw_bytes = false;
    for (Piece& piece : shape->pieces)
      piece.offset = std::exchange(shape->extent, shape->extent + static_cast<MPI_Aint>(piece.bytes));
    return {bytes_.region.base, shape, {{position_, data_.region.elements()}}};
  }

  [[nodiscard]] bool fits() const {
    if (data_.is_raw()) return data_.region.shape->has_raw_bytes && position_ % sizeof(float) == 0;
    bool all_fit = true;
    numbers_.region.for_each_piece(SIZE_MAX, [&](const Piece& piece, bool) {
      all_fit &=
          piece.numbers() == 0 || (piece.offset % sizeof(float) == 0 && piece.content != Content::extended_precision);
    });
    return all_fit;
  }

  void check_length(int end) const {
    if (static_cast<std::size_t>(end - position_) != data_.region.bytes())
      refuse(call_.name, "this MPI library packs numbers in a form that Ebb does not know; send them with a datatype");
  }

  void copy(const Operand& from, const Operand& to, bool was_expected) {
    const auto identity = std::make_shared<Scaling>();
    log_.start(identity, from);
    log_.finish(identity, to, was_expected);
  }

  Log& log_;
  Call call_;
  int position_;
  Operand data_;
  Operand bytes_;    ///< The part of the packed buffer that the call uses.
  Operand numbers_;  ///< The same part, with a derivative of the same form as that of `data_`.
};

template <class Run>
int pack_or_unpack(const char* name, const Region& data, const void* packed, const int* position, bool unpacks,
                   const Run& run) {
  int result = MPI_SUCCESS;
  Log::live()->guard(nullptr, [&] {
    Packing packing(name, data, packed, *position, unpacks);
    result = run();
    if (result != MPI_SUCCESS) refuse(name, "the call has failed; see that the packed buffer is long enough");
    unpacks ? packing.finish_unpacking(*position) : packing.finish_packing(*position);
  });
  return result;
}

/// The partial derivatives of `later = earlier op later`, for each number.
struct Partials {
  Numbers by_earlier;
  Numbers by_later;
};

// A tie goes to the lowest location, and then to the earlier operand, as it goes to the lowest rank in a reduction.
Partials partials_of(Operation operation, const Region& earlier, const Region& later) {
  Partials found;
  if (operation == Operation::sum) return found;
  const std::optional<MPI_Aint> pair = earlier.shape->location();
  const double sign = operation == Operation::minimum ? 1 : -1;
  earlier.for_each_number(SIZE_MAX, [&](MPI_Aint offset, Content content, bool) {
    const auto rank_of = [&](const Region& side) {
      const char* number = side.base + offset;
      return std::pair(sign * read_number(number, content),
                       pair ? peek<int>(number + *pair - side.shape->pieces[0].offset) : 0);
    };
    if (operation == Operation::product) {
      found.by_earlier.push_back(read_number(later.base + offset, content));
      found.by_later.push_back(read_number(earlier.base + offset, content));
    } else {
      found.by_later.push_back(rank_of(later) < rank_of(earlier) ? 1 : 0);
      found.by_earlier.push_back(1 - found.by_later.back());
    }
  });
  return found;
}

int reduce_locally(Log& log, const Call& call) {
  const Operand earlier = operand_of(call, Region::of(call.sent, call.count, call.type), false, false);
  const Operand later = operand_of(call, Region::of(call.received, call.count, call.type), true, true);
  const Shape& shape = *later.region.shape;
  const std::optional<Operation> operation = shape.numbers > 0 ? operation_of(call.op, shape) : std::nullopt;
  if (!operation && shape.numbers == 0 && !shape.has_raw_bytes) return call.run(call);
  if (!operation && (earlier.has_shadows() || later.has_shadows()))
    refuse(call.name, "this operation has no derivative on this datatype; call the operation's function yourself");
  if (!operation) return call.run(call);
  Partials partials = partials_of(*operation, earlier.region, later.region);
  log.expect(later);
  const int result = call.run(call);
  const auto of_earlier = std::make_shared<Scaling>(std::move(partials.by_earlier));
  const auto of_later = std::make_shared<Scaling>(std::move(partials.by_later));
  log.start(of_earlier, earlier);
  log.start(of_later, later);
  log.finish(of_later, later, true);
  log.accumulate(of_earlier, later);
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" {

int MPI_Pack(const void* sent, int count, MPI_Datatype type, void* packed, int room, int* position, MPI_Comm comm) {
  refuse_active("MPI_Pack", sent, count, type);
  const auto run = [&] { return PMPI_Pack(sent, count, type, packed, room, position, comm); };
  if (!announcing_log()) return run();
  return pack_or_unpack("MPI_Pack", Region::of(sent, count, type), packed, position, false, run);
}

int MPI_Unpack(const void* packed, int room, int* position, void* received, int count, MPI_Datatype type,
               MPI_Comm comm) {
  refuse_active("MPI_Unpack", received, count, type);
  const auto run = [&] { return PMPI_Unpack(packed, room, position, received, count, type, comm); };
  if (!announcing_log()) return run();
  return pack_or_unpack("MPI_Unpack", Region::of(received, count, type), packed, position, true, run);
}

int MPI_Reduce_local(const void* sent, void* received, int count, MPI_Datatype type, MPI_Op op) {
  Call call{"MPI_Reduce_local"};
  refuse_active(call.name, sent, count, type);
  refuse_active(call.name, received, count, type);
  std::tie(call.sent, call.received, call.count, call.type, call.op) = std::tie(sent, received, count, type, op);
  call.run = [](const Call& made) {
    return PMPI_Reduce_local(made.sent, made.received, made.count, made.type, made.op);
  };
  Log* log = announcing_log();
  if (!log) return call.run(call);
  int result = MPI_SUCCESS;
  log->guard(nullptr, [&] { result = reduce_locally(*log, call); });
  return result;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
