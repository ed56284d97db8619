#include "src/runtime/cuda/event.hpp"

#include "src/runtime/cuda/current.hpp"
#include "src/runtime/cuda/device.hpp"
#include "src/runtime/cuda/status.hpp"
#include "src/runtime/fork.hpp"

namespace ndops::detail {

CudaEvent::CudaEvent() : device_(current_device()) {
  check_cuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "creating an event");
}

CudaEvent::CudaEvent(cudaStream_t stream) : CudaEvent() {
  check_cuda(cudaEventRecord(event_, stream), "recording an event");
}

CudaEvent::~CudaEvent() {
  ignoring_errors([&] {
    const HostCalls scope(device_);
    cudaEventDestroy(event_);
  });
}

void CudaEvent::wait() {
  if (is_forked_child()) return;  // the parent's work does not touch the child's memory
  const HostCalls scope(device_);
  check_cuda(cudaEventSynchronize(event_), "waiting for the GPU");
}

bool CudaEvent::is_done() {
  const HostCalls scope(device_);
  return is_ready(cudaEventQuery(event_));
}

void CudaEvent::hold_up(StreamHandle waiter) {
  check_cuda(cudaStreamWaitEvent(waiter, event_), "ordering two streams");
}

}  // namespace ndops::detail
