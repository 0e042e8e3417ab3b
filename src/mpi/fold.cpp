#include "mpi/fold.hpp"

namespace ebb::detail::mpi {
namespace {

std::map<MPI_Op, MPI_User_function*>& functions() {
  static auto& all = *new std::map<MPI_Op, MPI_User_function*>;
  return all;
}

}  // namespace

void register_operation(MPI_Op op, MPI_User_function* function) {
  const auto guard = lock();
  functions()[op] = function;
}

MPI_User_function* function_of(MPI_Op op) {
  const auto guard = lock();
  const auto found = functions().find(op);
  return found == functions().end() ? nullptr : found->second;
}

Fold::Fold(const Call& call, const Share& share, int rank, int ranks)
    : function(function_of(call.op)), gathering(share), type_(call.type) {
  const std::size_t each = share.sent.elements();
  const std::size_t blocks = share.received.blocks.empty() ? 0 : ranks;
  gathering.route = {call.pattern == Pattern::reduce ? Pattern::gather : Pattern::allgather,
                     call.root,
                     {each, 1, {}},
                     {each, blocks, {}}};
  gathering.received = {};
  if (blocks == 0) return;

  MPI_Aint lower_bound = 0;
  MPI_Aint true_extent = 0;
  PMPI_Type_get_true_extent(type_, &lower_bound, &true_extent);
  const Shape& shape = *share.sent.shape;
  stride_ = static_cast<MPI_Aint>(each) * shape.extent;
  memory_.resize(1 + (((stride_ * ranks) + true_extent + std::abs(lower_bound)) / sizeof(std::max_align_t)));
  char* base = reinterpret_cast<char*>(memory_.data()) - std::min<MPI_Aint>(lower_bound, 0);
  gathering.received = {base, share.sent.shape, {{0, each * ranks}}};

  std::size_t first = 0;
  for (int lower = 0; call.pattern == Pattern::reduce_scatter && lower < rank; ++lower)
    first += call.receive_counts ? call.receive_counts[lower] : call.count;
  const bool scans = call.pattern == Pattern::scan || call.pattern == Pattern::exscan;
  steps_ = scans ? std::max(rank - (call.pattern == Pattern::exscan ? 1 : 0), 0) : ranks - 1;
  count_ = as_count(share.received.elements());
  result = {base + (steps_ * stride_) + (first * shape.extent), share.sent.shape, {{0, share.received.elements()}}};
}

// The operand of the lower ranks comes first, and the result replaces the second.
void Fold::for_each_step(const std::function<void(void* const*)>& apply) {
  for (int left = steps_; left > 0 && count_ > 0; --left) {
    void* const arguments[] = {result.base - (left * stride_), result.base - ((left - 1) * stride_), &count_,
                               static_cast<void*>(&type_)};
    apply(arguments);
  }
}

}  // namespace ebb::detail::mpi
