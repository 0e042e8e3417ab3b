#include "mpi/shape.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <ebb/mpi.hpp>

namespace ebb::detail::mpi {
namespace {

// MPI returns copies of a datatype's parts, without their attributes. So the datatype of an Ebb number is marked by its
// structure: it has an empty block of the marker type, whose displacement is an index into `number_types`.
MPI_Datatype marker() { return MPI_2INTEGER; }

std::deque<NumberType>& number_types() {
  static auto& all = *new std::deque<NumberType>;
  return all;
}

std::vector<MPI_Datatype>& own_datatypes() {
  static auto& all = *new std::vector<MPI_Datatype>;
  return all;
}

std::atomic<bool> has_made_datatypes{false};

bool is_any_of(MPI_Datatype type, std::initializer_list<MPI_Datatype> list) {
  return std::find(list.begin(), list.end(), type) != list.end();
}

void append(Shape& shape, Piece piece) {
  if (piece.bytes == 0) return;
  Piece* last = shape.pieces.empty() ? nullptr : &shape.pieces.back();
  if (last && last->content == piece.content && last->offset + static_cast<MPI_Aint>(last->bytes) == piece.offset) {
    last->bytes += piece.bytes;
  } else {
    shape.pieces.push_back(piece);
  }
}

void decode_predefined(MPI_Datatype type, std::size_t bytes, Shape& shape) {
  Piece piece{0, bytes, Content::other, 1};
  if (is_any_of(type, {MPI_FLOAT, MPI_FLOAT_INT, MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_REAL, MPI_REAL4,
                       MPI_COMPLEX, MPI_COMPLEX8, MPI_2REAL}))
    piece = {0, bytes, Content::single_precision, sizeof(float)};
  if (is_any_of(type, {MPI_DOUBLE, MPI_DOUBLE_INT, MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_PRECISION,
                       MPI_REAL8, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16, MPI_2DOUBLE_PRECISION}))
    piece = {0, bytes, Content::double_precision, sizeof(double)};
  if (is_any_of(type, {MPI_LONG_DOUBLE, MPI_LONG_DOUBLE_INT, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX}))
    piece = {0, bytes, Content::extended_precision, sizeof(long double)};
  const std::size_t location = is_any_of(type, {MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT}) ? sizeof(int) : 0;
  piece.bytes -= location;
  append(shape, piece);
  append(shape, {static_cast<MPI_Aint>(piece.bytes), location, Content::other, 1});
  shape.has_raw_bytes = is_any_of(type, {MPI_BYTE, MPI_PACKED, MPI_CHAR, MPI_UNSIGNED_CHAR, MPI_UINT8_T});
}

Shape decode(MPI_Datatype type);

/// Builds a Shape from the arguments with which a derived datatype was constructed.
class Decoder {
 public:
  Decoder(MPI_Datatype type, int integers, int addresses, int types, Shape& shape)
      : integers_(integers), addresses_(addresses), shape_(shape) {
    std::vector<MPI_Datatype> handles(types);
    PMPI_Type_get_contents(type, integers, addresses, types, integers_.data(), addresses_.data(), handles.data());
    is_number_ = types == 2 && handles[1] == marker() && integers_[2] == 0;
    for (MPI_Datatype handle : handles) {
      parts_.push_back(decode(handle));
      int combiner = 0;
      PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &combiner);
      if (combiner != MPI_COMBINER_NAMED) PMPI_Type_free(&handle);
    }
  }

