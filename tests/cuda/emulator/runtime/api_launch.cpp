// libcudart: registering kernels and variables, and launching.
#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "api.hpp"
#include "grid.hpp"
#include "report.hpp"

namespace emulator {
namespace {

struct Function {
  const Kernel* kernel;
  std::size_t static_shared_bytes;
  std::size_t most_dynamic_shared_bytes;
};

/// By the host's address for each.
struct Registry {
  std::map<const void*, Function> functions;
  std::map<const void*, void*> variables;
};

Registry& registry() {
  static auto* made = new Registry;
  return *made;
}

template <class Row>
const Row* row_named(const Table<Row>& table, const char* symbol) {
  const Row* row = std::ranges::find_if(table, [&](const Row& each) { return std::strcmp(each.symbol, symbol) == 0; });
  return row == table.end() ? nullptr : row;
}

template <class Body>
cudaError_t with_function(const void* stub, const Body& body) {
  return api_call([&] {
    const auto found = registry().functions.find(stub);
    return found == registry().functions.end() ? cudaErrorInvalidDeviceFunction : body(found->second);
  });
}

bool is_within(dim3 extents, dim3 limits) {
  return volume_of(extents) > 0 && extents.x <= limits.x && extents.y <= limits.y && extents.z <= limits.z;
}

struct Configuration {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

thread_local std::vector<Configuration> configurations;

/// A copy of a launch's arguments, since the caller's own may be gone when the kernel runs.
class Arguments {
 public:
  Arguments(const Kernel& kernel, void* const* given) {
    for (const std::uint64_t bytes : kernel.parameter_bytes)
      std::memcpy(values_.emplace_back((bytes / sizeof(Aligned)) + 1).data(), *given++, bytes);
  }

  std::vector<void*> addresses() {
    std::vector<void*> all(values_.size());
    std::ranges::transform(values_, all.begin(), [](std::vector<Aligned>& value) { return value.data(); });
    return all;
  }

 private:
  struct alignas(64) Aligned {
    char bytes[64];
  };

  std::vector<std::vector<Aligned>> values_;
};

}  // namespace

void* device_variable(const void* symbol) {
  const auto found = registry().variables.find(symbol);
  return found == registry().variables.end() ? nullptr : found->second;
}

}  // namespace emulator

using namespace emulator;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the compiler calls these by name
extern "C" {

void** __cudaRegisterFatBinary(void* binary) { return static_cast<void**>(binary); }
void __cudaRegisterFatBinaryEnd(void** /*binary*/) {}
void __cudaUnregisterFatBinary(void** /*binary*/) {}

/// A kernel that the device's half lacks fails when it is launched.
int __cudaRegisterFunction(void** /*binary*/, const void* stub, const char* symbol, const char* /*name*/, int /*limit*/,
                           void* /*thread*/, void* /*block*/, void* /*threads*/, void* /*blocks*/, void* /*warp*/) {
  const Kernel* kernel = row_named(emulator_program.kernels, symbol);
  if (!kernel) return 0;
  std::size_t shared = 0;
  for (const Variable& variable : kernel->shared) shared += variable.bytes;
  if (shared > default_shared_bytes)
    report(kernel->name, " has ", shared, " bytes of static shared memory, and the device allows ",
           default_shared_bytes);
  registry().functions[stub] = {kernel, shared, default_shared_bytes - shared};
  return 0;
}

void __cudaRegisterVar(void** /*binary*/, const void* on_host, const char* symbol, const char* /*name*/,
                       int /*is_extern*/, std::size_t /*bytes*/, int /*is_constant*/, int /*is_global*/) {
  if (const Variable* variable = row_named(emulator_program.variables, symbol))
    registry().variables[on_host] = variable->address;
}

unsigned __cudaPushCallConfiguration(dim3 blocks, dim3 threads, std::size_t shared_bytes, cudaStream_t stream) {
  configurations.push_back({blocks, threads, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* blocks, dim3* threads, std::size_t* shared_bytes, cudaStream_t* stream) {
  if (configurations.empty()) report("a kernel was called without a launch configuration");
  const Configuration& last = configurations.back();
  *blocks = last.blocks;
  *threads = last.threads;
  *shared_bytes = last.shared_bytes;
  *stream = last.stream;
  configurations.pop_back();
  return cudaSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

/// As on a GPU, it is a call that waits that learns of the kernel's failure.
cudaError_t cudaLaunchKernel(const void* stub, dim3 blocks, dim3 threads, void** arguments, size_t shared_bytes,
                             cudaStream_t handle) {
  return with_function(stub, [&](const Function& function) {
    Stream& stream = Streams::get().find(handle);
    if (stream.device != current_device) return cudaErrorInvalidResourceHandle;
    if (!is_within(blocks, {INT32_MAX, UINT16_MAX, UINT16_MAX}) || !is_within(threads, {1024, 1024, 64}) ||
        volume_of(threads) > most_threads_in_block)
      return cudaErrorInvalidConfiguration;
    if (volume_of(threads) > function.kernel->most_threads || shared_bytes > function.most_dynamic_shared_bytes)
      return cudaErrorInvalidValue;
    Streams::get().submit(stream, [=, kernel = function.kernel, device = stream.device,
                                   copies = Arguments(*function.kernel, arguments)]() mutable {
      lasting_error = Grid::get().run({kernel, blocks, threads, copies.addresses().data(), shared_bytes, device});
    });
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* shape, const void* stub, void** arguments) {
  if (shape->numAttrs != 0) report("unknown launch attribute ", shape->attrs->id);
  return cudaLaunchKernel(stub, shape->gridDim, shape->blockDim, arguments, shape->dynamicSmemBytes, shape->stream);
}

/// It is the least that a kernel which can be launched gets.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int /*threads*/,
                                                                   size_t /*shared_bytes*/, unsigned /*flags*/) {
  return with_function(stub, [&](const Function&) { return answer(blocks, 1); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return with_function(stub, [&](const Function& function) {
    cudaFuncAttributes found{};
    found.sharedSizeBytes = function.static_shared_bytes;
    found.maxDynamicSharedSizeBytes = static_cast<int>(function.most_dynamic_shared_bytes);
    found.maxThreadsPerBlock = static_cast<int>(function.kernel->most_threads);
    found.numRegs = 32;  // Kokkos divides by this number.
    found.ptxVersion = found.binaryVersion = 90;
    return answer(attributes, found);
  });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return with_function(stub, [&](Function& function) {
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return cudaSuccess;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) report("unknown function attribute ", attribute);
    if (value < 0 || function.static_shared_bytes + value > most_shared_bytes) return cudaErrorInvalidValue;
    function.most_dynamic_shared_bytes = value;
    return cudaSuccess;
  });
}
