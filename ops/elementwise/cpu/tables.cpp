#include "ops/elementwise/cpu/tables.hpp"

#include <algorithm>
#include <cfenv>
#include <mutex>
#include <numeric>

#include "ops/engine/cpu/map.hpp"

namespace ndops::detail::elementwise {
namespace {

constexpr std::int64_t kEntries = 1 << 16;

struct Table {
  std::once_flag is_filled;
  std::uint16_t entries[kEntries];
};

/// For float16 and bfloat16. Those that are never used take no memory.
Table tables[std::variant_size_v<Maths>][2];

void fill(Cpu launch, const Maths& functor, DType dtype, std::uint16_t* entries) {
  std::iota(entries, entries + kEntries, 0);
  // The table outlives whatever rounding mode its first user has set.
  std::fenv_t modes;
  std::fegetenv(&modes);
  std::fesetenv(FE_DFL_ENV);
  const Operand all{{dtype, ShapeInfo({kEntries})}, entries};
  helpers::apply(launch, functor, {all, {&all}, {dtype}, false});
  std::fesetenv(&modes);
}

}  // namespace

bool map_by_table(Cpu launch, const Maths& functor, const MapJob& job) {
  const DType dtype = job.out.dtype;
  if (size_of(dtype) != 2 || job.inputs[0]->dtype != dtype || std::max(job.out.size(), job.whole_size) <= kEntries)
    return false;
  Table& table = tables[functor.index()][dtype == DType::float16 ? 0 : 1];
  std::call_once(table.is_filled, fill, launch, functor, dtype, table.entries);
  const auto look_up = [entries = table.entries](std::uint16_t bits) { return entries[bits]; };
  detail::map<std::uint16_t, std::uint16_t>(launch, look_up, job.out, *job.inputs[0]);
  return true;
}

}  // namespace ndops::detail::elementwise
