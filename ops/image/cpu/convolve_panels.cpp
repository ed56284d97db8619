// Convolution as an implicit GEMM. A task takes a panel of one image's pixels, and gathers their windows into its cache
// a block of the depth at a time, for the filters to multiply where they lie.
#include <cstring>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/image/convolve.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {
namespace {

/// These were chosen on an AMD EPYC with AVX-512, with the benchmark's `resnet`.
constexpr std::int64_t kPanelPixels = 64, kPanelDepth = 256, kTasksPerThread = 2;
/// Runs are copied in whole pieces of this many elements.
constexpr std::int64_t kPiece = 8;
static_assert(2 * kPiece <= imaging::kSpareElements);

/// A panel's pixels, as runs along the image's rows.
class Runs {
 public:
  Runs(const ConvolutionJob& job, std::int64_t pitch, std::int64_t first, std::int64_t count)
      : stride_(job.windows[1].stride) {
    const std::int64_t width = job.out.shape()[3];
    for (std::int64_t done = 0; done < count; done += runs_[size_++].length) {
      const std::int64_t row = (first + done) / width, column = (first + done) % width;
      runs_[size_] = {row * job.windows[0].stride * pitch + column * stride_, std::min(width - column, count - done)};
    }
  }

  /// Fills a row of the panel for each of `count` offsets. It may write a piece past the last row.
  void gather(float* panel, const float* image, const std::int64_t* offsets, std::int64_t count) const {
    const auto for_each_run = [&](auto copy) {
      vectorised([=, runs = std::span(runs_, size_)] {
        for (std::int64_t k = 0; k < count; ++k) {
          float* to = panel + k * kPanelPixels;
          for (const Run& run : runs)
            copy(std::exchange(to, to + run.length), image + offsets[k] + run.start, run.length);
        }
      });
    };
    if (stride_ == 1) return for_each_run([](auto... run) { copy_pieces<1>(run...); });
    if (stride_ == 2) return for_each_run([](auto... run) { copy_pieces<2>(run...); });
    for_each_run([stride = stride_](float* to, const float* from, std::int64_t length) {
      for (std::int64_t i = 0; i < length; ++i) to[i] = from[i * stride];
    });
  }

 private:
  struct Run {
    std::int64_t start, length;
  };

  template <int Stride>
  static void copy_pieces(float* to, const float* from, std::int64_t length) {
    using Piece [[gnu::vector_size(kPiece * sizeof(float))]] = float;
    for (std::int64_t i = 0; i < length; i += kPiece) {
      Piece piece, next;
      std::memcpy(&piece, from + i * Stride, sizeof piece);
      if constexpr (Stride == 2) {
        std::memcpy(&next, from + i * Stride + kPiece, sizeof next);
        piece = __builtin_shufflevector(piece, next, 0, 2, 4, 6, 8, 10, 12, 14);
      }
      std::memcpy(to + i, &piece, sizeof piece);
    }
  }

  std::int64_t stride_;
  Run runs_[kPanelPixels];
  std::size_t size_ = 0;
};

/// Where each element of a filter falls, from the corner of its window.
const std::int64_t* offsets_of_taps(Cpu launch, const ConvolutionJob& job, const ShapeInfo& x) {
  const Shape shape = job.weight.shape().without(0);
  const ShapeInfo taps(
      shape, {x.stride(1), shape[1] == 1 ? 0 : job.windows[0].dilation * x.stride(2), job.windows[1].dilation});
  auto* const offsets = launch->scratch<std::int64_t>(taps.size());
  loop_over(taps).for_each([next = offsets](const Offsets<1>& at) mutable { *next++ = at[0]; });
  return offsets;
}

}  // namespace

void imaging::convolve_by_panels(Cpu launch, const ConvolutionJob& job) {
  const Shape& shape = job.out.shape();
  const std::int64_t pixels = shape[2] * shape[3], each = shape[1] / job.groups, depth = job.weight.size() / shape[1];
  const Operand x = padded_copy(launch, job, DType::float32),
                filters = as_matrix(launch, widened(launch, job.weight).load());
  const float* const bias = job.bias ? dense(launch, widened(launch, *job.bias).load()).as<float>() : nullptr;
  const std::int64_t* const offsets = offsets_of_taps(launch, job, x.layout);
  const Staged result =
      job.out.dtype == DType::float32 ? Staged(launch, job.out, in_c_order(job.out)) : widened(launch, job.out);

  // If the panels are too few for the threads, several tasks gather each, and share its filters.
  const std::int64_t panels = ceil_div(pixels, kPanelPixels), all_panels = shape[0] * job.groups * panels;
  const int threads = threads_for_products(all_panels * each, static_cast<double>(depth) * kPanelPixels);
  const std::int64_t shares = threads == 1 ? 1 : ceil_div(kTasksPerThread * threads, all_panels);
  const std::int64_t height = round_up(ceil_div(each, shares), kTileProductRows), parts = ceil_div(each, height);
  const std::int64_t block = even_piece(depth, kPanelDepth), room = (block + 1) * kPanelPixels;
  auto* const scratch = static_cast<float*>(launch->workspace(threads * room * sizeof(float)));
  std::fill_n(scratch, threads * room, 0);  // subnormal rubbish would be slow

  parallel_for(threads, all_panels * parts, [&](std::int64_t first, std::int64_t last, int thread) {
    float* const panel = scratch + thread * room;
    for (std::int64_t task = first; task < last; ++task) {
      const std::int64_t plane = task / parts / panels, pixel = task / parts % panels * kPanelPixels;
      const std::int64_t part = task % parts * height, filter = plane % job.groups * each + part;
      const std::int64_t rows = std::min(height, each - part), columns = std::min(kPanelPixels, pixels - pixel);
      const float* const image = x.as<float>() + plane * job.weight.shape()[1] * x.layout.stride(1);
      float* const out = result.operand().as<float>() + (plane * each + part) * pixels + pixel;
      for (std::int64_t row = 0; bias != nullptr && row < rows; ++row)
        std::fill_n(out + row * pixels, columns, bias[filter + row]);
      const Runs runs(job, x.layout.stride(2), pixel, columns);
      const std::int64_t pitch = filters.layout.stride(0), step = filters.layout.stride(1);
      for (std::int64_t k = 0; k < depth; k += block) {
        const std::int64_t count = std::min(block, depth - k);
        runs.gather(panel, image, offsets + k, count);
        helpers::multiply_tile<float>({rows, columns, count, out, pixels,
                                       filters.as<float>() + filter * pitch + k * step, pitch, step, panel,
                                       kPanelPixels, bias != nullptr || k > 0});
      }
    }
  });
  result.store();
}

}  // namespace ndops::detail