  void run(int combiner) {
    const auto integer = [&](int index) -> MPI_Aint { return integers_[index]; };
    const MPI_Aint extent = parts_.empty() ? 0 : parts_[0].extent;
    if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED) return add(0, 0, 1);
    if (combiner == MPI_COMBINER_CONTIGUOUS) return add(0, 0, integer(0));
    if (combiner == MPI_COMBINER_SUBARRAY) return add_subarray(0, 0);
    if (combiner == MPI_COMBINER_STRUCT && is_number_) {
      shape_.number_type = &number_types()[addresses_[1]];
      return append(shape_, {0, shape_.number_type->bytes, Content::number, shape_.number_type->bytes});
    }
    const int count = integers_[0];
    for (int i = 0; i < count; ++i) {
      switch (combiner) {  // clang-format off
        case MPI_COMBINER_VECTOR:         add(0, i * integer(2) * extent, integer(1)); break;
        case MPI_COMBINER_HVECTOR:        add(0, i * addresses_[0], integer(1)); break;
        case MPI_COMBINER_INDEXED:        add(0, integer(1 + count + i) * extent, integer(1 + i)); break;
        case MPI_COMBINER_HINDEXED:       add(0, addresses_[i], integer(1 + i)); break;
        case MPI_COMBINER_INDEXED_BLOCK:  add(0, integer(2 + i) * extent, integer(1)); break;
        case MPI_COMBINER_HINDEXED_BLOCK: add(0, addresses_[i], integer(1)); break;
        case MPI_COMBINER_STRUCT:         add(i, addresses_[i], integer(1 + i)); break;
        default:                          return give_up();
      }  // clang-format on
    }
  }

 private:
  void add(int index, MPI_Aint offset, MPI_Aint count) {
    const Shape& part = parts_[index];
    if (count == 0) return;
    if (part.problem) shape_.problem = part.problem;
    if (part.number_type) shape_.adopt_number_type(part.number_type);
    shape_.has_raw_bytes |= part.has_raw_bytes;
    const Region repeated{nullptr, {std::shared_ptr<void>(), &part}, {{offset, static_cast<std::size_t>(count)}}};
    repeated.for_each_piece(SIZE_MAX, [&](const Piece& piece, bool) { append(shape_, piece); });
  }

  /// A subarray's integers are the number of dimensions, the array's sizes, the block's sizes, its start, and the
  /// order.
  void add_subarray(int depth, MPI_Aint outer) {
    const int rank = integers_[0];
    const int axis = integers_[1 + (3 * rank)] == MPI_ORDER_C ? depth : rank - 1 - depth;
    const MPI_Aint first = (outer * integers_[1 + axis]) + integers_[1 + (2 * rank) + axis];
    const int length = integers_[1 + rank + axis];
    if (depth + 1 == rank) return add(0, first * parts_[0].extent, length);
    for (int i = 0; i < length; ++i) add_subarray(depth + 1, first + i);
  }

  void give_up() {
    if (!parts_.empty() && parts_[0].numbers == 0) return;
    if (!parts_.empty()) add(0, 0, 1);
    shape_.problem = "its datatype is a distributed array or a Fortran kind; use MPI_Type_create_subarray";
  }

  std::vector<int> integers_;
  std::vector<MPI_Aint> addresses_;
  std::vector<Shape> parts_;
  bool is_number_;
  Shape& shape_;
};

Shape decode(MPI_Datatype type) {
  Shape shape;
  MPI_Aint lower_bound = 0;
  MPI_Count bytes = 0;
  PMPI_Type_get_extent(type, &lower_bound, &shape.extent);
  PMPI_Type_size_x(type, &bytes);
  shape.bytes = bytes;
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = 0;
  PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  if (combiner == MPI_COMBINER_NAMED) {
    decode_predefined(type, bytes, shape);
  } else {
    Decoder(type, integers, addresses, types, shape).run(combiner);
  }
  for (Piece& piece : shape.pieces) shape.count_in(piece);
  return shape;
}

using Cached = std::shared_ptr<const Shape>;

int shape_key() {
  static const int key = [] {
    int made = 0;
    const auto destroy = [](MPI_Datatype, int, void* cached, void*) {
      delete static_cast<Cached*>(cached);
      return MPI_SUCCESS;
    };
    PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, destroy, &made, nullptr);
    return made;
  }();
  return key;
}

MPI_Datatype make_struct(std::array<int, 2> counts, MPI_Aint second, std::array<MPI_Datatype, 2> types,
                         std::size_t bytes) {
  const std::array<MPI_Aint, 2> offsets{0, second};
  MPI_Datatype loose = MPI_DATATYPE_NULL;
  MPI_Datatype made = MPI_DATATYPE_NULL;
  PMPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &loose);
  PMPI_Type_create_resized(loose, 0, static_cast<MPI_Aint>(bytes), &made);
  PMPI_Type_free(&loose);
  commit_own(made);
  return made;
}

