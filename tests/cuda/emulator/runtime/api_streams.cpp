// libcudart: streams and events.
#include <chrono>
#include <memory>

#include "api.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's headers declare it
struct CUevent_st {
  using Clock = std::chrono::steady_clock;

  int device = emulator::current_device;
  emulator::Milestone recorded;
  std::shared_ptr<Clock::time_point> time;  ///< The queued work shares it, since the event may be destroyed first.
};

namespace emulator {
namespace {

template <class Body>
cudaError_t with_event(cudaEvent_t event, cudaStream_t handle, const Body& body) {
  return api_call(handle, [&](Stream& stream) { return event ? body(stream) : cudaErrorInvalidResourceHandle; });
}

cudaError_t wait(Milestone goal) {
  Streams::get().wait(goal);
  return cudaSuccess;
}

cudaError_t poll(Milestone goal) { return Streams::get().poll(goal) ? cudaSuccess : cudaErrorNotReady; }

}  // namespace
}  // namespace emulator

using namespace emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api_call([&] { return answer(stream, Streams::get().create((flags & cudaStreamNonBlocking) == 0)); });
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api_call(
      handle, [&](Stream&) { return Streams::get().destroy(handle) ? cudaSuccess : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return api_call(handle, [](Stream& stream) { return wait(Streams::get().end_of(stream)); });
}
cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return api_call(handle, [](Stream& stream) { return poll(Streams::get().end_of(stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/) {
  return with_event(event, handle, [&](Stream& stream) {
    Streams::get().submit(stream, [] {}, event->recorded);
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return api_call([&] { return answer(event, new CUevent_st); });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return with_event(event, nullptr, [&](Stream&) {
    delete event;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return with_event(event, handle, [&](Stream& stream) {
    if (stream.device != event->device) return cudaErrorInvalidResourceHandle;
    event->time = std::make_shared<CUevent_st::Clock::time_point>();
    event->recorded = Streams::get().submit(stream, [time = event->time] { *time = CUevent_st::Clock::now(); });
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return with_event(event, nullptr, [&](Stream&) { return wait(event->recorded); });
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return with_event(event, nullptr, [&](Stream&) { return poll(event->recorded); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call([&] {
    if (!start || !end || !start->time || !end->time) return cudaErrorInvalidResourceHandle;
    if (!start->recorded.is_reached() || !end->recorded.is_reached()) return cudaErrorNotReady;
    return answer(milliseconds, std::chrono::duration<float, std::milli>(*end->time - *start->time).count());
  });
}
