#include "runtime/checkpoints/undo_log.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ebb::detail {
namespace {

constexpr std::size_t map_node_bytes = 48;

}  // namespace

UndoLog::~UndoLog() {
  while (Chunk* chunk = chunk_) {
    chunk_ = chunk->previous;
    SnapshotFile::holds(*chunk) ? file_.give_back(chunk) : give_back_chunk(chunk);
  }
}

std::pair<char*, char*> UndoLog::met_around(char* address) const {
  const auto after = known_.upper_bound(address);
  if (after == known_.begin()) return {};
  return *std::prev(after);
}

void UndoLog::save(char* begin, std::size_t bytes, const char* content) {
  char* const end = begin + bytes;
  if (bytes == 0 || (recent_.first <= begin && end <= recent_.second)) return;
  auto next = known_.upper_bound(begin);
  const auto joined = next != known_.begin() && std::prev(next)->second >= begin
                          ? std::prev(next)
                          : known_.emplace_hint(next, begin, begin);
  for (char*& reached = joined->second; reached < end;) {
    const bool meets_next = next != known_.end() && next->first <= end;
    char* const gap_end = meets_next ? next->first : end;
    if (content) add_image(reached, gap_end - reached, content + (reached - begin));
    reached = meets_next ? next->second : end;
    if (meets_next) next = known_.erase(next);
  }
  recent_ = *joined;
}

void UndoLog::add_chunk(std::size_t bytes) {
  if (chunk_ && SnapshotFile::holds(*chunk_)) {
    saved_ -= chunk_->end() - chunk_->begin();
    SnapshotFile::page_out(chunk_->begin(), chunk_->end());
  }
  Chunk* chunk = file_.take();
  if (!chunk) chunk = take_chunk(std::clamp(std::max(bytes, saved_ / 8), smallest_chunk, usual_chunk));
  chunk->previous = std::exchange(chunk_, chunk);
  next_ = chunk->begin();
}

/// Visits the images in order, and pages out each chunk of the file that it has left.
template <class Use>
void UndoLog::read_images(const Use& use) const {
  const Image* first = images_.data();
  for (const Image& image : images_) {
    use(image);
    if (&image == &images_.back() || (&image)[1].content == image.content + image.bytes) continue;
    if (image.is_filed) SnapshotFile::page_out(first->content, image.content + image.bytes);
    first = &image + 1;
  }
}

void UndoLog::add_image(char* place, std::size_t bytes, const char* content) {
  while (bytes > 0) {
    if (!chunk_ || next_ == chunk_->end()) add_chunk(bytes);
    const std::size_t part = std::min<std::size_t>(bytes, chunk_->end() - next_);
    Image* last = images_.empty() ? nullptr : &images_.back();
    if (last && last->place + last->bytes == place && last->content + last->bytes == next_) {
      last->bytes += part;
    } else {
      images_.push_back({place, next_, static_cast<std::uint32_t>(part), SnapshotFile::holds(*chunk_)});
    }
    std::memcpy(std::exchange(next_, next_ + part), std::exchange(content, content + part), part);
    place += part;
    bytes -= part;
    saved_ += part;
  }
}

void UndoLog::forget(char* begin, std::size_t bytes) {
  char* const end = begin + bytes;
  if (bytes == 0 || !has_met(begin, end)) return;
  const auto range = std::prev(known_.upper_bound(begin));
  if (end < range->second) known_.emplace_hint(std::next(range), end, range->second);
  range->second = begin;
  if (range->first == begin) known_.erase(range);
  recent_ = {};
}

void UndoLog::save_like(const UndoLog& other) {
  for (const Image& image : other.images_) save(image.place, image.bytes);
}

void UndoLog::append(const UndoLog& later) {
  later.read_images([&](const Image& image) { save(image.place, image.bytes, image.content); });
  for (const auto& [begin, end] : later.known_) ignore(begin, end - begin);
}

bool UndoLog::includes(const UndoLog& other) const {
  return std::all_of(other.images_.begin(), other.images_.end(),
                     [&](const Image& image) { return has_met(image.place, image.place + image.bytes); });
}

void UndoLog::restore() const {
  // An unchanged range is not written, because the log also saves memory that was only read, which may be read-only.
  read_images([](const Image& image) {
    if (std::memcmp(image.place, image.content, image.bytes) != 0) std::memcpy(image.place, image.content, image.bytes);
  });
}

std::size_t UndoLog::bytes() const {
  return saved_ + (images_.capacity() * sizeof(Image)) + (known_.size() * map_node_bytes);
}

}  // namespace ebb::detail
