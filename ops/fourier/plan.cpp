// States a transform of any axes and strides as passes over the last axes of dense arrays, which the libraries take.
#include <algorithm>
#include <vector>

#include "ops/engine/parts.hpp"
#include "ops/engine/staging.hpp"
#include "ops/engine/views.hpp"
#include "ops/fourier/helpers.hpp"

namespace ndops::detail {
namespace {

/// A view in which `axes` come last, in their order.
Operand with_last(const Operand& x, const Dims& axes) {
  Dims order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  for (const std::int64_t axis : axes) order.push_back(axis);
  return x.view(permuted(x.layout, order));
}

/// Asks for a copy unless the array is dense, and aligned as complex numbers are.
std::optional<ArrayInfo> as_libraries_need(const Operand& x) {
  if (x.layout.is_dense() && is_aligned(x, 2 * size_of(part_dtype(x.dtype)))) return std::nullopt;
  return ArrayInfo{x.dtype, ShapeInfo(x.shape())};
}

/// A copy of the frequencies that a real signal of this length has, along the last axis. The constant term and the
/// Nyquist term lose their imaginary parts, without which cuFFT's result is undefined.
template <class Backend>
Operand half_spectrum(Backend launch, const Operand& x, std::int64_t length) {
  const std::int64_t needed = length / 2 + 1, given = std::min(needed, x.shape().back());
  const Operand half = launch->scratch(x.dtype, x.shape().with(-1, needed));
  helpers::copy_or_cast(launch, narrowed(half, -1, 0, given), narrowed(x, -1, 0, given));
  if (given < needed) helpers::fill_bits(launch, narrowed(half, -1, given, needed - given), 0);
  helpers::fill_bits(launch, part_of_complex(narrowed(half, -1, 0, 1), 1), 0);
  if (length % 2 == 0) helpers::fill_bits(launch, part_of_complex(narrowed(half, -1, needed - 1, 1), 1), 0);
  return half;
}

/// One call of the library, with the copies that it needs.
template <class Backend>
void run_pass(Backend launch, const Transform& job) {
  const ScratchScope scope(*launch);
  const Operand out = with_last(job.out, job.axes), x = with_last(job.x, job.axes);
  const Staged result(launch, out, as_libraries_need(out));
  const Operand source = is_complex(out.dtype) ? Staged(launch, x, as_libraries_need(x)).load()
                                               : half_spectrum(launch, x, out.shape().back());
  Dims axes;
  for (int axis = x.rank() - job.axes.size(); axis < x.rank(); ++axis) axes.push_back(axis);
  helpers::transform_dense(launch, {result.operand(), source, axes, job.is_forward, job.scale});
  result.store();
}

/// The axes of each pass, in the order of running. A real axis must be in the first pass, or alone in the last.
std::vector<Dims> passes_of(const Transform& job) {
  const bool from_reals = !is_complex(job.x.dtype), to_reals = !is_complex(job.out.dtype);
  Dims axes = job.axes;
  std::sort(axes.begin(), axes.end() - (from_reals || to_reals ? 1 : 0));
  std::vector<Dims> passes;
  for (int end = axes.size() - (to_reals ? 1 : 0); end > 0; end -= kMaxDenseAxes) {
    const int start = std::max(0, end - kMaxDenseAxes);
    passes.emplace_back(std::span<const std::int64_t>(axes.begin() + start, axes.begin() + end));
  }
  if (to_reals) passes.push_back({axes.back()});
  return passes;
}

template <class Backend>
void run_passes(Backend launch, const Transform& job) {
  const std::vector<Dims> passes = passes_of(job);
  if (passes.empty()) return helpers::copy_or_cast(launch, job.out, job.x);
  const Operand& spectrum = is_complex(job.out.dtype) ? job.out : job.x;
  Operand x = job.x;
  for (const Dims& axes : passes) {
    const bool is_last = &axes == &passes.back();
    const Operand out = is_last ? job.out : launch->scratch(spectrum.dtype, spectrum.shape());
    run_pass(launch, {out, x, axes, job.is_forward, is_last ? job.scale : 1});
    x = out;
  }
}

/// Leaves out the axes of length 1, along which a transform changes nothing.
template <class Backend>
void plan(Backend launch, Transform job) {
  const bool from_reals = !is_complex(job.x.dtype), to_reals = !is_complex(job.out.dtype);
  const Shape lengths = to_reals ? job.out.shape() : job.x.shape();
  const bool loses_real_axis = (from_reals || to_reals) && lengths[job.axes.back()] == 1;
  for (const std::int64_t axis : std::exchange(job.axes, {})) {
    if (lengths[axis] > 1) job.axes.push_back(axis);
  }
  if (!loses_real_axis) return run_passes(launch, job);

  // What is left is a complex transform.
  const Operand out = job.out;
  if (from_reals) job.x = Staged(launch, job.x, ArrayInfo{out.dtype, ShapeInfo(lengths)}).load();
  else job.x = job.x.view({lengths, job.x.layout.strides()});
  if (to_reals) job.out = launch->scratch(job.x.dtype, lengths);
  run_passes(launch, job);
  if (to_reals) helpers::copy_or_cast(launch, out, part_of_complex(job.out, 0));
}

}  // namespace

void helpers::transform(Cpu launch, const Transform& job) { plan(launch, job); }

#ifdef NDOPS_WITH_CUDA
void helpers::transform(Cuda launch, const Transform& job) { plan(launch, job); }
#endif

}  // namespace ndops::detail
