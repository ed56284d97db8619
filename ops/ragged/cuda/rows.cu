// Checks offsets, and spreads a value over each row.
#include "ops/ragged/cuda/elements.cuh"
#include "ops/ragged/offsets.hpp"
#include "ops/ragged/spread.hpp"

namespace ndops::detail {
namespace {

using namespace ragged;

/// Only the first thread to find a bad offset reports it, so that a message and its numbers belong together.
struct CheckOffset {
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t i) const {
    if (!check.passes(i) && atomicExch(refused, 1U) == 0) check.report(i);
  }

  OffsetCheck check;
  unsigned* refused;
};

}  // namespace

RaggedRows helpers::checked_rows(Cuda launch, const Operand& offsets, std::int64_t length) {
  auto* refused = zeroed_scratch<unsigned>(launch, 1);
  visit_all(launch, counted_loop(offsets.size()), CheckOffset{{*launch, offsets, length}, refused});
  return {offsets.as<std::int64_t>(), offsets.size() - 1, length, refused};
}

void helpers::spread_rows(Cuda launch, const Operand& out, const RaggedRows& rows, const Operand* source) {
  switch_spread(out, source, [&](const auto& spread) { for_each_element(launch, rows, spread); });
}

void helpers::gather_ranges(Cuda launch, const RaggedRanges& job) {
  ragged::for_each_element(launch, job.rows, ragged::GatherRange(job));
}

}  // namespace ndops::detail
