#include "mpi/side_window.hpp"

#include <cstddef>

namespace ebb::detail::mpi {
namespace {

/// A part of a tally has at least the bytes of a float.
unsigned shift_for(std::size_t bytes) {
  unsigned shift = 2;
  while ((Tally::parts << shift) < bytes) ++shift;
  return shift;
}

}  // namespace

// The side window stays locked for all ranks, so that a census never has to wait.
SideWindow::SideWindow(std::shared_ptr<Communicator> comm, std::size_t bytes, int unit, bool is_shared)
    : comm_(std::move(comm)) {
  constexpr MPI_Aint room = (sizeof(Page) + 63) / 64 * 64;  // No two pages share a cache line.
  (is_shared ? PMPI_Win_allocate_shared : PMPI_Win_allocate)(room, 1, MPI_INFO_NULL, comm_->forwards,
                                                             static_cast<void*>(&page_), &handle_);
  *page_ = {};
  PMPI_Win_lock_all(MPI_MODE_NOCHECK, handle_);
  PMPI_Win_sync(handle_);
  const auto ranks = static_cast<std::size_t>(comm_->size);
  scales_ = Flight::run({Pattern::allgather, 0, {2, 1, {}}, {2, ranks, {}}},
                        {static_cast<double>(unit), static_cast<double>(shift_for(bytes))}, *comm_);
}

void SideWindow::free() {
  exposed_.clear();
  for (const auto& entry : tallies_) entry.second->close();
  PMPI_Waitall(static_cast<int>(census_requests_.size()), census_requests_.data(), MPI_STATUSES_IGNORE);
  PMPI_Win_unlock_all(handle_);
  PMPI_Win_free(&handle_);
}

void SideWindow::expose(int rank, const void* begin, std::size_t bytes, std::uintptr_t offset) {
  const auto guard = lock();
  std::shared_ptr<Tally>& tally = tallies_[rank];
  if (!tally) {
    Page* page = page_;
    MPI_Aint room = 0;
    int unit = 0;
    if (rank != comm_->rank) PMPI_Win_shared_query(handle_, rank, &room, &unit, static_cast<void*>(&page));
    tally = std::make_shared<Tally>(page->counters, static_cast<unsigned>(scales_[(2 * rank) + 1]));
  }
  exposed_.emplace(std::piecewise_construct, std::tuple(begin), std::tuple(begin, bytes, offset, tally));
}

void SideWindow::hide(const void* begin) {
  const auto guard = lock();
  exposed_.erase(begin);
}

void SideWindow::note(int target, MPI_Aint place, MPI_Aint begin, MPI_Aint end) {
  if (target < 0 || target >= comm_->size || begin >= end) return;
  const double* scale = &scales_[2 * static_cast<std::size_t>(target)];
  const MPI_Aint offset = place * static_cast<MPI_Aint>(scale[0]);
  const auto guard = lock();
  Parts& parts = notes_[target];
  Tally::for_each_part(offset + begin, offset + end, static_cast<unsigned>(scale[1]),
                       [&](std::size_t part) { parts.set(part); });
}

bool SideWindow::has_notes(int target) const {
  const auto guard = lock();
  return target == everyone ? !notes_.empty() : notes_.count(target) != 0;
}

SideWindow::Parts SideWindow::take_notes(int target) {
  const auto guard = lock();
  const auto node = notes_.extract(target);
  return node ? node.mapped() : Parts();
}

void SideWindow::publish(int target) {
  unflushed_ = 0;
  std::map<int, Parts> notes;
  if (target == everyone) {
    const auto guard = lock();
    notes.swap(notes_);
  } else if (const Parts parts = take_notes(target); parts.any()) {
    notes[target] = parts;
  }
  add_to_tallies(notes);
}

void SideWindow::add_to_tallies(const std::map<int, Parts>& notes) {
  std::list<std::vector<std::uint32_t>> amounts;  // MPI reads them until the flush.
  for (const auto& [target, parts] : notes) {
    if (parts.none()) continue;
    std::size_t first = 0;
    while (!parts[first]) ++first;
    std::vector<std::uint32_t>& own = amounts.emplace_back(1, static_cast<std::uint32_t>(parts.count()));
    for (std::size_t part = first, left = own.front(); left > 0; left -= own.back())
      own.push_back(parts[part++] ? 1 : 0);
    const auto add = [&, to = target](const std::uint32_t* from, int count, std::size_t offset) {
      PMPI_Accumulate(from, count, MPI_UINT32_T, to, static_cast<MPI_Aint>(offsetof(Page, counters) + offset), count,
                      MPI_UINT32_T, MPI_SUM, handle_);
    };
    add(own.data() + 1, static_cast<int>(own.size() - 1), first * sizeof(std::uint32_t));
    add(own.data(), 1, offsetof(Tally::Counters, total));
  }
  for (const auto& entry : notes) PMPI_Win_flush(entry.first, handle_);
}

void SideWindow::send_notes() {
  unflushed_ = 0;
  for (const int target : std::exchange(targets_, {})) {
    const Parts parts = take_notes(target);
    Numbers words(note_words);
    for (std::size_t part = 0; part < Tally::parts; ++part)
      if (parts[part]) words[part / bits_per_word] += static_cast<double>(std::uint64_t{1} << (part % bits_per_word));
    Flight().send(std::move(words), target, 0, comm_->control);
  }
}

void SideWindow::receive_notes() {
  Parts parts;
  for (const int origin : std::exchange(origins_, {})) {
    Flight flight;
    flight.receive(note_words, origin, 0, comm_->control);
    const Numbers words = flight.take();
    for (std::size_t part = 0; part < Tally::parts; ++part)
      if (((static_cast<std::uint64_t>(words[part / bits_per_word]) >> (part % bits_per_word)) & 1U) != 0)
        parts.set(part);
  }
  if (parts.any()) add_to_tallies({{comm_->rank, parts}});
}

bool SideWindow::has_census() {
  int has_all = 0;
  PMPI_Testall(static_cast<int>(census_requests_.size()), census_requests_.data(), &has_all, MPI_STATUSES_IGNORE);
  return has_all != 0;
}

void SideWindow::start_census() {
  const int ranks = leaves_job(comm_->forwards) ? 0 : comm_->size;
  census_.assign(ranks, {});
  census_requests_.assign(ranks, MPI_REQUEST_NULL);
  for (int rank = 0; rank < ranks; ++rank)
    if (rank != comm_->rank)
      PMPI_Rget(&census_[rank], sizeof(Stay), MPI_BYTE, rank, offsetof(Page, stay), sizeof(Stay), MPI_BYTE, handle_,
                &census_requests_[rank]);
}

void SideWindow::read_census(std::map<int, Stay>& blocked) const {
  for (std::size_t rank = 0; rank < census_.size(); ++rank)
    if (census_[rank].serial != 0) blocked[in_job(static_cast<int>(rank), comm_->forwards)] = census_[rank];
}

}  // namespace ebb::detail::mpi
