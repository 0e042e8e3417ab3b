#include "mpi/partners.hpp"

#include <deque>
#include <ebb/abi/pattern.hpp>

#include "mpi/blocking.hpp"
#include "mpi/flight.hpp"
#include "mpi/log.hpp"

namespace ebb::detail::mpi {
namespace {

class LinkedRanks : public Partners {
 public:
  /// `event` stands for one communication, and is the same at both its ends.
  void link(const Communicator& comm, int peer, std::uint64_t event) {
    constexpr std::uint64_t factor = 0x9e3779b97f4a7c15;
    const int rank = in_job(peer, comm.forwards);
    has_stranger_ |= leaves_job(comm.forwards);
    if (rank != rank_in_job()) stamps_[rank] += detail::mixed(event, 1, factor) >> 32;
  }

  [[nodiscard]] int own_number() const override { return rank_in_job(); }

  Gathered gather(Numbers own, const char* place) override {
    if (has_stranger_) refuse(place, "a sparsity pattern cannot pass to the ranks of another job; use ebb::jacobian");
    Records records;
    Record& first = records[rank_in_job()];
    for (const auto& entry : stamps_) first.neighbours.push_back(entry.first);
    first.words = std::move(own);
    std::vector<int> fresh{rank_in_job()};
    std::optional<std::size_t> rounds = rounds_for(records);
    for (std::size_t round = 0; !rounds || round < *rounds; ++round) {
      fresh = exchange(fresh, records, place);
      if (!rounds) rounds = rounds_for(records);
    }
    Flight::see_off();
    Gathered all;
    for (auto& [rank, record] : records) all.emplace_back(rank, std::move(record.words));
    return all;
  }

 private:
  struct Record {
    std::vector<int> neighbours;
    Numbers words;
  };
  using Records = std::map<int, Record>;

  /// Returns nothing while some rank's record is missing.
  static std::optional<std::size_t> rounds_for(const Records& records) {
    std::map<int, std::size_t> distances{{records.begin()->first, 0}};
    std::size_t longest = 0;
    for (std::deque<int> pending{records.begin()->first}; !pending.empty(); pending.pop_front()) {
      const auto record = records.find(pending.front());
      if (record == records.end()) return std::nullopt;
      longest = distances[pending.front()];
      for (const int neighbour : record->second.neighbours)
        if (distances.try_emplace(neighbour, longest + 1).second) pending.push_back(neighbour);
    }
    return 2 * longest;
  }

  /// Runs one round, and returns the ranks whose records are new. A message has a stamp, and then for each record its
  /// rank, the lengths of its two lists, and those lists.
  std::vector<int> exchange(const std::vector<int>& fresh, Records& records, const char* place) {
    Numbers news{0};
    for (const int rank : fresh) {
      const auto& [neighbours, words] = records[rank];
      news.insert(news.end(), {static_cast<double>(rank), static_cast<double>(neighbours.size()),
                               static_cast<double>(words.size())});
      news.insert(news.end(), neighbours.begin(), neighbours.end());
      news.insert(news.end(), words.begin(), words.end());
    }
    for (auto& [neighbour, stamp] : stamps_) {
      news.front() = static_cast<double>(++stamp);
      send_in_job(news, neighbour, Channel::partners);
    }
    std::vector<int> found;
    for (const auto& [neighbour, stamp] : stamps_) {
      const Numbers heard = hear(neighbour, stamp, place);
      for (auto next = heard.begin() + 1; next != heard.end();) {
        const auto neighbours = next + 3;
        const auto words = neighbours + static_cast<std::ptrdiff_t>(next[1]);
        const auto end = words + static_cast<std::ptrdiff_t>(next[2]);
        if (const auto [entry, is_new] = records.try_emplace(static_cast<int>(next[0])); is_new) {
          entry->second = {{neighbours, words}, {words, end}};
          found.push_back(entry->first);
        }
        next = end;
      }
    }
    return found;
  }

  /// A message with another stamp is left over from a matrix that failed.
  static Numbers hear(int neighbour, std::uint64_t stamp, const char* place) {
    std::optional<Numbers> heard;
    const auto has_come = [&] {
      heard = receive_in_job(neighbour, Channel::partners);
      return heard && heard->front() == static_cast<double>(stamp);
    };
    if (!wait_unless_stuck(has_come) || !heard)
      refuse(place, "the function communicates with rank " + std::to_string(neighbour) +
                        ", which does not compute this sparse matrix; make the same request on every rank, receive "
                        "each message within the function, and see whether that rank had an error");
    return std::move(*heard);
  }

  /// For each neighbour, a hash of what the two have done together, which counts on with each round.
  std::map<int, std::uint64_t> stamps_;
  bool has_stranger_ = false;
};

/// A thread of a parallel region has its caller's log while it makes a call.
LinkedRanks* linked_ranks() {
  Boundary* boundary = Log::live() && Log::live()->boundary() ? Log::live()->boundary() : Boundary::current();
  if (!boundary) return nullptr;
  if (!boundary->partners) boundary->partners = std::make_shared<LinkedRanks>();
  return static_cast<LinkedRanks*>(boundary->partners.get());
}

}  // namespace

void note_message(const Communicator& comm, const Ticket& ticket) {
  if (LinkedRanks* ranks = linked_ranks())
    ranks->link(comm, ticket.peer, (ticket.number << 24) + static_cast<std::uint64_t>(ticket.tag));
}

// The ranks of a collective are linked as a binary tree.
void note_collective(const Communicator& comm) {
  LinkedRanks* ranks = comm.backwards == MPI_COMM_NULL ? nullptr : linked_ranks();
  if (!ranks) return;
  if (comm.rank > 0) ranks->link(comm, (comm.rank - 1) / 2, ~comm.votes);
  for (const int child : {(2 * comm.rank) + 1, (2 * comm.rank) + 2})
    if (child < comm.size) ranks->link(comm, child, ~comm.votes);
}

}  // namespace ebb::detail::mpi
