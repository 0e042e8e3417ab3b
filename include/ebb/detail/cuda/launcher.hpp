// Starts the derivative of a kernel: checks the adjoints, picks a version, and provides its memory.
#pragma once

#include <algorithm>
#include <ebb/detail/cuda/launch.hpp>
#include <ebb/detail/cuda/memory.hpp>
#include <ebb/detail/requests/boundary.hpp>
#include <vector>

namespace ebb::detail::cuda {

class Launcher {
 public:
  Launcher(Kernels& kernels, const Launch& shape, std::vector<Argument> arguments, std::string place)
      : kernels_(kernels), shape_(shape), arguments_(std::move(arguments)), place_(std::move(place)) {
    check(cudaGetDevice(&device_), place_);
    needs_ = needs_of(kernels.general);
    if (needs_.problem[0] != 0) fail(needs_.problem);
    for (std::size_t index = 0; index < arguments_.size(); ++index) check_companion(index);
    check_identical();
    for (std::size_t index = 0; index < arguments_.size(); ++index)
      if (needs_shadow(index)) add_shadow(arguments_[index]);
    workspace_.shared_bytes = round_up(shape_.shared_bytes, shared_alignment);
    if (kernels.apart.derivative && is_apart(needs_of(kernels.apart)) && has_room_for_records()) {
      version_ = &kernels.apart;
      needs_ = needs_of(kernels.apart);
    }
    derivative_ = can_run_unbounded() ? version_->unbounded : version_->derivative;
    allocate_tape();
  }

  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  ~Launcher() {
    if (!has_left_stream_ || bytes_ == 0) return;
    // No stream orders the frees after the kernel any more, and the kernel may still be running.
    const OnDevice current(device_);
    cudaDeviceSynchronize();
    tape_.reset();
    shadows_.clear();
  }

  /// Runs the derivative, or under `split` its primal half.
  void start() {
    for (const Shadow& shadow : shadows_)
      check(cudaMemsetAsync(shadow.memory.get(), 0, shadow.of.bytes, shape_.stream), place_);
    run(derivative_, workspace_, shape_.stream, shared_bytes_for(needs_));
  }

  /// Runs the reverse half. It waits for the device before and after, since the plain launch's stream may be gone.
  void propagate() {
    const OnDevice current(device_);
    check(cudaDeviceSynchronize(), place_);
    workspace_.propagates = true;
    shape_.stream = nullptr;
    start();
    check(cudaDeviceSynchronize(), place_);
  }

  /// Detaches the launcher's memory from the stream. Call it before the stream is destroyed, if the launcher outlives
  /// it.
  void leave_stream() {
    has_left_stream_ = true;
    tape_.get_deleter() = {};
    for (Shadow& shadow : shadows_) shadow.memory.get_deleter() = {};
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] ArgumentSet written() const { return needs_.written; }

 private:
  struct Shadow {
    Allocation of;
    Buffer memory;
  };

  /// A private stream, which waits for none of the user's streams.
  struct OwnStream {
    cudaStream_t stream = nullptr;

    OwnStream() { cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking); }
    OwnStream(const OwnStream&) = delete;
    OwnStream& operator=(const OwnStream&) = delete;
    ~OwnStream() { cudaStreamDestroy(stream); }
  };

  /// Calls `ask` with zeroed device memory, and returns the Answer that it leaves there.
  template <class Answer, class Ask>
  Answer query(cudaStream_t stream, const Ask& ask) const {
    const Buffer room = allocate(sizeof(Answer), stream, place_, "to prepare its launch");
    check(cudaMemsetAsync(room.get(), 0, sizeof(Answer), stream), place_);
    ask(room.get());
    Answer answer{};
    check(cudaMemcpyAsync(&answer, room.get(), sizeof answer, cudaMemcpyDeviceToHost, stream), place_);
    check(cudaStreamSynchronize(stream), place_);
    return answer;
  }

  KernelNeeds needs_of(const Version& version) {
    const std::lock_guard<std::mutex> guard(kernels_.lock);
    if (const auto known = kernels_.needs.find({device_, &version}); known != kernels_.needs.end())
      return known->second;
    const OwnStream own;
    const auto needs = query<KernelNeeds>(own.stream, [&](void* room) {
      void* parameters[] = {static_cast<void*>(&room)};
      check(cudaLaunchKernel(version.describe, 1, 1, parameters, 0, own.stream), place_);
    });
    return kernels_.needs[{device_, &version}] = needs;
  }

  [[nodiscard]] bool is_named(std::size_t index) const { return contains(kernels_.named | needs_.written, index); }

  void check_companion(std::size_t index) {
    Argument& argument = arguments_[index];
    if (argument.kind == Argument::Kind::passive || !is_named(index)) argument.companion = nullptr;
    if (!argument.companion || attributes_of(argument.companion).devicePointer == argument.companion) return;
    int reaches_host = 0;
    cudaDeviceGetAttribute(&reaches_host, cudaDevAttrPageableMemoryAccessUsesHostPageTables, device_);
    if (reaches_host == 0)
      fail(place_.c_str(), static_cast<int>(index),
           "has an adjoint or tangent that the device cannot reach; allocate it with cudaMalloc, even for one number");
  }

