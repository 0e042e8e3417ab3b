// What retargeted device code and the emulator's runtime know of each other.
#pragma once

#include <cstdint>

namespace emulator {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned most_threads_in_block = 1024;

/// Fills whatever holds no value yet. It reads as a NaN in either precision.
inline constexpr unsigned char garbage = 0xff;

/// The numbers are those of NVPTX's address spaces.
enum class Space : unsigned { generic = 0, global = 1, shared = 3, constant = 4, local = 5 };

enum class Access : unsigned { read, write, atomic };

enum class Register : unsigned {
  // clang-format off
  thread_x, thread_y, thread_z, threads_x, threads_y, threads_z,
  block_x, block_y, block_z, blocks_x, blocks_y, blocks_z,
  lane, warp, lanes_in_warp, lane_bit, lanes_below, lanes_up_to, lanes_from, lanes_above,
  dynamic_shared_bytes, clock,
  // clang-format on
};

enum class Barrier : unsigned { wait, count, all, any };

enum class WarpOperation : unsigned {
  // clang-format off
  barrier, active_mask,
  shuffle_index, shuffle_up, shuffle_down, shuffle_xor,
  ballot, all, any, uniform, match_any, match_all,
  sum, min, max, unsigned_min, unsigned_max, bits_and, bits_or, bits_xor,
  // clang-format on
};

/// An index into `Program::places`. Each instruction has its own.
enum class Place : unsigned {};
inline constexpr Place in_libdevice{0};

// Every member of these tables is one word wide.

template <class T>
struct Table {
  const T* first;
  std::uint64_t count;

  [[nodiscard]] const T* begin() const { return first; }
  [[nodiscard]] const T* end() const { return first + count; }
};

struct Variable {
  const char* symbol;
  const char* name;
  char* address;
  std::uint64_t bytes;
  std::uint64_t space;
};

struct Kernel {
  const char* symbol;
  const char* name;
  void (*entry)(void** arguments);
  std::uint64_t most_threads;
  Table<Variable> shared;
  Table<std::uint64_t> parameter_bytes;
};

struct Program {
  Table<Kernel> kernels;
  Table<Variable> variables;  ///< All but the shared ones.
  Table<const char*> places;
};

extern "C" {

extern const Program emulator_program;
extern char emulator_dynamic_shared[];

/// Checks an access, and returns where its bytes really are. `incoming` is what a write is about to store.
void* emulator_access(const void* address, std::uint64_t bytes, unsigned alignment, Access access, Space space,
                      const void* incoming, Place place);
void emulator_copy(void* target, unsigned target_alignment, const void* source, unsigned source_alignment,
                   std::uint64_t bytes, Place place);
void emulator_fill(void* target, unsigned alignment, unsigned byte, std::uint64_t bytes, Place place);
unsigned emulator_is_in(Space space, const void* address);

std::uint64_t emulator_register(Register which);
unsigned emulator_barrier(Barrier kind, unsigned is_aligned, unsigned id, unsigned vote, Place place);
/// The result is in the low half, and the instruction's predicate above it. `lane` and `bounds` are a shuffle's.
std::uint64_t emulator_warp(WarpOperation operation, unsigned mask, std::uint64_t value, unsigned lane, unsigned bounds,
                            Place place);

int emulator_vprintf(const char* format, const char* arguments);
[[noreturn]] void emulator_assertfail(const char* message, const char* file, unsigned line, const char* function);
[[noreturn]] void emulator_trap();
}

}  // namespace emulator
