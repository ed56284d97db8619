#pragma once

#include <ndops/ndops.hpp>

namespace examples {

namespace nd = ndops;

struct Detections {
  nd::NDArray boxes, scores, classes;
};

/// From `boxes`, [n, 4], and their `scores`, [n, classes]: the best 100 that no better one of their class overlaps.
inline Detections detect(const nd::NDArray& boxes, const nd::NDArray& scores) {
  const nd::NDArray places = nd::nonzero(scores > 0.05), rows = places.slice(nd::all, 0);
  const Detections all{boxes[rows], nd::gather_nd(scores, places), places.slice(nd::all, 1)};
  const nd::NDArray kept = nd::non_max_suppression(all.boxes, all.scores, all.classes, {.iou_threshold = 0.5});
  const nd::NDArray best = kept[nd::Range{.stop = 100}];
  return {all.boxes[best], all.scores[best], all.classes[best]};
}

}  // namespace examples