  /// Checks for overlaps between first elements only, since no more of each array is known to exist.
  void check_identical() const {
    std::vector<Region> regions;
    regions.reserve(arguments_.size());
    for (const Argument& argument : arguments_)
      regions.emplace_back(argument.pointer(), argument.companion, argument.element_bytes);
    check_overlaps({kernels_.named, needs_.written, 0, place_.c_str()}, kernels_.mode, regions);
  }

  [[nodiscard]] bool needs_shadow(std::size_t index) const {
    const Argument& argument = arguments_[index];
    if (argument.companion || !argument.pointer() || !is_named(index)) return false;
    for (std::size_t other = 0; other < arguments_.size(); ++other)
      if (other != index && arguments_[other].pointer() == argument.pointer() &&
          (contains(needs_.written, index) || contains(needs_.written, other)))
        return true;
    return contains(needs_.workspaces, index);
  }

  /// The extent of a workspace is not known, so its whole allocation gets a shadow.
  void add_shadow(Argument& argument) {
    const Allocation whole = allocation_of(argument.pointer());
    if (whole.start == 0)
      fail(place_.c_str(), static_cast<int>(&argument - arguments_.data()),
           "is a workspace of unknown size; pass an adjoint or tangent for it, or allocate it with cudaMalloc");
    auto shadow =
        std::find_if(shadows_.begin(), shadows_.end(), [&](const Shadow& known) { return known.of.may_be(whole); });
    if (shadow == shadows_.end()) {
      shadow = shadows_.insert(shadow, {whole, allocate(whole.bytes, shape_.stream, place_, "to shadow a workspace")});
      bytes_ += whole.bytes;
    }
    argument.companion = shadow->memory.get() + whole.offset_of(argument.pointer());
  }

  [[nodiscard]] bool is_apart(const KernelNeeds& needs) const {
    const std::uint64_t extents[] = {shape_.block.x, shape_.block.y, shape_.block.z,
                                     shape_.grid.x,  shape_.grid.y,  shape_.grid.z};
    if (!std::equal(extents, extents + coordinate_count, needs.largest_extents, std::less_equal<>()) ||
        threads() > static_cast<std::size_t>(INT32_MAX) - largest_block)
      return false;
    std::vector<std::pair<Allocation, Allocation>> homes;
    homes.reserve(arguments_.size());
    for (const Argument& argument : arguments_)
      homes.emplace_back(argument.pointer() ? allocation_of(argument.pointer()) : Allocation(),
                         argument.companion ? allocation_of(argument.companion) : Allocation());
    // An unsigned index into so large an array, or a step past its end, may rightly be too large for an `int`.
    constexpr std::size_t most_checked = std::size_t{1} << 30;
    for (std::size_t i = 0; needs.checks_indices != 0 && i < arguments_.size(); ++i)
      if (threads() > most_checked ||
          homes[i].first.bytes / std::max<std::size_t>(arguments_[i].element_bytes, 1) > most_checked)
        return false;
    for (std::size_t i = 0; i < arguments_.size(); ++i)
      for (std::size_t j = 0; j < i; ++j) {
        const Argument &a = arguments_[i], &b = arguments_[j];
        const bool is_written = contains(needs.written, i) || contains(needs.written, j);
        if (is_written && a.pointer() && b.pointer() && homes[i].first.may_be(homes[j].first)) return false;
        if (a.companion && b.companion && (a.pointer() || b.pointer()) && homes[i].second.may_be(homes[j].second))
          return false;
      }
    return true;
  }

  [[nodiscard]] std::size_t block_size() const { return std::size_t{shape_.block.x} * shape_.block.y * shape_.block.z; }

  /// Returns the dynamic shared memory that a version of the derivative takes.
  [[nodiscard]] std::size_t shared_bytes_for(const KernelNeeds& needs) const {
    const std::size_t added = (workspace_.shared_bytes * needs.shadows_dynamic_shared) + needs.shared_bytes +
                              (needs.shared_bytes_per_thread * round_up(block_size(), shared_alignment));
    return added == 0 ? shape_.shared_bytes : workspace_.shared_bytes + added;
  }

