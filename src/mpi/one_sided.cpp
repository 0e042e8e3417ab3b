#include "mpi/one_sided.hpp"

#include "mpi/message.hpp"

namespace ebb::detail::mpi {
namespace {

using AccessKind = RemoteAccess::Kind;

/// Appends the kind, the place and the number of pieces, and then each piece of the target's memory that has numbers.
void describe(const RemoteAccess& access, Numbers& words) {
  words.insert(words.end(), {static_cast<double>(access.kind), static_cast<double>(access.place), 0});
  const std::size_t count = words.size() - 1;
  access.there.for_each_piece(SIZE_MAX, [&](const Piece& piece, bool) {
    if (piece.numbers() == 0) return;
    ++words[count];
    words.insert(words.end(), {static_cast<double>(piece.offset), static_cast<double>(piece.bytes),
                               static_cast<double>(piece.content)});
  });
}

/// Reads one description, and returns the access as its target sees it: `target` is the origin, and `here` the window.
RemoteAccess read_description(const double*& next, int origin, const RmaWindow& window, const char* line) {
  const auto take = [&] { return static_cast<MPI_Aint>(*next++); };
  const auto kind = static_cast<AccessKind>(take());
  char* address = window.own().begin + (take() * window.unit);
  const auto shape = std::make_shared<Shape>();
  for (MPI_Aint left = take(); left > 0; --left) {
    Piece piece{take(), static_cast<std::size_t>(take()), static_cast<Content>(take()), 0};
    piece.stride = size_of(static_cast<Plane>(piece.content));
    shape->count_in(shape->pieces.emplace_back(piece));
    shape->bytes += piece.bytes;
  }
  const Binding binding{address, nullptr, {shape->planes, true}, {}};
  const auto bindings = std::make_shared<Bindings>(Bindings{binding, binding, line});
  return {kind, origin, 0, {}, {{address, shape, {{0, 1}}}, bindings, false, SIZE_MAX, {}}};
}

/// Returns the accesses of all ranks to this one, in the order in which each rank made its own.
std::vector<RemoteAccess> exchange_descriptions(const RmaWindow& window, const std::vector<RemoteAccess>& own,
                                                const char* line) {
  const Communicator& comm = *window.comm;
  const auto ranks = static_cast<std::size_t>(comm.size);
  std::vector<Numbers> by_target(ranks);
  for (const RemoteAccess& access : own) describe(access, by_target[access.target]);
  Numbers lengths;
  Numbers words;
  for (const Numbers& part : by_target) {
    lengths.push_back(static_cast<double>(part.size()));
    words.insert(words.end(), part.begin(), part.end());
  }
  const Counts arriving =
      Counts::of(Flight::run({Pattern::alltoall, 0, {1, ranks, {}}, {1, ranks, {}}}, lengths, comm));
  words = Flight::run({Pattern::alltoall, 0, Counts::of(lengths), arriving, true}, std::move(words), comm);
  std::vector<RemoteAccess> found;
  const double* next = words.data();
  for (int origin = 0; origin < comm.size; ++origin)
    for (const double* end = next + arriving.all[origin]; next != end;)
      found.push_back(read_description(next, origin, window, line));
  return found;
}

/// Returns one end of an access's derivative. Two ranks count their gets apart from their other accesses, because
/// only each of those two sequences has the same order at both ends.
std::shared_ptr<Message> message_of(const RemoteAccess& access, Message::End end, const RmaWindow& window) {
  Communicator::Counts& counts = end == Message::End::sender ? window.comm->sent : window.comm->received;
  const int tag = access.kind == AccessKind::get ? 1 : 0;
  return std::make_shared<Message>(window.comm, Ticket{access.target, tag, counts[{access.target, tag}]++},
                                   access.here.length(), end, "MPI_Win_fence");
}

}  // namespace

Visits log_accesses(Log& log, const RmaWindow& window, const std::vector<RemoteAccess>& own) {
  using End = Message::End;
  const std::vector<RemoteAccess> others = exchange_descriptions(window, own, log.announced()->place);
  for (const RemoteAccess& access : own)
    if (access.kind == AccessKind::put || access.kind == AccessKind::add)
      log.start(message_of(access, End::sender, window), access.here);
  for (const RemoteAccess& access : others)
    if (access.kind == AccessKind::get) log.start(message_of(access, End::sender, window), access.here);
  for (const RemoteAccess& access : own)
    if (access.kind == AccessKind::get) log.finish(message_of(access, End::receiver, window), access.here, false);
  Visits visits;
  for (const RemoteAccess& access : others) {
    if (access.kind == AccessKind::put) log.finish(message_of(access, End::receiver, window), access.here, false);
    if (access.kind == AccessKind::add) log.accumulate(message_of(access, End::receiver, window), access.here);
    if (access.kind == AccessKind::clear) log.finish(nullptr, access.here, false);
    visits.has_get |= access.kind == AccessKind::get;
    (access.kind == AccessKind::unfollowed ? visits.has_unfollowed : visits.has_followed) = true;
  }
  return visits;
}

}  // namespace ebb::detail::mpi
