#include "mpi/patterns.hpp"

#include <cmath>
#include <ebb/abi/pattern.hpp>
#include <numeric>

#include "mpi/fold.hpp"
#include "mpi/job.hpp"

namespace ebb::detail::mpi {
namespace {

/// A double holds whole numbers up to this one.
constexpr std::uint64_t largest_word = (std::uint64_t{1} << 53) - 1;

std::size_t bytes_of_name(Content content) { return content == Content::single_precision ? 4 : 8; }

double address_of(std::uint64_t name, Boundary& boundary) {
  return name == 0 ? 0 : static_cast<double>(1 + rank_in_job() + (boundary.send(name) * size_of_job()));
}

/// A rank that has failed sends NaNs.
std::uint64_t name_at(double address, Boundary& boundary) {
  if (!(address > 0)) return 0;
  const std::uint64_t place = static_cast<std::uint64_t>(address) - 1;
  return boundary.receive({static_cast<int>(place % size_of_job()), place / size_of_job()});
}

Route gathering(const Route& route, int ranks) {
  const std::size_t count = route.sent.total();
  const bool has_root = route.pattern == Pattern::reduce;
  const auto blocks = static_cast<std::size_t>(has_root && route.received.blocks == 0 ? 0 : ranks);
  return {has_root ? Pattern::gather : Pattern::allgather, route.root, {count, 1, {}}, {count, blocks, {}}};
}

class PatternReduction : public Collective {
 public:
  PatternReduction(const std::shared_ptr<Communicator>& comm, const Share& share, const Call& call, Boundary& boundary,
                   Arena& arena)
      : Collective(comm, gathering(share.in_numbers(), comm->size), call),
        original_(share.in_numbers()),
        // An operation of the user's may combine any numbers of an element.
        together_(function_of(call.op) || call.op == MPI_PROD ? share.shape().numbers : 1),
        crosses_(function_of(call.op) || call.op == MPI_PROD),
        boundary_(boundary),
        arena_(arena) {}

  Numbers finish(Direction direction, std::size_t lanes) override {
    const Numbers all = Collective::finish(direction, lanes);
    Numbers results(original_.received.total());
    if (const auto failed = std::find_if(all.begin(), all.end(), [](double any) { return std::isnan(any); });
        failed != all.end())
      return Numbers(results.size(), *failed);
    const std::size_t first = first_operand();
    for (std::size_t begin = 0; begin < results.size(); begin += together_) {
      std::uint64_t set = 0;
      for (std::size_t rank = 0; rank < contributors(); ++rank)
        for (std::size_t index = begin; index < begin + together_; ++index)
          if (const std::uint64_t name = name_at(all[(rank * route_.sent.each) + first + index], boundary_))
            set = set == 0 ? name : support::join_sets(arena_, set, name);
      if (crosses_ && set != 0) set = support::cross_sets(arena_, set, set);
      std::fill_n(&results[begin], together_, address_of(set, boundary_));
    }
    return results;
  }

 private:
  [[nodiscard]] std::size_t contributors() const {
    if (original_.pattern == Pattern::scan) return comm_->rank + 1;
    return original_.pattern == Pattern::exscan ? comm_->rank : comm_->size;
  }

  /// Returns the place of this rank's first result among each rank's operands.
  [[nodiscard]] std::size_t first_operand() const {
    if (original_.pattern != Pattern::reduce_scatter) return 0;
    const Counts& sent = original_.sent;
    if (sent.all.empty()) return sent.each * comm_->rank;
    return std::accumulate(sent.all.begin(), sent.all.begin() + comm_->rank, std::size_t{0});
  }

  Route original_;
  std::size_t together_;
  bool crosses_;
  Boundary& boundary_;
  Arena& arena_;
};

}  // namespace

double read_name(const void* shadow, Content content) {
  std::uint64_t name = 0;
  std::memcpy(&name, shadow, bytes_of_name(content));
  return static_cast<double>(name & largest_word);
}

void write_name(void* shadow, Content content, double name) {
  const auto bits = static_cast<std::uint64_t>(name);
  write_number(shadow, content, 0);
  std::memcpy(shadow, &bits, bytes_of_name(content));
}

Numbers addresses_of(Numbers names, Boundary& boundary) {
  for (double& name : names) name = address_of(static_cast<std::uint64_t>(name), boundary);
  return names;
}

Numbers names_of(Numbers addresses, Boundary& boundary) {
  for (double& address : addresses) address = static_cast<double>(name_at(address, boundary));
  return addresses;
}

std::shared_ptr<Collective> pattern_reduction(const std::shared_ptr<Communicator>& comm, const Share& share,
                                              const Call& call, Boundary& boundary, Arena& arena) {
  return std::make_shared<PatternReduction>(comm, share, call, boundary, arena);
}

}  // namespace ebb::detail::mpi
