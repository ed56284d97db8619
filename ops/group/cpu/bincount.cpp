// A privatised histogram. Each thread has its own counts, so there are no more threads than the elements pay for.
#include "ops/engine/cpu/visit.hpp"
#include "ops/group/helpers.hpp"

namespace ndops::detail {

void helpers::bincount(Cpu launch, const Operand& counts, const ShapeInfo& layout, const Indices& bins) {
  constexpr std::int64_t kCacheLine = 8;
  const Loop<1> loop = loop_over(layout).in_memory_order(0);
  const std::int64_t pitch = round_up(counts.size(), kCacheLine) + kCacheLine;
  const int threads = std::clamp<std::int64_t>(loop.size() / pitch, 1, threads_for(loop.size()));
  // The first thread counts in the result.
  auto* tables = launch->scratch<std::int64_t>((threads - 1) * pitch);
  parallel_for(threads, threads - 1, [&](std::int64_t first, std::int64_t last, int) {
    std::fill(tables + first * pitch, tables + last * pitch, 0);
  });
  bins.specialise([&](const auto& positions) {
    parallel_for(threads, loop.size(), [&](std::int64_t first, std::int64_t last, int thread) {
      auto* own = thread == 0 ? counts.as<std::int64_t>() : tables + (thread - 1) * pitch;
      const std::int64_t stride = thread == 0 ? counts.layout.stride(0) : 1;
      visit_range(loop, first, last, [=](const Offsets<1>& at) { ++own[positions.at(at[0]) * stride]; });
    });
  });
  if (threads == 1) return;
  visit_all(launch, loop_over(counts.layout), [&](const Offsets<1>& at, std::int64_t bin) {
    for (int table = 0; table < threads - 1; ++table) counts.as<std::int64_t>()[at[0]] += tables[table * pitch + bin];
  });
}

}  // namespace ndops::detail
