// Picking from a model's scores: a token for each row, and the boxes that no better one overlaps.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct SampleOptions {
  /// The logits are divided by it. At 0 the best token is taken.
  double temperature = 1;
  /// Keep only this many of the best tokens.
  std::optional<std::int64_t> top_k{};
  /// Of those, keep only the fewest best whose probabilities reach this share.
  double top_p = 1;
};
/// Draws a token from each row of logits: in order of falling probability, the one at which the kept mass passes the
/// draw's share of it.
/// `logits` is [..., vocabulary]. `draws` broadcasts to [...], which is the shape of the int64 result. A draw outside
/// [0, 1) is reported as a bad index is, and so is a row with a NaN or +inf, or only -inf. It never waits.
NDArray sample(const NDArray& logits, Argument draws, const SampleOptions& options = {}, const Call& call = {});

struct NonMaxSuppressionOptions {
  /// A box suppresses a worse one if their intersection over their union is above this.
  Required<double> iou_threshold{};
  /// Give exactly this many positions, padded with -1.
  std::optional<std::int64_t> capacity{};
};
/// The positions of the boxes that no better kept box of their class overlaps, best first. Without 'capacity' it waits
/// for the GPU to count them.
/// `boxes` is [n, 4], as (x1, y1, x2, y2), and a flipped box is empty. `scores` is [n]. torchvision's `nms`.
NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores, const NonMaxSuppressionOptions& options,
                            const Call& call = {});
/// The same, where a box suppresses only those with its integer in `classes`, [n]. torchvision's `batched_nms`.
NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores, const NDArray& classes,
                            const NonMaxSuppressionOptions& options, const Call& call = {});

}  // namespace NDOPS_API ndops
