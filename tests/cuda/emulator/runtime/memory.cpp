#include "memory.hpp"

#include <sys/mman.h>

#include <csignal>
#include <cstring>
#include <new>

#include "report.hpp"

namespace emulator {
namespace {

/// Device addresses are never used again, so a pointer to freed memory stays invalid.
constexpr std::size_t address_range = std::size_t{1} << 40;
constexpr std::size_t gap_bytes = 1 << 20;
constexpr std::align_val_t alignment{256};

void on_segmentation_fault(int signal, siginfo_t* fault, void* /*context*/) {
  if (Memory::get().is_device_address(fault->si_addr))
    report("host code touched device memory, at ", Memory::get().locate(fault->si_addr));
  std::fputs(whereabouts().c_str(), stderr);
  std::signal(signal, SIG_DFL);
}

}  // namespace

char* reserve(std::size_t bytes, int protection) {
  void* start = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) report("cannot reserve ", bytes, " bytes of the host's addresses");
  return static_cast<char*>(start);
}

Region::Region(std::string description, char* first, char* real, std::size_t size, Space in, Origin from)
    : name(std::move(description)), address(first), content(real), bytes(size), space(in), origin(from) {}

Region::~Region() {
  if (cells_) munmap(cells_, history_bytes());
  if (origin != Origin::variable) operator delete(content, alignment);
}

Cell* Region::cells() {
  if (!cells_) cells_ = reinterpret_cast<Cell*>(reserve(history_bytes(), PROT_READ | PROT_WRITE));
  return cells_;
}

void Region::forget_accesses() {
  if (cells_) std::memset(cells_, 0, history_bytes());
}

Memory::Memory() : addresses_(reserve(address_range, PROT_NONE)) {
  for (const Variable& variable : emulator_program.variables)
    add_variable(std::string("the variable '") + variable.name + "'", variable.address, variable.bytes,
                 static_cast<Space>(variable.space));
  struct sigaction action{};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
}

void* Memory::allocate(std::size_t bytes, Origin origin) {
  if (bytes > free_bytes()) return nullptr;
  char* content = static_cast<char*>(operator new(bytes, alignment));
  std::memset(content, garbage, bytes);
  char* address = content;
  if (origin == Origin::device) {
    address = addresses_ + addresses_used_ + gap_bytes;
    addresses_used_ += ((bytes / gap_bytes) + 2) * gap_bytes;
    if (addresses_used_ > address_range) report("the program has made too many allocations");
  }
  if (origin != Origin::pinned) used_ += bytes;
  regions_.try_emplace(address, "an allocation of " + std::to_string(bytes) + " bytes", address, content, bytes,
                       Space::global, origin);
  return address;
}

void Memory::add_variable(const std::string& name, char* address, std::size_t bytes, Space space) {
  regions_.try_emplace(address, name + " of " + std::to_string(bytes) + " bytes", address, address, bytes, space,
                       Origin::variable);
}

void Memory::remove(Region& region) {
  if (region.origin == Origin::device || region.origin == Origin::managed) used_ -= region.bytes;
  recent_ = {};
  regions_.erase(region.address);
}

void Memory::remove_allocations() {
  std::erase_if(regions_, [](const auto& entry) { return entry.second.origin != Origin::variable; });
  recent_ = {};
  used_ = 0;
}

Region* Memory::search(const void* address) {
  auto next = regions_.upper_bound(address);
  if (next == regions_.begin()) return nullptr;
  Region& region = (--next)->second;
  if (!region.holds(address, 1)) return nullptr;
  return recent_[searches_++ % recent_.size()] = &region;
}

std::string Memory::locate(const void* address) const {
  const Region* nearest = nullptr;
  std::size_t least = gap_bytes / 2;
  for (const auto& [start, region] : regions_) {
    const std::size_t offset = region.offset_of(address);
    const std::size_t distance = offset < region.bytes ? 0 : std::min(offset - region.bytes + 1, -offset);
    if (distance >= least) continue;
    least = distance;
    nearest = &region;
  }
  std::ostringstream text;
  if (nearest) {
    text << "byte " << static_cast<std::ptrdiff_t>(nearest->offset_of(address)) << " of " << nearest->name;
  } else {
    text << address
         << (is_device_address(address) ? ", which is freed or was never allocated"
                                        : ", which is the host's memory, another thread's stack or nothing");
  }
  return text.str();
}

bool Memory::is_device_address(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(addresses_) < address_range;
}

}  // namespace emulator
