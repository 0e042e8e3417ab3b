#include "mpi/standstill.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>

#include "mpi/flight.hpp"

namespace ebb::detail::mpi {
namespace {

/// A wait is long after this many seconds.
constexpr double long_wait = 0.1;

/// A message is taken to arrive within this many seconds, plus the time that its bytes need at the slowest rate.
constexpr double longest_latency = 2;
constexpr double fewest_bytes_per_second = 1e7;

/// The clock is read only once in this many polls.
constexpr unsigned polls_per_look = 64;

enum Word : std::uint8_t { caller, callers_wait, stage, delay, word_count };
enum Stage : std::uint8_t { first_round, second_round, refuted };

std::atomic<std::size_t> longest_message{0};
std::atomic<bool> abstains{false};

/// What a rank notes in the first round.
struct Note {
  double wait;
  double work_of_threads;
};

struct Ring {
  std::map<int, Note> notes;  ///< There is one for each caller.
  /// A rank has only one token out, so that tokens do not pile up at a rank that never waits for long.
  bool has_token_out = false;
  double waits = 0;
};

Ring& ring() {
  static auto& state = *new Ring;
  return state;
}

/// Returns the processor time that the other threads have used, if they may call MPI while this one waits.
double work_of_threads() {
  int level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) return 0;
  const auto seconds = [](clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
  };
  return seconds(CLOCK_PROCESS_CPUTIME_ID) - seconds(CLOCK_THREAD_CPUTIME_ID);
}

/// The tokens travel on `backwards`, which has no other point-to-point messages.
bool receive_token(const Communicator& world, Numbers& token) {
  int is_found = 0;
  PMPI_Iprobe(MPI_ANY_SOURCE, 0, world.backwards, &is_found, MPI_STATUS_IGNORE);
  if (is_found == 0) return false;
  token.resize(word_count);
  PMPI_Recv(token.data(), word_count, MPI_DOUBLE, MPI_ANY_SOURCE, 0, world.backwards, MPI_STATUS_IGNORE);
  return true;
}

/// Adds this rank's answer to a token, and sends it to the next rank.
void answer(Numbers token, double wait, const Communicator& world) {
  constexpr double idle_work = 0.1;
  Note& note = ring().notes[static_cast<int>(token[caller])];
  if (token[stage] == first_round) {
    note = {wait, work_of_threads()};
    token[delay] =
        std::max(token[delay], longest_latency + (static_cast<double>(longest_message) / fewest_bytes_per_second));
  } else if (note.wait != wait || work_of_threads() - note.work_of_threads > idle_work) {
    token[stage] = refuted;
  }
  const int own_place = world.size - 1 - world.rank;
  Flight().send(std::move(token), (own_place + 1) % world.size, 0, world.backwards);
}

}  // namespace

bool Blockage::attend() {
  if (++polls_ % polls_per_look != 0) return false;
  const double now = PMPI_Wtime();
  if (polls_ == polls_per_look) start_ = now;
  if (now - start_ < long_wait) return false;
  if (!abstains) take_tokens();
  return true;
}

void Blockage::take_tokens() {
  const auto guard = lock();
  if (serial_ == 0) serial_ = ++ring().waits;
  const auto world = find_communicator(MPI_COMM_WORLD);
  for (Numbers token; world && receive_token(*world, token);) {
    if (token[caller] != world->rank) {
      answer(token, serial_, *world);
      continue;
    }
    ring().has_token_out = false;
    if (token[callers_wait] != serial_) continue;
    if (token[stage] == first_round) second_round_ = PMPI_Wtime() + token[delay];
    is_confirmed_ = token[stage] == second_round;
  }
}

bool Blockage::finds_standstill() {
  if (std::exchange(is_confirmed_, false)) return true;
  const auto guard = lock();
  const auto world = find_communicator(MPI_COMM_WORLD);
  if (!world || abstains || ring().has_token_out || PMPI_Wtime() < second_round_) return false;
  const Stage next = std::exchange(second_round_, -1) < 0 ? first_round : second_round;
  ring().has_token_out = true;
  answer({static_cast<double>(world->rank), serial_, static_cast<double>(next), 0}, serial_, *world);
  return false;
}

void note_length(std::size_t bytes) {
  for (std::size_t known = longest_message; bytes > known && !longest_message.compare_exchange_weak(known, bytes);) {
  }
}

void note_communicator(MPI_Comm comm) {
  if (comm != MPI_COMM_NULL && !find_communicator(comm)) abstains = true;
}

void discard_tokens() {
  const auto world = find_communicator(MPI_COMM_WORLD);
  for (Numbers token; world && receive_token(*world, token);) {
  }
}

}  // namespace ebb::detail::mpi
