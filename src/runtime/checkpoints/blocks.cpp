#include "runtime/checkpoints/blocks.hpp"

#include <algorithm>

namespace ebb::detail {
namespace {

/// This alignment is enough for any vector instruction.
constexpr std::size_t least_alignment = 64;

/// The approximate bytes that `by_serial_` and `by_address_` spend on one block.
constexpr std::size_t bookkeeping_bytes = 192;

}  // namespace

Blocks::~Blocks() {
  drop_from(0);
  for (const auto& [bytes, spare] : spares_) give_back(spare);
  for (const Release& release : older_) release.carry_out();
}

Blocks::Piece Blocks::allocate(std::size_t bytes, std::size_t alignment) {
  bytes = std::max<std::size_t>(bytes, 1);
  alignment = std::max(alignment, least_alignment);
  const Piece piece{static_cast<char*>(memory_.allocate(bytes, alignment)), bytes, alignment};
  bytes_ += bytes;
  return piece;
}

void Blocks::give_back(const Piece& piece) {
  bytes_ -= piece.bytes;
  if (piece.alignment != 0) memory_.deallocate(piece.memory, piece.bytes, piece.alignment);
}

void* Blocks::add(std::int64_t serial, void* programs, std::size_t bytes, std::size_t alignment) {
  const auto [entry, is_new] = by_serial_.try_emplace(serial);
  Piece& primal = entry->second.primal;
  if (!is_new) return primal.memory;
  primal = programs ? Piece{static_cast<char*>(programs), bytes} : allocate(bytes, alignment);
  bytes_ += bookkeeping_bytes + (programs ? bytes : 0);
  by_address_[primal.memory] = entry;
  return primal.memory;
}

void* Blocks::shadow_of(std::int64_t serial, std::size_t bytes, bool is_reusable) {
  Block& block = by_serial_.at(serial);
  if (block.shadow.memory) return block.shadow.memory;
  block.is_reusable = is_reusable;
  const auto spare = is_reusable ? spare_for(bytes) : spares_.end();
  if (spare != spares_.end()) return (block.shadow = take_spare(spare)).memory;
  block.shadow = allocate(bytes, 0);
  return std::memset(block.shadow.memory, 0, bytes);
}

Blocks::Spares::iterator Blocks::spare_for(std::size_t bytes) {
  const auto fit = spares_.lower_bound(bytes);
  return fit != spares_.end() && fit->first / 2 <= bytes ? fit : spares_.end();
}

Blocks::Piece Blocks::take_spare(Spares::iterator spare) {
  spare_bytes_ -= spare->first;
  return spares_.extract(spare).mapped();
}

void Blocks::pass_on_shadow(Block& block) {
  if (!block.is_reusable) return;
  const Piece shadow = std::exchange(block.shadow, {});
  spares_.emplace(shadow.bytes, shadow);
  spare_bytes_ += shadow.bytes;
}

void Blocks::drop_outgrown_spare(std::size_t bytes) {
  const auto larger = spares_.lower_bound(bytes);
  if (spare_for(bytes) == spares_.end() && larger != spares_.begin()) give_back(take_spare(std::prev(larger)));
}

Blocks::BySerial::iterator Blocks::drop(BySerial::iterator entry) {
  const Block& block = entry->second;
  by_address_.erase(block.primal.memory);
  if (block.release.function) block.release.carry_out();
  give_back(block.primal);
  give_back(block.shadow);
  bytes_ -= bookkeeping_bytes;
  return by_serial_.erase(entry);
}

bool Blocks::free(const Release& release, std::int64_t recent, std::int64_t now) {
  const auto found = by_address_.find(release.block);
  if (found == by_address_.end()) {
    if (release.block) older_.push_back(release);
  } else if (found->second->first >= recent) {
    pass_on_shadow(found->second->second);
    drop(found->second);
    return false;
  } else {
    found->second->second.release = release;
    found->second->second.freed_at = now;
  }
  return true;
}

void Blocks::free_again(void* block, std::int64_t recent, bool is_taping) {
  const auto found = by_address_.find(block);
  if (found == by_address_.end() || found->second->first < recent) return;
  pass_on_shadow(found->second->second);
  if (is_taping) spent_.push_back(std::exchange(found->second->second.shadow, {}));
  drop(found->second);
}

void Blocks::drop_from(std::int64_t serial) {
  for (auto entry = by_serial_.lower_bound(serial); entry != by_serial_.end();) entry = drop(entry);
  for (const Piece& shadow : spent_) give_back(shadow);
  spent_.clear();
}

void Blocks::drop_between(std::int64_t first, std::int64_t end) {
  for (auto entry = by_serial_.lower_bound(first); entry != by_serial_.end() && entry->first < end;) {
    const Block& block = entry->second;
    entry = block.release.function && block.freed_at < end ? drop(entry) : std::next(entry);
  }
}

void Blocks::add_to_final(UndoLog& log) const {
  for (const auto& [serial, block] : by_serial_) {
    log.ignore(block.shadow.memory, block.shadow.bytes);
    if (block.release.function) {
      log.ignore(block.primal.memory, block.primal.bytes);
    } else {
      log.save(block.primal.memory, block.primal.bytes);
    }
  }
}

}  // namespace ebb::detail
