// Direct pooling. The usual maxima, of floats in windows of up to 3 x 3, have a kernel that is bound by memory: a
// thread takes a strip of pixels down one column, in 32-bit offsets and with all its loads in flight together. A
// maximum may meet an element twice, so places past a window's ends are clamped and not tested.
#include "ops/engine/cuda/divisor32.cuh"
#include "ops/image/pool.hpp"

namespace ndops::detail {
namespace {

using namespace imaging;

constexpr int kMaxSide = 3;

/// The windows along one axis of a plane.
struct SmallAxis {
  SmallAxis(const Window& window, const ShapeInfo& x, int axis)
      : size(static_cast<int>(window.size)),
        step(static_cast<int>(window.stride)),
        padding(static_cast<int>(window.padding)),
        extent(static_cast<int>(x.extent(axis))),
        stride(static_cast<int>(x.stride(axis))) {}

  /// That of a window's ith element, or of its nearest in the image.
  __device__ __forceinline__ int offset(int place, int i) const {
    return min(max(place * step + (min(i, size - 1) - padding), 0), extent - 1) * stride;
  }

  int size, step, padding, extent, stride;
};

template <class Real>
__device__ __forceinline__ Real larger_or_nan(Real a, Real b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::same_as<Real, float>) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  }
#endif
  return b != b || b > a ? b : a;
}

template <class T>
struct SmallMaxima {
  __device__ __forceinline__ void operator()(const Offsets<4>& at, std::int64_t /*number*/) const {
    const int first_row = static_cast<int>(at[2]);
    const T* columns[kMaxSide];
#pragma unroll
    for (int j = 0; j < kMaxSide; ++j) columns[j] = x + at[1] + across.offset(static_cast<int>(at[3]), j);
    Widened<T> tops[kStrip];
#pragma unroll
    for (int n = 0; n < kStrip * kMaxSide * kMaxSide; ++n) {
      const int pixel = n / (kMaxSide * kMaxSide), i = n / kMaxSide % kMaxSide, j = n % kMaxSide;
      const Widened<T> value = widen(columns[j][down.offset(first_row + pixel, i)]);
      tops[pixel] = i + j == 0 ? value : larger_or_nan(tops[pixel], value);
    }
#pragma unroll
    for (int pixel = 0; pixel < kStrip; ++pixel) {
      if (first_row + pixel < rows) out[at[0] + pixel * row_stride] = convert<T>(tops[pixel]);
    }
  }

  T* out;
  const T* x;
  SmallAxis down, across;
  /// These are the output's.
  int rows;
  std::int64_t row_stride;
};

bool is_small(const PoolJob& job, int i) {
  const std::int64_t extent = job.x.shape()[2 + i];
  return job.windows[i].size <= kMaxSide && fits_32_bits(extent + kStrip * job.windows[i].stride) &&
         fits_32_bits(extent * job.x.layout.stride(2 + i));
}

}  // namespace

void helpers::pool(Cuda launch, const PoolJob& job) {
  if (job.averages || !is_floating(job.x.dtype) || !is_small(job, 0) || !is_small(job, 1))
    return imaging::pool(launch, job);
  switch_floating(job.x.dtype, [&]<class T>(T) {
    visit_all(launch, loop_over_pixels(job.out.layout, job.x.layout, kStrip),
              SmallMaxima<T>{job.out.as<T>(),
                             job.x.as<T>(),
                             {job.windows[0], job.x.layout, 2},
                             {job.windows[1], job.x.layout, 3},
                             static_cast<int>(job.out.shape()[2]),
                             job.out.layout.stride(2)});
  });
}

}  // namespace ndops::detail
