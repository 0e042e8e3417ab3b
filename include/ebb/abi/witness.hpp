// The interface of the witness, a run-time check that notices when opaque code changes a number that the derivative
// uses.
#pragma once

#include <ebb/abi/arena.hpp>
#include <ebb/abi/exports.hpp>

namespace ebb::detail {

class Witness;

/// A load, a store or one end of a copy.
struct WitnessedAccess {
  const char* place;
  ArgumentSet input;  ///< The argument that the access reads, if the function only reads that argument.
  bool is_active;     ///< Set if the access moves derivatives where the memory has them.
  bool is_output;     ///< Set if the access writes an argument's memory that lasts until the function returns.
};

/// A call of opaque code that may write any shared memory, or a wait for another thread.
struct WitnessedWriter {
  const char* description;
  bool is_informed;  ///< Set if the writer may know a number that has a derivative.
};

namespace support {

/// Starts a witness. An export continues with the witness of its caller.
void open_witness(Arena& arena, bool is_export);
Witness* witness_of(Arena& arena);

/// Reports the problem that the witness has found, if any.
void close_witness(Arena& arena);

/// Each of these announces `count` runs of `bytes` bytes, which lie `stride` apart. A read is announced before it
/// happens, and a write afterwards.
void witness_read(Witness& witness, const WitnessedAccess& access, const char* address, std::size_t bytes,
                  std::ptrdiff_t stride, std::size_t count, bool has_shadow);
void witness_write(Witness& witness, const WitnessedAccess& access, const char* address, std::size_t bytes,
                   std::ptrdiff_t stride, std::size_t count, bool has_shadow);

void witness_writer(Witness& witness, const WitnessedWriter& writer);

/// Announces that the next call may change memory in ways that the derivative follows and the witness does not.
void witness_looks_away(Witness& witness);

}  // namespace support
}  // namespace ebb::detail
