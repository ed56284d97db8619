// What the CUDA calls have to know of stream capture.
#pragma once

#include <cuda_runtime_api.h>

namespace ndops::detail {

inline bool is_being_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream, &status) != cudaSuccess) cudaGetLastError();
  return status != cudaStreamCaptureStatusNone;
}

/// During a capture CUDA refuses calls that allocate or wait, in case they were meant for the graph. While this lives,
/// it allows them.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&other_); }
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&other_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;

 private:
  cudaStreamCaptureMode other_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace ndops::detail
