// Greedy non-maximum suppression, a batch at a time. Threads compare a batch with the boxes that were kept before it,
// and one then goes through what is left.
#include "ops/pick/boxes.hpp"

namespace ndops::detail {

using namespace picking;

void helpers::suppress(Cpu launch, const SuppressionJob& job) {
  constexpr std::int64_t kBatch = 512;
  Box* boxes = boxes_in_order(launch, job);
  auto* order = job.order.as<std::int64_t>();
  const std::int64_t size = job.order.size(), capacity = job.capacity.value_or(size);
  // The kept boxes move to the front.
  std::int64_t kept = 0;
  const auto is_suppressed = [&](const Box& box, std::int64_t first) {
    return std::any_of(boxes + first, boxes + kept,
                       [&](const Box& better) { return overlap(better, box, job.threshold); });
  };
  for (std::int64_t first = 0; first < size && kept < capacity; first += kBatch) {
    const std::int64_t count = std::min(kBatch, size - first), before = kept;
    bool is_out[kBatch];
    parallel_for(threads_for(count * kept), count, [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t i = begin; i < end; ++i) is_out[i] = is_suppressed(boxes[first + i], 0);
    });
    for (std::int64_t i = 0; i < count; ++i) {
      if (is_out[i] || is_suppressed(boxes[first + i], before)) continue;
      boxes[kept] = boxes[first + i];
      order[kept++] = order[first + i];
    }
  }
  write_kept(launch, job, &kept);
}

}  // namespace ndops::detail
