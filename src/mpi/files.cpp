#include "mpi/files.hpp"

#include "mpi/blocking.hpp"
#include "mpi/requests.hpp"

namespace ebb::detail::mpi {
namespace {

std::map<MPI_File, std::shared_ptr<Communicator>>& open_files() {
  static auto& all = *new std::map<MPI_File, std::shared_ptr<Communicator>>;
  return all;
}

std::shared_ptr<Communicator> ranks_of(MPI_File file) {
  const auto guard = lock();
  const auto found = open_files().find(file);
  return found == open_files().end() ? nullptr : found->second;
}

class FileTransfer : public PlainTransfer {
 public:
  explicit FileTransfer(const std::shared_ptr<Communicator>& comm) { all_here_.vote({0}, comm); }

  bool waits_for_ranks() override { return !all_here_.has_landed(); }

 private:
  Flight all_here_;
};

}  // namespace

void wait_for_all(MPI_File file) {
  if (const auto comm = ranks_of(file)) wait_for_all(comm->forwards);
}

void track_collective(MPI_File file, MPI_Request request, const char* name) {
  const auto comm = ranks_of(file);
  if (!comm) return;
  Call call{name, Timing::started};
  call.comm = comm->forwards;
  track(request, std::make_unique<FileTransfer>(comm), call);
}

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" {

int MPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  wait_for_all(comm);
  const int result = PMPI_File_open(comm, name, mode, info, file);
  if (result != MPI_SUCCESS) return result;
  auto own = std::make_shared<Communicator>(comm);
  const auto guard = lock();
  open_files()[*file] = std::move(own);
  return result;
}

int MPI_File_close(MPI_File* file) {
  const auto comm = ranks_of(*file);
  wait_for_all(*file);
  {
    const auto guard = lock();
    open_files().erase(*file);
  }
  return PMPI_File_close(file);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
