#include "ops/common/cpu/reduce.hpp"
#include "ops/copy/helpers.hpp"
#include "ops/search/first_extreme.hpp"

namespace ndops {

void helpers::find_extremes(Cpu on, const Reduction& job, Seek seek) {
  switch_first_extreme(job, seek, [&](const auto& reducer) { reduce(on, job, reducer); });
}

void helpers::ismax(Cpu on, const Operand& out, const Operand& x, AxisSet axes) {
  const Tads tads = tads_of(out.layout, axes);
  const Operand positions = on->scratch(DType::int64, tads.starts.shape());
  find_extremes(on, {positions, x, axes}, Seek::maximum);
  fill_bits(on, out, 0);
  const Loop<1> within = loop_over(tads.tad).merged();
  switch_width(out.dtype, [&]<class T>(T) {
    const auto one = static_cast<T>(bits_of(1, out.dtype));
    loop_over(tads.starts, positions.layout).for_each([&](const Offsets<2>& start) {
      const std::int64_t position = positions.as<std::int64_t>()[start[1]];
      within.for_each(position, position + 1, [&](const Offsets<1>& at) { out.as<T>()[start[0] + at[0]] = one; });
    });
  });
}

}  // namespace ndops