  [[nodiscard]] std::size_t most_shared_bytes() const {
    int most = 0;
    check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device_), place_);
    return most;
  }

  /// Whether the version for separate allocations still fits in shared memory with the records of its gathers.
  [[nodiscard]] bool has_room_for_records() {
    const KernelNeeds needs = needs_of(kernels_.apart);
    if (needs.shared_bytes_per_thread == 0) return true;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernels_.apart.derivative), place_);
    return attributes.sharedSizeBytes + shared_bytes_for(needs) <= most_shared_bytes();
  }

  [[nodiscard]] bool can_run_unbounded() const {
    if (needs_.has_unbounded_kernel == 0) return false;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, version_->unbounded), place_);
    return block_size() <= static_cast<std::size_t>(attributes.maxThreadsPerBlock);
  }

  /// Returns the number of threads, with each block rounded up to whole warps.
  [[nodiscard]] std::size_t threads() const {
    return std::size_t{shape_.grid.x} * shape_.grid.y * shape_.grid.z * round_up(block_size(), warp_size);
  }

  std::size_t measure_on(cudaStream_t stream) {
    return query<unsigned long long>(stream, [&](char* room) {
      Workspace workspace = workspace_;
      workspace.tape = room;
      std::size_t total = 0;
      std::size_t free = 0;
      cudaMemGetInfo(&free, &total);
      workspace.tape_bytes = total;  // The measuring kernel gives up at this size.
      run(version_->measure, workspace, stream, shape_.shared_bytes);
    });
  }

  std::size_t measure() {
    if (needs_.tape_size == TapeSize::by_memory) {
      const std::size_t bytes = measure_on(shape_.stream);
      return bytes + (bytes / 8);  // The derivative may round differently, and so loop for longer.
    }
    std::string key;
    const auto add = [&](const void* value, std::size_t bytes) { key.append(static_cast<const char*>(value), bytes); };
    for (const Argument& argument : arguments_) add(argument.address, argument.bytes);
    for (const dim3* extents : {&shape_.grid, &shape_.block}) add(extents, sizeof *extents);
    key += std::to_string(device_) + (version_ == &kernels_.apart ? "a" : "g");
    const std::lock_guard<std::mutex> guard(kernels_.lock);
    if (const auto known = kernels_.measured.find(key); known != kernels_.measured.end()) return known->second;
    constexpr std::size_t most_remembered = 64;
    if (kernels_.measured.size() == most_remembered) kernels_.measured.clear();
    const std::size_t bytes = measure_on(OwnStream().stream);
    return kernels_.measured[key] = bytes;
  }

  void allocate_tape() {
    workspace_.tape_bytes = round_up(needs_.tape_size == TapeSize::fixed ? needs_.tape_bytes : measure(), word) +
                            (kernels_.mode == Mode::split ? split_header_bytes : 0);
    workspace_.scratch_bytes = needs_.scratch_bytes;
    const std::size_t each = workspace_.tape_bytes + workspace_.scratch_bytes;
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(each, threads(), &bytes)) bytes = SIZE_MAX;
    if (bytes == 0) return;
    tape_ = allocate(bytes, shape_.stream, place_,
                     "for its tape: " + std::to_string(each) + " for each of " + std::to_string(threads()) +
                         " threads. Launch fewer threads at a time, and give each array an allocation of its own");
    workspace_.tape = tape_.get();
    workspace_.scratch = tape_.get() + (workspace_.tape_bytes * threads());
    bytes_ += bytes;
  }

  void run(const void* kernel, Workspace& workspace, cudaStream_t stream, std::size_t shared_bytes) {
    cudaFuncAttributes attributes{};
    if (shared_bytes > 0) {
      check(cudaFuncGetAttributes(&attributes, kernel), place_);
      if (shared_bytes > static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes))
        allow_shared(kernel, attributes.sharedSizeBytes, shared_bytes);
    }
    std::vector<void*> parameters{&workspace};
    for (Argument& argument : arguments_) parameters.push_back(argument.address);
    for (Argument& argument : arguments_) parameters.push_back(static_cast<void*>(&argument.companion));
    const cudaError_t status =
        cudaLaunchKernel(kernel, shape_.grid, shape_.block, parameters.data(), shared_bytes, stream);
    if (status == cudaSuccess) return;
    cudaFuncGetAttributes(&attributes, kernel);
    const auto text = [](dim3 d) {
      return std::to_string(d.x) + " x " + std::to_string(d.y) + " x " + std::to_string(d.z);
    };
    fail_at(place_,
            "cannot launch the derivative with " + text(shape_.grid) + " blocks of " + text(shape_.block) +
                " threads; the kernel allows " + std::to_string(attributes.maxThreadsPerBlock) + " threads a block",
            status);
  }

  void allow_shared(const void* kernel, std::size_t fixed, std::size_t dynamic) const {
    const std::size_t most = most_shared_bytes();
    if (fixed + dynamic > most)
      fail_at(place_, "the derivative needs " + std::to_string(fixed + dynamic) +
                          " bytes of shared memory a block, shadows included, and the device has " +
                          std::to_string(most) + "; use smaller tiles");
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most - fixed)),
          place_);
  }

  Kernels& kernels_;
  Launch shape_;
  std::vector<Argument> arguments_;
  std::string place_;
  int device_ = 0;
  const Version* version_ = &kernels_.general;
  const void* derivative_ = nullptr;
  KernelNeeds needs_{};
  Workspace workspace_;
  std::vector<Shadow> shadows_;
  Buffer tape_;
  std::size_t bytes_ = 0;
  bool has_left_stream_ = false;
};

}  // namespace ebb::detail::cuda
