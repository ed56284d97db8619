// Boxes in order of score, and whether one suppresses another. Both backends share these.
#pragma once

#include "ops/element/access.hpp"
#include "ops/engine/visit.hpp"
#include "ops/pick/helpers.hpp"

namespace ndops::detail::picking {

struct Box {
  double x1, y1, x2, y2;
  std::uint64_t label;

  NDOPS_HOST_DEVICE double area() const { return product(x2 - x1, y2 - y1); }

  /// No fused multiply-add may take it in, so that the backends agree at the threshold.
  NDOPS_HOST_DEVICE static double product(double a, double b) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
  }
};

/// A flipped box meets no other, and one with a NaN has no area to compare.
NDOPS_HOST_DEVICE bool overlap(const Box& a, const Box& b, double threshold) {
  const double width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1),
               height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  // One branch, which is seldom taken, costs less than three that cannot be predicted.
  if (!(std::min(width, height) > 0) || a.label != b.label) return false;
  const double shared = Box::product(width, height);
  return shared / (a.area() + b.area() - shared) > threshold;
}

struct GatherBox {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t rank) const {
    const std::int64_t position = order[rank];
    const auto corner = [&](int i) { return load_double(corners, dtype, position * pitch + i * stride); };
    boxes[rank] = {corner(0), corner(1), corner(2), corner(3),
                   classes != nullptr ? load_bits(classes, class_width, position * class_stride) : 0};
  }

  const std::int64_t* order;
  const void *corners, *classes;
  DType dtype;
  int class_width;
  std::int64_t pitch, stride, class_stride;
  Box* boxes;
};

template <class Backend>
Box* boxes_in_order(Backend launch, const SuppressionJob& job) {
  const Operand classes = job.classes != nullptr ? *job.classes : Operand{{DType::int64, ShapeInfo({0})}};
  Box* boxes = launch->template scratch<Box>(job.order.size());
  visit_all(
      launch, counted_loop(job.order.size()),
      GatherBox{job.order.as<std::int64_t>(), job.boxes.data, classes.data, job.boxes.dtype, size_of(classes.dtype),
                job.boxes.layout.stride(0), job.boxes.layout.stride(1), classes.layout.stride(0), boxes});
  return boxes;
}

struct WriteKept {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& at, std::int64_t i) const {
    out[at[0]] = i < *count ? kept[i] : -1;
  }

  const std::int64_t *kept, *count;
  std::int64_t* out;
};

/// The first `*count` of the job's order are the kept positions.
template <class Backend>
void write_kept(Backend launch, const SuppressionJob& job, const std::int64_t* count) {
  const Operand& out = job.capacity ? launch->output(0) : launch->resolve_output(0, {read_back(launch, count)});
  visit_all(launch, loop_over(out.layout), WriteKept{job.order.as<std::int64_t>(), count, out.as<std::int64_t>()});
}

}  // namespace ndops::detail::picking
