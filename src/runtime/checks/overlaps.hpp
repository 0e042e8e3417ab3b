// Lets the threads of a parallel region share the ledger of the thread that starts the region. The ledger records which
// memory a derivative has written; see overlaps.cpp.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

namespace ebb::detail {

class Ledger;

class SharedLedger {
 public:
  SharedLedger();

  /// While a Writer exists, the accesses that its thread announces go to the shared ledger, in batches.
  class Writer {
   public:
    struct Entry {
      std::uintptr_t begin;
      std::uintptr_t end;
      std::int64_t stride;
      std::int64_t width;
      std::int64_t shadow;
      std::uint32_t how;
      const char* place;
    };

    explicit Writer(SharedLedger& shared);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer();

    void add(const Entry& entry);

   private:
    void flush();

    SharedLedger& shared_;
    Ledger* own_;
    Writer* outer_;
    std::vector<Entry> batch_;
  };

 private:
  Ledger* ledger_;
  std::mutex mutex_;
};

}  // namespace ebb::detail
