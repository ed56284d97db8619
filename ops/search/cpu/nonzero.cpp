#include <ndops/type_switch.hpp>

#include "ops/copy/helpers.hpp"
#include "ops/search/helpers.hpp"

namespace ndops {
namespace {

/// Calls `visit(position)` for each nonzero element, in C order.
template <class Visit>
void for_each_nonzero(const NonzeroJob& job, Visit visit) {
  Loop<1> rows = loop_over(job.x.layout).merged();
  const LoopAxis<1> row = rows.take(0);
  switch_width(job.x.dtype, [&]<class T>(T) {
    const auto magnitude = static_cast<T>(magnitude_bits(job.x.dtype));
    std::int64_t first = 0;
    rows.for_each([&](const Offsets<1>& at) {
      const T* x = job.x.as<T>() + at[0];
      for (std::int64_t i = 0; i < row.extent; ++i) {
        if ((x[i * row.strides[0]] & magnitude) != 0) visit(first + i);
      }
      first += row.extent;
    });
  });
}

template <class Index>
void write_coordinates(const NonzeroJob& job, const Operand& out) {
  const int rows = job.row_order ? 0 : 1;
  std::int64_t row = 0;
  for_each_nonzero(job, [&](std::int64_t position) {
    if (row == out.layout.extent(rows)) return;
    Index* coordinates = out.as<Index>() + row++ * out.layout.stride(rows);
    for (int axis = job.x.rank() - 1; axis >= 0; --axis) {
      coordinates[axis * out.layout.stride(1 - rows)] = static_cast<Index>(position % job.x.layout.extent(axis));
      position /= job.x.layout.extent(axis);
    }
  });
}

}  // namespace

void helpers::nonzero(Cpu on, const NonzeroJob& job) {
  std::int64_t found = 0;
  for_each_nonzero(job, [&](std::int64_t) { ++found; });
  const Operand& out = job.count != nullptr ? on->output(0) : on->resolve_output(0, job.coordinates_shape(found));
  if (job.count != nullptr) *job.count->as<std::int64_t>() = found;
  if (out.size() == 0) return;
  if (out.size() > found * job.x.rank()) fill_bits(on, out, ~std::uint64_t{0});
  if (out.dtype == DType::int32) write_coordinates<std::int32_t>(job, out);
  else write_coordinates<std::int64_t>(job, out);
}

}  // namespace ndops
