#pragma once

namespace ndops::detail {

#ifdef NDOPS_WITH_CUDA
/// An NVTX range in the domain "ndops" while it lives. Without a profiler it costs a few instructions.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ~ProfilerRange();
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};
#else
struct ProfilerRange {
  explicit ProfilerRange(const char* /*name*/) {}
};
#endif

}  // namespace ndops::detail
