// Checks offsets, and spreads a value over each row.
#include <atomic>

#include "ops/ragged/cpu/elements.hpp"
#include "ops/ragged/offsets.hpp"
#include "ops/ragged/spread.hpp"
#include "src/runtime/data_fault.hpp"

namespace ndops::detail {

using namespace ragged;

RaggedRows helpers::checked_rows(Cpu launch, const Operand& offsets, std::int64_t length) {
  const OffsetCheck check(*launch, offsets, length);
  std::atomic<bool> passes = true;
  visit_all(launch, counted_loop(offsets.size()), [&](const Offsets<1>&, std::int64_t i) {
    if (!check.passes(i)) passes = false;
  });
  for (std::int64_t i = 0; !passes; ++i) {
    if (!check.passes(i)) throw_data_fault(check.report(i));
  }
  return {offsets.as<std::int64_t>(), offsets.size() - 1, length};
}

void helpers::spread_rows(Cpu launch, const Operand& out, const RaggedRows& rows, const Operand* source) {
  switch_spread(out, source, [&](const auto& spread) { for_each_element(launch, rows, spread); });
}

void helpers::gather_ranges(Cpu launch, const RaggedRanges& job) {
  ragged::for_each_element(launch, job.rows, ragged::GatherRange(job));
}

}  // namespace ndops::detail
