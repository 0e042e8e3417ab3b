#include "runtime/checkpoints/snapshot_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ebb/error.hpp>
#include <ebb/memory.hpp>
#include <filesystem>
#include <system_error>

namespace ebb::detail {
namespace {

/// The file grows by slabs of this size, each of which is one mapping.
constexpr std::size_t slab_bytes = large_chunk;
constexpr std::uintptr_t page_size = 4096;

thread_local std::string chosen_folder;

/// The file has no name, so it goes when it is closed, also after a crash. Returns -1 on failure, with `errno` set.
int open_temporary(const std::string& folder) {
  std::string name = folder + "/ebb-snapshots-XXXXXX";
  const int file = mkostemp(name.data(), O_CLOEXEC);
  if (file >= 0) unlink(name.c_str());
  return file;
}

std::string cannot_write(const std::string& folder, int error) {
  return "cannot write snapshots to '" + folder + "': " + std::generic_category().message(error) +
         "; give ebb::snapshot_folder a folder that can be written and has room";
}

}  // namespace

SnapshotFile::SnapshotFile() : folder_(chosen_folder) {}

SnapshotFile::~SnapshotFile() {
  for (char* slab : slabs_) munmap(slab, slab_bytes);
  if (file_ >= 0) close(file_);
}

// The room is allocated first, since a write to a mapping of a full disk would raise SIGBUS.
void SnapshotFile::add_slab() {
  const int programs_errno = errno;
  const auto offset = static_cast<off_t>(slabs_.size() * slab_bytes);
  if (file_ < 0) file_ = open_temporary(folder_);
  const int error = file_ < 0 ? errno : posix_fallocate(file_, offset, slab_bytes);
  void* slab = error != 0 ? MAP_FAILED : mmap(nullptr, slab_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, offset);
  if (slab == MAP_FAILED) {
    problem_ = cannot_write(folder_, error != 0 ? error : errno);
  } else {
    next_ = slabs_.emplace_back(static_cast<char*>(slab));
  }
  errno = programs_errno;
}

Chunk* SnapshotFile::take() {
  if (spare_) return std::exchange(spare_, spare_->previous);
  if (folder_.empty()) return nullptr;
  if (problem_.empty() && (slabs_.empty() || next_ == slabs_.back() + slab_bytes)) add_slab();
  if (!problem_.empty()) return nullptr;
  return new (std::exchange(next_, next_ + usual_chunk)) Chunk{nullptr, usual_chunk, 0, pool_number};
}

void SnapshotFile::page_out(const char* begin, const char* end) {
  char* page = const_cast<char*>(begin - (reinterpret_cast<std::uintptr_t>(begin) % page_size));
  madvise(page, end - page, MADV_DONTNEED);
}

}  // namespace ebb::detail

std::string ebb::snapshot_folder(const std::string& folder) {
  if (folder.empty()) return std::exchange(detail::chosen_folder, {});
  const int file = detail::open_temporary(folder);
  if (file < 0) throw Error(detail::cannot_write(folder, errno));
  close(file);
  return std::exchange(detail::chosen_folder, std::filesystem::absolute(folder).string());
}
