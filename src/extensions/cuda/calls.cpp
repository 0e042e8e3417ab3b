#include "extensions/cuda/calls.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// clang-format off
constexpr StringLiteral questions[] = {
    "2int_", "2uint_", "2ll_", "2ull_", "isnan", "isinf", "finite", "signbit", "llr",
};
constexpr StringLiteral bookkeeping[] = {
    "__cudaPushCallConfiguration", "cudaDeviceSynchronize", "cudaDeviceGetAttribute", "cudaEvent", "cudaFuncSet",
    "cudaGetDevice", "cudaGetError", "cudaGetLastError", "cudaMemAdvise", "cudaMemGetInfo", "cudaMemPrefetchAsync",
    "cudaOccupancy", "cudaPeekAtLastError", "cudaSetDevice", "cudaStreamCreate", "cudaStreamDestroy",
    "cudaStreamQuery", "cudaStreamSynchronize", "cudaStreamWaitEvent",
};
// clang-format on

/// Removes the suffix that a function's name has under --default-stream=per-thread.
StringRef without_stream_suffix(StringRef name) { return name.take_front(name.find("_pt")); }

/// Finds a libdevice function's row in the table of partial derivatives. The row for __nv_fast_expf is Exp, and the row
/// for __nv_dadd_rn is NvAdd.
const Partials* libdevice_row(StringRef name, const Library& library) {
  name.consume_front("fast_");
  const auto [operation, rounding] = name.split('_');
  StringRef stem = operation;
  if (!rounding.empty() && !stem.starts_with("fma")) stem = stem.drop_front();
  if (stem == "fdividef") stem = "div";
  for (const StringRef row : {stem, stem.drop_back(stem.ends_with("f") ? 1 : 0)})
    for (const StringRef prefix : {"", "nv"})
      if (const Partials* partials = library.elemental((prefix + row).str())) return partials;
  return nullptr;
}

Callee describe_libdevice(StringRef name, const Library& library) {
  if (any_of(questions, [&](StringRef part) { return name.contains(part); })) return {Role::inert};
  const Partials* partials = libdevice_row(name, library);
  return {partials ? Role::elemental : Role::opaque, partials};
}

std::optional<Callee> describe_nvvm(StringRef name) {
  if (starts_with_any(name, {"barrier.cta.sync.", "barrier.cta.red."}) && name.ends_with(".all"))
    return Callee{.role = Role::inert, .sync = Sync::barrier};
  if (starts_with_any(name, {"barrier", "membar", "fence", "exit"}))
    return Callee{.role = Role::inert, .sync = Sync::unsupported};
  if (name == "bar.warp.sync") return Callee{.role = Role::inert, .sync = Sync::warp};
  if (starts_with_any(name, {"shfl.", "vote.", "match.", "redux.", "elect."}) && name.contains(".sync"))
    return Callee{.sync = Sync::warp};
  if (name.starts_with("mbarrier")) return Callee{.sync = Sync::unsupported};
  return std::nullopt;
}

std::optional<Callee> describe_runtime(StringRef name) {
  if (is_cuda_allocation(name)) return Callee{.role = Role::inert, .is_on_device = true};
  if (starts_with_any(name, bookkeeping)) return Callee{.effects = CallEffects::bookkeeping()};
  const Role role = StringSwitch<Role>(without_stream_suffix(name))
                        .Cases({"cudaMemcpy", "cudaMemcpyAsync"}, Role::copy)
                        .Cases({"cudaMemset", "cudaMemsetAsync"}, Role::fill)
                        .Cases({"cudaFree", "cudaFreeAsync", "cudaFreeHost"}, Role::deallocate)
                        .Default(Role::opaque);
  return role == Role::opaque ? std::nullopt : std::optional(Callee{.role = role, .is_on_device = true});
}

/// CUB caches the device's version behind atomics, which would look like a wait for another thread's numbers.
bool is_cub_query(StringRef name) {
  return name.starts_with("_ZN3cub") && (name.contains("10PtxVersionE") || name.contains("9SmVersionE"));
}

std::optional<unsigned> position_among(const Value& value, ArrayRef<Intrinsic::ID> registers) {
  const auto* call = dyn_cast<CallBase>(&value);
  const auto* found = call ? find(registers, call->getIntrinsicID()) : registers.end();
  return found == registers.end() ? std::nullopt : std::optional<unsigned>(found - registers.begin());
}

}  // namespace

std::optional<Callee> describe_cuda(const Function& function, const Library& library) {
  StringRef name = function.getName();
  if (&function == library.support("note_device_allocation"))
    return Callee{.role = Role::allocate, .size_argument = 1, .is_on_device = true};
  if (&function == library.support("note_device_fill")) return Callee{.role = Role::fill, .is_on_device = true};
  if (!library.is_for_device() && is_cub_query(name)) return Callee{.effects = CallEffects::bookkeeping()};
  if (!library.is_for_device()) return function.isDeclaration() ? describe_runtime(name) : std::nullopt;
  if (name == shared_stand_in) return Callee{.role = Role::allocate, .size_argument = 1, .is_per_block = true};
  if (&function == library.support("shuffle_float") || &function == library.support("shuffle_double"))
    return Callee{.role = Role::shuffle, .sync = Sync::warp};
  if (name == "vprintf" || name == "__assertfail") return Callee{.effects = CallEffects::bookkeeping()};
  if (name.consume_front("__nv_") && function.isDeclaration()) return describe_libdevice(name, library);
  return name.consume_front("llvm.nvvm.") ? describe_nvvm(name) : std::nullopt;
}

bool is_cuda_allocation(StringRef name) {
  return is_contained({"cudaMalloc", "cudaMallocAsync", "cudaMallocManaged", "cudaMallocHost", "cudaHostAlloc"},
                      without_stream_suffix(name));
}

std::optional<unsigned> coordinate_of(const Value& value) {
  return position_among(value, {Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
                                Intrinsic::nvvm_read_ptx_sreg_tid_z, Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                Intrinsic::nvvm_read_ptx_sreg_ctaid_y, Intrinsic::nvvm_read_ptx_sreg_ctaid_z});
}

std::optional<unsigned> extent_of(const Value& value) {
  return position_among(value, {Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
                                Intrinsic::nvvm_read_ptx_sreg_ntid_z, Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
                                Intrinsic::nvvm_read_ptx_sreg_nctaid_y, Intrinsic::nvvm_read_ptx_sreg_nctaid_z});
}

}  // namespace ebb::compiler
