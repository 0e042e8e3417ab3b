#include "runtime/threads/region.hpp"

#include <new>

namespace ebb::detail {

Forked::Forked(Arena& first, bool is_taped) : first_(first), crew_(Crew::of(first)), earlier_bytes_(crew_.bytes()) {
  if (is_taped) crew_.rewind_with(first);
  if (Team::current()) Team::current()->synchronises = true;
  crew_.allow(first);
  for (std::size_t number = 0; number < crew_.members().size(); ++number) crew_.members()[number].strand.reset();
}

void Forked::close() {
  first_.count_elsewhere(crew_.bytes() - earlier_bytes_);
  crew_.hand_in(first_);
}

Region* Forked::tape(bool is_serial) {
  PerThread<ThreadArena>& members = crew_.members();
  std::size_t size = members.size();
  while (size > 0 && !members[size - 1].strand) --size;
  auto* region = new (first_.allocate_tape(sizeof(Region) + (size * sizeof(Strand))))
      Region{&crew_, team.tickets, size, is_serial, team.synchronises || team.tickets != 0};
  for (std::size_t number = 0; number < size; ++number)
    new (reinterpret_cast<Strand*>(region + 1) + number) Strand(members[number].strand.value_or(Strand{}));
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
