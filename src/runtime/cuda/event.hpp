#pragma once

#include <cuda_runtime_api.h>

#include "src/runtime/driver.hpp"

namespace ndops::detail {

/// The work now on a stream.
class CudaEvent final : public Event {
 public:
  explicit CudaEvent(cudaStream_t stream);
  ~CudaEvent() override;
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;

  void wait() override;
  void make_wait(cudaStream_t waiter) const;

 private:
  CudaEvent();

  cudaEvent_t event_ = nullptr;
};

}  // namespace ndops::detail
