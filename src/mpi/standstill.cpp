#include "mpi/standstill.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>

#include "mpi/window.hpp"

namespace ebb::detail::mpi {
namespace {

/// A message is taken to arrive within this many seconds, plus the time that its bytes need at the slowest rate.
constexpr double longest_latency = 2;
constexpr double fewest_bytes_per_second = 1e7;

/// If a token has been out for this many seconds, a rank may be unable to take it.
constexpr double census_interval = 1;

/// The clock is read only once in this many polls.
constexpr unsigned polls_per_look = 64;

/// The ranks that are excused follow these words of a token.
enum Word : std::uint8_t { caller, roll_call, stage, delay, word_count };
enum Stage : std::uint8_t { noting, comparing, refuted, releasing };

std::atomic<std::size_t> longest_message{0};

/// What a rank notes in the first round.
struct Note {
  double roll_call;
  double wait;
  Work work;
};

struct Ring {
  std::map<int, Note> notes;  ///< There is one for each caller.
  double roll_call = 0;       ///< The number of this rank's latest roll call.
  double holder = 0;          ///< The wait that holds it.
  /// A rank has only one token out, so that tokens do not pile up at a rank that never waits for long.
  bool has_token_out = false;
  Numbers returned;
  double released_wait = 0;
};

Ring& ring() {
  static auto& state = *new Ring;
  return state;
}

double seconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

/// The other threads matter to a blocked one only if they may call MPI.
Work work_beside_wait() { return {allows_threads() ? work_of_other_threads() : 0, 0}; }

/// Adds this rank's answer to a token, and sends it to the next rank that is not excused.
void answer(Numbers token, const Stay& stay, const Work& work) {
  Note& note = ring().notes[static_cast<int>(token[caller])];
  if (token[stage] == noting) {
    note = {token[roll_call], stay.serial, work};
    token[delay] = std::max(token[delay], stay.delay);
  } else if (token[stage] == releasing) {
    ring().released_wait = note.wait;
  } else if (note.roll_call != token[roll_call] || note.wait != stay.serial || work.own - note.work.own > 1 ||
             work.of_other_threads - note.work.of_other_threads > 1) {
    token[stage] = refuted;
  }
  int next = (rank_in_job() + 1) % size_of_job();
  while (std::binary_search(token.begin() + word_count, token.end(), next)) next = (next + 1) % size_of_job();
  send_in_job(std::move(token), next, Channel::roll_calls);
}

std::map<int, Stay> in_both(std::map<int, Stay> some, const std::map<int, Stay>& others) {
  for (auto next = some.begin(); next != some.end();) {
    const auto other = others.find(next->first);
    next = other != others.end() && other->second == next->second ? std::next(next) : some.erase(next);
  }
  return some;
}

}  // namespace

Stay Stay::begin(double least_delay) {
  static std::atomic<std::uint64_t> stays = 0;
  const double delivery = longest_latency + (static_cast<double>(longest_message) / fewest_bytes_per_second);
  return {static_cast<double>(++stays), std::max(least_delay, delivery)};
}

double thread_time() { return seconds_of(CLOCK_THREAD_CPUTIME_ID); }

double work_of_other_threads() {
  constexpr double idle_work = 0.1;
  return (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - thread_time()) / idle_work;
}

bool answer_roll_calls(const Stay& stay, const Work& work) {
  const auto guard = lock();
  bool has_noted = false;
  while (std::optional<Numbers> token = receive_in_job(MPI_ANY_SOURCE, Channel::roll_calls)) {
    if ((*token)[caller] != rank_in_job()) {
      has_noted |= (*token)[stage] == noting;
      answer(std::move(*token), stay, work);
    } else if ((*token)[roll_call] == ring().roll_call && (*token)[stage] != releasing) {
      ring().has_token_out = false;
      ring().returned = std::move(*token);
    }
  }
  return has_noted;
}

bool Blockage::is_due() {
  if (++polls_ % polls_per_look != 0) return false;
  const double now = PMPI_Wtime();
  if (polls_ == polls_per_look) start_ = now;
  return now - start_ >= long_wait;
}

void Blockage::attend() {
  if (stay_.serial == 0) stay_ = Stay::begin();
  answer_roll_calls(stay_, work_beside_wait());
}

void Blockage::send_token(Step round) {
  if (round == Step::first_round) ++ring().roll_call;
  ring().holder = stay_.serial;
  ring().has_token_out = true;
  step_ = round;
  due_ = PMPI_Wtime() + census_interval;
  answer(make_token(round == Step::first_round ? noting : comparing), stay_, work_beside_wait());
}

Numbers Blockage::make_token(double its_stage) const {
  Numbers token{static_cast<double>(rank_in_job()), ring().roll_call, its_stage, 0};
  for (const auto& [rank, stay] : excused_) {
    token[delay] = std::max(token[delay], stay.delay);
    token.push_back(rank);
  }
  return token;
}

void Blockage::release_others() {
  const auto guard = lock();
  answer(make_token(releasing), stay_, {});
}

bool Blockage::is_released() const {
  const auto guard = lock();
  return stay_.serial != 0 && ring().released_wait == stay_.serial;
}

/// Returns nothing until all ranks have answered.
std::optional<Blockage::Excused> Blockage::take_census() {
  const auto windows = all_windows();
  Excused blocked;
  if (!std::all_of(windows.begin(), windows.end(), [&](const auto& any) { return any->side->has_census(); }))
    return std::nullopt;
  is_counting_ = !is_counting_;
  for (const auto& window : windows) is_counting_ ? window->side->start_census() : window->side->read_census(blocked);
  return is_counting_ ? std::nullopt : std::optional(blocked);
}

bool Blockage::finds_standstill() {
  const auto guard = lock();
  attend();
  const double now = PMPI_Wtime();
  if (ring().holder != stay_.serial) step_ = Step::rest;
  if (!ring().has_token_out && step_ == Step::first_round) {
    step_ = Step::pause;
    due_ = now + ring().returned[delay];
  } else if (!ring().has_token_out && step_ == Step::second_round) {
    step_ = ring().returned[stage] == comparing ? Step::last_census : Step::rest;
    is_counting_ = false;
    due_ = now;
  }
  if (step_ == Step::rest && !ring().has_token_out) send_token(Step::first_round);
  if (now < due_) return false;
  if (step_ == Step::pause) {
    send_token(Step::second_round);
    return false;
  }
  const std::optional<Excused> blocked = take_census();
  if (!blocked) return false;
  due_ = now + census_interval;
  // A rank that goes from call to call is not excused, since it can answer between them.
  const Excused earlier = std::exchange(last_census_, *blocked);
  const Excused lasting = in_both(step_ == Step::last_census ? excused_ : earlier, *blocked);
  if (lasting != excused_) {
    excused_ = lasting;
    send_token(Step::first_round);
  }
  if (step_ != Step::last_census) return false;
  step_ = Step::rest;
  return true;
}

void note_length(std::size_t bytes) {
  for (std::size_t known = longest_message; bytes > known && !longest_message.compare_exchange_weak(known, bytes);) {
  }
}

}  // namespace ebb::detail::mpi