template <class T>
void write_as(void* address, T value) {
  std::memcpy(address, &value, std::is_same_v<T, long double> ? 10 : sizeof value);
}

}  // namespace

MPI_Datatype make_number_datatype(const NumberType& type) {
  int is_initialized = 0;
  PMPI_Initialized(&is_initialized);
  if (is_initialized == 0) refuse("ebb::mpi::datatype", "MPI has not started; call MPI_Init first");
  const auto guard = lock();
  number_types().push_back(type);
  has_made_datatypes = true;
  return make_struct({static_cast<int>(type.bytes), 0}, static_cast<MPI_Aint>(number_types().size() - 1),
                     {MPI_BYTE, marker()}, type.bytes);
}

MPI_Datatype make_array_datatype(int count, MPI_Datatype element) {
  MPI_Datatype made = MPI_DATATYPE_NULL;
  PMPI_Type_contiguous(count, element, &made);
  commit_own(made);
  return made;
}

MPI_Datatype make_located_datatype(MPI_Datatype value, std::size_t location_offset, std::size_t bytes) {
  return make_struct({1, 1}, static_cast<MPI_Aint>(location_offset), {value, MPI_INT}, bytes);
}

void commit_own(MPI_Datatype& type) {
  PMPI_Type_commit(&type);
  const auto guard = lock();
  own_datatypes().push_back(type);
}

void free_own_datatypes() {
  for (MPI_Datatype type : std::exchange(own_datatypes(), {})) PMPI_Type_free(&type);
}

bool has_number_datatypes() { return has_made_datatypes; }

std::shared_ptr<const Shape> shape_of(MPI_Datatype type) {
  static const Shape empty;
  if (type == MPI_DATATYPE_NULL) return {std::shared_ptr<void>(), &empty};
  const auto guard = lock();
  Cached* cached = nullptr;
  int is_cached = 0;
  PMPI_Type_get_attr(type, shape_key(), static_cast<void*>(&cached), &is_cached);
  if (is_cached == 0) PMPI_Type_set_attr(type, shape_key(), cached = new Cached(std::make_shared<Shape>(decode(type))));
  return *cached;
}

void Shape::adopt_number_type(const NumberType* type) {
  if (number_type && number_type != type)
    problem = "its datatype mixes two of Ebb's number types; send them in separate calls";
  number_type = type;
}

std::size_t Shape::count_in(Piece& piece) {
  if (number_type && piece.content != Content::number) piece = {piece.offset, piece.bytes, Content::other, 1};
  numbers += piece.numbers();
  if (piece.content < Content::number) planes |= 1U << static_cast<unsigned>(piece.content);
  return piece.numbers();
}

std::optional<MPI_Aint> Shape::location() const {
  const bool is_pair = numbers == 1 && pieces.size() == 2 && pieces[1].bytes == sizeof(int) && pieces[0].numbers() == 1;
  return is_pair ? std::optional(pieces[1].offset) : std::nullopt;
}

std::size_t Region::elements() const {
  std::size_t total = 0;
  for (const Block& block : blocks) total += block.count;
  return total;
}

std::size_t Region::numbers(std::size_t limit) const {
  if (limit >= bytes()) return elements() * shape->numbers;
  std::size_t total = 0;
  for_each_piece(limit, [&](const Piece& piece, bool) { total += piece.numbers(); });
  return total;
}

double read_number(const void* address, Content content) {
  const char* bytes = static_cast<const char*>(address);
  if (content == Content::double_precision) return peek<double>(bytes);
  return content == Content::single_precision ? peek<float>(bytes) : static_cast<double>(peek<long double>(bytes));
}

void write_number(void* address, Content content, double value) {
  if (content == Content::double_precision) return write_as(address, value);
  content == Content::single_precision ? write_as<float>(address, value) : write_as<long double>(address, value);
}

std::size_t bytes_of(const MPI_Status& status) {
  int is_cancelled = 0;
  MPI_Count bytes = 0;
  PMPI_Test_cancelled(&status, &is_cancelled);
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  return is_cancelled != 0 ? 0 : bytes;
}

}  // namespace ebb::detail::mpi
