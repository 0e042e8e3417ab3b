// The functions that retargeted code calls.
#include <cstring>
#include <regex>

#include "grid.hpp"
#include "report.hpp"

namespace emulator {
namespace {

const char* name_of(Space space) {
  return space == Space::global   ? "global"
         : space == Space::shared ? "shared"
         : space == Space::local  ? "local"
                                  : "constant";
}

const char* real_text(const char* address) {
  const Region* region = Memory::get().find(address);
  return region ? region->content + region->offset_of(address) : address;
}

/// printf's arguments lie one after another, each aligned to its size.
template <class T>
T next_argument(const char* arguments, std::size_t& offset) {
  offset = (offset + sizeof(T) - 1) / sizeof(T) * sizeof(T);
  T value;
  std::memcpy(static_cast<void*>(&value), arguments + offset, sizeof(T));
  offset += sizeof(T);
  return value;
}

}  // namespace

void* emulator_access(const void* address, std::uint64_t bytes, unsigned alignment, Access access, Space space,
                      const void* incoming, Place place) {
  Grid& grid = Grid::get();
  if (access == Access::atomic) grid.yield();
  // The device has no instruction that needs more.
  constexpr unsigned widest_alignment = 16;
  if ((reinterpret_cast<std::uintptr_t>(address) & (std::min(alignment, widest_alignment) - 1)) != 0)
    report("misaligned ", access, " of ", bytes, " bytes at ", Memory::get().locate(address), "\n  at ", place);

  const bool is_local = grid.fibre().holds(address, bytes);
  Region* region = is_local ? nullptr : Memory::get().find(address);
  if (!is_local && !(region && region->holds(address, bytes)))
    report("out-of-bounds ", access, " of ", bytes, " bytes at ", Memory::get().locate(address), "\n  at ", place);
  const Space actual = is_local ? Space::local : region->space;
  if (space != Space::generic && space != actual)
    report(access, " of ", name_of(actual), " memory as if it were ", name_of(space), "\n  at ", place);
  if (is_local) {
    if (access == Access::atomic) report("atomic on the thread's own stack\n  at ", place);
    return const_cast<void*>(address);
  }

  if (region->is_awaited)
    report(access, " before the stream has allocated the memory, at ", Memory::get().locate(address), "\n  at ", place);
  if (region->origin == Origin::device && region->device != grid.device())
    report(access, " of another device's memory, at ", Memory::get().locate(address), "\n  at ", place);
  const std::size_t offset = region->offset_of(address);
  if (actual != Space::constant) {
    races.check(*region, offset, bytes, access, static_cast<const char*>(incoming), grid.rank(), place);
  } else if (access != Access::read) {
    report(access, " to constant memory, at ", Memory::get().locate(address), "\n  at ", place);
  }
  return region->content + offset;
}

void emulator_copy(void* target, unsigned target_alignment, const void* source, unsigned source_alignment,
                   std::uint64_t bytes, Place place) {
  if (bytes == 0) return;
  const void* from = emulator_access(source, bytes, source_alignment, Access::read, Space::generic, nullptr, place);
  std::memmove(emulator_access(target, bytes, target_alignment, Access::write, Space::generic, from, place), from,
               bytes);
}

void emulator_fill(void* target, unsigned alignment, unsigned byte, std::uint64_t bytes, Place place) {
  std::array<unsigned char, 256> piece{};
  piece.fill(byte);
  for (std::uint64_t done = 0; done < bytes; done += piece.size()) {
    const std::size_t count = std::min(piece.size(), bytes - done);
    char* start = static_cast<char*>(target) + done;
    std::memset(emulator_access(start, count, alignment, Access::write, Space::generic, piece.data(), place),
                static_cast<int>(byte), count);
  }
}

unsigned emulator_is_in(Space space, const void* address) {
  if (Grid::get().fibre().holds(address, 1)) return space == Space::local;
  const Region* region = Memory::get().find(address);
  return space == (region ? region->space : Space::global);
}

std::uint64_t emulator_register(Register which) { return Grid::get().read(which); }

unsigned emulator_barrier(Barrier kind, unsigned is_aligned, unsigned id, unsigned vote, Place place) {
  return Grid::get().meet(BarrierRequest{kind, is_aligned != 0, id, vote != 0, place});
}

std::uint64_t emulator_warp(WarpOperation operation, unsigned mask, std::uint64_t value, unsigned lane, unsigned bounds,
                            Place place) {
  return Grid::get().meet(WarpRequest{operation, mask, value, lane, bounds, place});
}

/// Returns the number of arguments, as the device does.
int emulator_vprintf(const char* format, const char* arguments) {
  static const std::regex piece("[^%]+|%%|%[-+ #0-9.]*([lzjt]+|h*)([a-zA-Z])");
  format = real_text(format);
  int count = 0;
  std::size_t offset = 0;
  for (std::cregex_iterator match(format, format + std::strlen(format), piece), end; match != end; ++match) {
    const std::string text = match->str();
    if (!(*match)[2].matched) {
      std::fputs(text == "%%" ? "%" : text.c_str(), stdout);
      continue;
    }
    ++count;
    if (std::strchr("aAeEfFgG", text.back())) {
      std::printf(text.c_str(), next_argument<double>(arguments, offset));
    } else if (text.back() == 's') {
      std::printf(text.c_str(), real_text(next_argument<const char*>(arguments, offset)));
    } else if (text.find_first_of("lzjtp") != std::string::npos) {
      std::printf(text.c_str(), next_argument<long long>(arguments, offset));
    } else {
      std::printf(text.c_str(), next_argument<int>(arguments, offset));
    }
  }
  return count;
}

void emulator_assertfail(const char* message, const char* file, unsigned line, const char* function) {
  std::fprintf(stderr, "%s:%u: %s: Assertion `%s` failed.\n%s", real_text(file), line, real_text(function),
               real_text(message), whereabouts().c_str());
  Grid::get().fail(cudaErrorAssert);
}

void emulator_trap() { Grid::get().fail(cudaErrorLaunchFailure); }

}  // namespace emulator
