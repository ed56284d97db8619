// The CPU's Fourier transforms, through pocketfft: one axis at a time, with its lines shared among OpenMP's threads.
#define POCKETFFT_NO_MULTITHREADING
#include <pocketfft_hdronly.h>

#include <atomic>

#include "ops/fourier/helpers.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {
namespace {

/// A task's lines fill pocketfft's vectors, and where they are columns, whole cache lines.
constexpr std::int64_t kLinesPerTask = 16;

/// Transforms one axis of arrays that are seen as [outer, length, inner]. `out` may be `x`.
template <class T>
void transform_axis(const Operand& out, const Operand& x, int axis, bool is_forward, T scale) {
  const std::int64_t length = std::max(x.shape()[axis], out.shape()[axis]);
  std::int64_t inner = 1;
  for (int other = axis + 1; other < x.rank(); ++other) inner *= x.shape()[other];
  const std::int64_t outer = x.size() / x.shape()[axis] / inner;
  const auto strides_of = [&](const Operand& array) {
    const std::ptrdiff_t width = size_of(array.dtype);
    return pocketfft::stride_t{array.shape()[axis] * inner * width, inner * width, width};
  };
  const pocketfft::stride_t from = strides_of(x), to = strides_of(out);
  const int shared_axis = outer >= inner ? 0 : 2;
  const std::int64_t shared = std::max(outer, inner),
                     per_task = std::min(outer, inner) > 1 && shared_axis == 0 ? 1 : kLinesPerTask;

  const auto run = [&](std::int64_t first, std::int64_t last) {
    using Complex = std::complex<T>;
    pocketfft::shape_t shape{static_cast<std::size_t>(outer), static_cast<std::size_t>(length),
                             static_cast<std::size_t>(inner)};
    shape[shared_axis] = last - first;
    const void* source = x.as<std::byte>() + first * from[shared_axis];
    void* target = out.as<std::byte>() + first * to[shared_axis];
    if (!is_complex(x.dtype))
      pocketfft::r2c(shape, from, to, 1, true, static_cast<const T*>(source), static_cast<Complex*>(target), scale);
    else if (!is_complex(out.dtype))
      pocketfft::c2r(shape, from, to, 1, false, static_cast<const Complex*>(source), static_cast<T*>(target), scale);
    else
      pocketfft::c2c(shape, from, to, {1}, is_forward, static_cast<const Complex*>(source),
                     static_cast<Complex*>(target), scale);
  };
  std::atomic<bool> lacked_memory = false;
  parallel_for(threads_for(x.size()), (shared + per_task - 1) / per_task,
               [&](std::int64_t first, std::int64_t last, int) {
                 try {
                   run(first * per_task, std::min(last * per_task, shared));
                 } catch (const std::bad_alloc&) {
                   lacked_memory = true;
                 }
               });
  if (lacked_memory) throw std::bad_alloc();
}

}  // namespace

void helpers::transform_dense(Cpu /*launch*/, const Transform& job) {
  for (int i = job.axes.size() - 1; i >= 0; --i) {
    const Operand& x = i == job.axes.size() - 1 ? job.x : job.out;
    const auto axis = static_cast<int>(job.axes[i]);
    const double scale = i == 0 ? job.scale : 1;
    if (part_dtype(x.dtype) == DType::float32)
      transform_axis(job.out, x, axis, job.is_forward, static_cast<float>(scale));
    else transform_axis(job.out, x, axis, job.is_forward, scale);
  }
}

}  // namespace ndops::detail
