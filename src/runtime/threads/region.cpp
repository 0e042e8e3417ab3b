#include "runtime/threads/region.hpp"

#include <memory>

namespace ebb::detail {

Forked::Forked(Arena& first, bool is_taped) : first_(first), crew_(Crew::of(first)), earlier_bytes_(crew_.bytes()) {
  if (is_taped) crew_.rewind_with(first);
  if (Team::current()) Team::current()->synchronises = true;
  crew_.allow(first);
}

Strand Forked::swap_strand(std::size_t number, Strand strand) {
  const std::lock_guard guard(lock_);
  strands_.resize(std::max(strands_.size(), number + 1));
  return std::exchange(strands_[number], strand);
}

void Forked::close() {
  first_.count_elsewhere(crew_.bytes() - earlier_bytes_);
  crew_.hand_in(first_);
}

Region* Forked::tape(bool is_serial) {
  auto* region = new (first_.allocate_tape(sizeof(Region) + (strands_.size() * sizeof(Strand))))
      Region{&crew_, team.tickets, strands_.size(), is_serial, team.synchronises || team.tickets != 0};
  std::uninitialized_copy(strands_.begin(), strands_.end(), reinterpret_cast<Strand*>(region + 1));
  return region;
}

Reversing::Reversing(Arena& first, const Region& region)
    : first_(first), region_(region), team_(static_cast<int>(region.size), region.is_serial, outer_) {
  team_.tickets = region.tickets;
  if (outer_) outer_->unlock_if_serial();
  PrivateBuffer::of_this_thread().flush_all();
}

Reversing::~Reversing() {
  if (outer_) outer_->lock_if_serial();
  region_.crew->hand_in(first_);
}

}  // namespace ebb::detail
