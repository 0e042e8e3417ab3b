// Describes one launch of a derivative: its shape, its arguments, and the kernels from which the launcher chooses.
#pragma once

#include <cstring>
#include <ebb/detail/cuda/thread.hpp>
#include <map>
#include <mutex>
#include <string>

namespace ebb {

/// The configuration of a launch: the values that go between <<< and >>> in the plain launch.
struct Launch {
  template <class Bytes = std::size_t>
  Launch(dim3 blocks, dim3 threads, Bytes dynamic_shared_bytes = 0, cudaStream_t on = nullptr,
         const char* file_name = __builtin_FILE_NAME(), int line_number = __builtin_LINE())
      : grid(blocks),
        block(threads),
        shared_bytes(dynamic_shared_bytes),
        stream(on),
        file(file_name),
        line(line_number) {}

  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
  const char* file;  ///< Errors name this file and line.
  int line;
};

namespace detail::cuda {

/// The first parameter of every derivative kernel.
struct Workspace {
  char* tape = nullptr;  ///< The measuring kernel stores the largest tape size here.
  char* scratch = nullptr;
  std::size_t tape_bytes = 0;  ///< This size and the next are for each thread.
  std::size_t scratch_bytes = 0;
  unsigned shared_bytes = 0;
  bool propagates = false;
};

/// Under `split`, a thread's tape starts with its frame and the address of shared memory.
inline constexpr std::size_t split_header_bytes = 2 * word;

/// One version of a kernel's derivative.
struct Version {
  const void* derivative;
  const void* unbounded;  ///< The derivative without a limit on its registers. It may be empty (KernelNeeds).
  const void* measure;
  const void* describe;
};

/// All versions of a kernel's derivative, with a cache of what the device has reported about them.
struct Kernels {
  Mode mode;
  ArgumentSet named;
  Version general;
  Version apart;
  std::mutex lock{};
  std::map<std::pair<int, const Version*>, KernelNeeds> needs{};  ///< The key is the device and the version.
  /// The key is all that the measuring kernel can read.
  std::map<std::string, std::size_t> measured{};
};

struct Argument {
  enum class Kind : std::uint8_t { passive, value, pointer };

  void* address;
  std::size_t bytes;
  std::size_t element_bytes;  ///< The size of what a pointer argument points to.
  Kind kind;
  void* companion;

  [[nodiscard]] char* pointer() const {
    char* value = nullptr;
    if (kind == Kind::pointer) std::memcpy(static_cast<void*>(&value), address, sizeof value);
    return value;
  }
};

}  // namespace detail::cuda
}  // namespace ebb
