#include "src/runtime/cuda/event.hpp"

#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/check.hpp"
#include "src/runtime/cuda/fork.hpp"

namespace ndops::detail {

CudaEvent::CudaEvent() { check_cuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "creating an event"); }

CudaEvent::CudaEvent(cudaStream_t stream) : CudaEvent() {
  check_cuda(cudaEventRecord(event_, stream), "recording an event");
}

CudaEvent::~CudaEvent() {
  if (!is_forked_child()) cudaEventDestroy(event_);
}

void CudaEvent::wait() {
  if (is_forked_child()) return;  // the parent's work does not touch the child's memory
  const OutsideCapture outside;
  check_cuda(cudaEventSynchronize(event_), "waiting for the GPU");
}

void CudaEvent::make_wait(cudaStream_t waiter) const {
  check_cuda(cudaStreamWaitEvent(waiter, event_), "ordering two streams");
}

}  // namespace ndops::detail
