#include "mpi/gates.hpp"

#include <algorithm>
#include <deque>

#include "mpi/blocking.hpp"

namespace ebb::detail::mpi {
namespace {

/// What has come for one gate.
struct Inbox {
  struct Round {
    std::size_t arrivals = 0;
    bool has_farewell = false;
  };

  std::map<std::size_t, Round> rounds;
  bool has_gate = false;
};

struct Inboxes {
  std::map<Gates::Key, Inbox> all;
  /// Most messages without a gate are farewells to a log that has ended. The latest may be for one that is yet to come.
  std::deque<Gates::Key> unclaimed;
};

Inboxes& inboxes() {
  static auto& state = *new Inboxes;
  return state;
}

/// A message has a gate's key, a round, and whether it is a farewell.
void sort_messages() {
  constexpr std::size_t most_unclaimed = 256;
  auto& [all, unclaimed] = inboxes();
  while (const std::optional<Numbers> words = receive_in_job(MPI_ANY_SOURCE, Channel::gates)) {
    const auto [entry, is_new] = all.try_emplace({(*words)[0], (*words)[1], (*words)[2]});
    Inbox::Round& round = entry->second.rounds[static_cast<std::size_t>((*words)[3])];
    if ((*words)[4] != 0) {
      round.has_farewell = true;
    } else {
      ++round.arrivals;
    }
    if (is_new) unclaimed.push_back(entry->first);
  }
  for (; unclaimed.size() > most_unclaimed; unclaimed.pop_front())
    if (const auto found = all.find(unclaimed.front()); found != all.end() && !found->second.has_gate) all.erase(found);
}

}  // namespace

void Gates::Gate::tell(std::size_t round, bool is_farewell) const {
  const int peer = static_cast<int>((comm->rank + (std::size_t{1} << round)) % comm->size);
  send_in_job({key[0], key[1], key[2], static_cast<double>(round), is_farewell ? 1.0 : 0.0},
              in_job(peer, comm->forwards), Channel::gates);
}

void Gates::Gate::shut() {
  if (std::exchange(is_shut, true)) return;
  for (std::size_t round = 0; round < rounds; ++round) tell(round, true);
}

/// Goes through the rounds that it can, and returns whether the wait is over.
bool Gates::Gate::advance(std::size_t goal) {
  while (!is_shut && steps < goal) {
    const Inbox::Round& round = inboxes().all[key].rounds[steps % rounds];
    if (round.arrivals > steps / rounds) {
      if (++steps < goal) tell(steps % rounds, false);
    } else if (round.has_farewell) {
      shut();
    } else {
      return false;
    }
  }
  return true;
}

Gates::~Gates() {
  if (gates_.empty() || is_finalized()) return;
  const auto guard = lock();
  sort_messages();
  for (Gate& gate : gates_) {
    gate.shut();
    inboxes().all.erase(gate.key);
  }
}

void Gates::add(const std::shared_ptr<Communicator>& comm, std::uint64_t vote) {
  const Key key{comm->name[0], comm->name[1], static_cast<double>(vote)};
  auto gate = std::find_if(gates_.begin(), gates_.end(), [&](const Gate& any) { return any.comm == comm; });
  if (gate != gates_.end() ? gate->key <= key : comm->size == 1 || leaves_job(comm->forwards)) return;
  const auto guard = lock();
  if (gate == gates_.end()) {
    gate = gates_.insert(gate, {comm, key});
    while ((std::size_t{1} << gate->rounds) < static_cast<std::size_t>(comm->size)) ++gate->rounds;
  } else {
    inboxes().all.erase(std::exchange(gate->key, key));
  }
  inboxes().all[key].has_gate = true;
}

// The gates are passed side by side, because ranks may have come to their communicators in different orders.
void Gates::pass() {
  if (gates_.empty()) return;
  std::vector<std::size_t> goals;
  for (const Gate& gate : gates_) {
    goals.push_back(gate.steps + (2 * gate.rounds));
    if (!gate.is_shut) gate.tell(0, false);
  }
  const auto advance_all = [&] {
    const auto guard = lock();
    sort_messages();
    bool is_over = true;
    for (std::size_t index = 0; index < gates_.size(); ++index) is_over &= gates_[index].advance(goals[index]);
    return is_over;
  };
  if (wait_unless_stuck(advance_all)) return;
  for (std::size_t index = 0; index < gates_.size(); ++index)
    if (gates_[index].steps < goals[index]) gates_[index].shut();
}

bool Gates::is_shut(const Communicator* comm) const {
  return std::any_of(gates_.begin(), gates_.end(),
                     [&](const Gate& gate) { return gate.is_shut && gate.comm.get() == comm; });
}

bool Gates::is_any_shut() const {
  return std::any_of(gates_.begin(), gates_.end(), [](const Gate& gate) { return gate.is_shut; });
}

}  // namespace ebb::detail::mpi
