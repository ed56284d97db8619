#pragma once

#include <cuda_runtime_api.h>

#include "src/runtime/driver.hpp"

namespace ndops::detail {

/// The work now on a stream of the current device.
class CudaEvent final : public Event {
 public:
  explicit CudaEvent(cudaStream_t stream);
  ~CudaEvent() override;
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;

  void wait() override;
  bool is_done() override;
  void hold_up(StreamHandle waiter) override;

 private:
  CudaEvent();

  int device_;
  cudaEvent_t event_ = nullptr;
};

}  // namespace ndops::detail
