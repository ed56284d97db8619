// GEMV in its dot and its axpy form, in Highway, for products with a vector and for small matrices. 16-bit floats widen
// as they load. One thread works out each element, in a fixed order.
#include <ndops/type_switch.hpp>

#include "ops/engine/cpu/highway.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/linalg/cpu/product.hpp"
#include "ops/linalg/cpu/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/linalg/cpu/gemv.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

using namespace multiplying;

template <class T>
HWY_INLINE Widened<T> dot(const T* a, const T* b, std::int64_t depth) {
  const hn::ScalableTag<Widened<T>> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  const auto add = [&](auto& sum, std::int64_t k, std::size_t n) HWY_ATTR {
    prefetch_ahead(a + k);
    sum = hn::MulAdd(load_widened(d, a + k, n), load_widened(d, b + k, n), sum);
  };
  auto one = hn::Zero(d), other = one;
  std::int64_t whole = 0;
  for (; whole + 2 * lanes <= depth; whole += 2 * lanes) {
    if constexpr (std::same_as<T, bfloat16>) {  // its even and its odd elements widen where they lie, with no shuffle
      const hn::Repartition<hwy::bfloat16_t, decltype(d)> halves;
      const auto load = [&](const T* from) HWY_ATTR {
        return hn::BitCast(halves, hn::LoadU(hn::RebindToUnsigned<decltype(halves)>(), &from[whole].bits));
      };
      prefetch_ahead(a + whole);
      one = hn::MulAdd(hn::PromoteEvenTo(d, load(a)), hn::PromoteEvenTo(d, load(b)), one);
      other = hn::MulAdd(hn::PromoteOddTo(d, load(a)), hn::PromoteOddTo(d, load(b)), other);
    } else {
      add(one, whole, lanes);
      add(other, whole + lanes, lanes);
    }
  }
  for_each_vector(d, depth - whole, [&](std::int64_t k, std::size_t n) HWY_ATTR { add(one, whole + k, n); });
  return hn::ReduceSum(d, hn::Add(one, other));
}

/// Each visit is an element of c.
template <class T>
HWY_FLATTEN void dots(const Product& job, const Loop<3>& loop, std::int64_t first, std::int64_t last) {
  auto *c = static_cast<T*>(job.c.data), *a = static_cast<T*>(job.a.data), *b = static_cast<T*>(job.b.data);
  loop.for_each(first, last, [=, depth = job.depth](const Offsets<3>& at) HWY_ATTR {
    c[at[0]] = convert<T>(dot(a + at[1], b + at[2], depth));
  });
}

/// Each visit is up to `width` columns of a row of c, and its counter is the first of them.
template <class T>
HWY_FLATTEN void axpys(const Product& job, const Loop<4>& loop, std::int64_t width, std::int64_t first,
                       std::int64_t last) {
  const hn::ScalableTag<Widened<T>> d;
  auto *c = static_cast<T*>(job.c.data), *a = static_cast<T*>(job.a.data), *b = static_cast<T*>(job.b.data);
  const std::int64_t depth = job.depth, columns = job.columns, step = job.a.strides.column, pitch = job.b.strides.row;
  HWY_ALIGN Widened<T> sums[kMaxAxpyColumns];
  loop.for_each(first, last, [&](const Offsets<4>& at) HWY_ATTR {
    for (std::int64_t begin = 0; begin < depth; begin += kAxpyRows) {
      const std::int64_t end = std::min(begin + kAxpyRows, depth);
      for_each_vector(d, std::min(width, columns - at[3]), [&](std::int64_t j, std::size_t n) HWY_ATTR {
        auto sum = begin == 0 ? hn::Zero(d) : hn::Load(d, sums + j);
        for (std::int64_t k = begin; k < end; ++k) {
          sum = hn::MulAdd(hn::Set(d, widen(a[at[1] + k * step])), load_widened(d, b + at[2] + k * pitch + j, n), sum);
        }
        if (end < depth) hn::Store(sum, d, sums + j);
        else store_narrowed(d, sum, c + at[0] + j, n);
      });
    }
  });
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {
namespace {

using namespace multiplying;

LoopAxis<3> rows_of(const Product& job) { return {job.rows, {job.c.strides.row, job.a.strides.row, 0}}; }
LoopAxis<3> columns_of(const Product& job) { return {job.columns, {job.c.strides.column, 0, job.b.strides.column}}; }
int threads_of(const Product& job) { return threads_for(job.batches.size() * job.rows * job.columns * job.depth); }

template <class T>
void run_dots(const Product& job) {
  HWY_EXPORT_T(table, dots<T>);
  Loop<3> loop;
  loop.add(columns_of(job));
  loop.add(rows_of(job));
  for (const LoopAxis<3>& axis : job.batches) loop.add(axis);
  parallel_for(threads_of(job), loop.size(), [&](std::int64_t first, std::int64_t last, int) {
    HWY_DYNAMIC_DISPATCH_T(table)(job, loop, first, last);
  });
}

template <class T>
void run_axpys(const Product& job) {
  HWY_EXPORT_T(table, axpys<T>);
  const int threads = threads_of(job);
  const std::int64_t share = ceil_div(job.columns, ceil_div(threads, job.rows * job.batches.size()));
  const std::int64_t width = std::min(round_up(share, kMinAxpyColumns), kMaxAxpyColumns);
  Loop<4> loop;
  loop.add(pieces_of<1>(columns_of(job), width, 0));
  loop.add(with_counters<1>(rows_of(job)));
  for (const LoopAxis<3>& axis : job.batches) loop.add(with_counters<1>(axis));
  parallel_for(threads, loop.size(), [&](std::int64_t first, std::int64_t last, int) {
    HWY_DYNAMIC_DISPATCH_T(table)(job, loop, width, first, last);
  });
}

}  // namespace

// The kernel streams through a once, so that should be the larger.
void multiplying::multiply_by_dots(const Product& job) {
  switch_floating(job.dtype, [&]<class T>(T) { run_dots<T>(job.rows < job.columns ? job.transposed() : job); });
}

void multiplying::multiply_by_axpys(const Product& job) {
  switch_floating(job.dtype, [&]<class T>(T) { run_axpys<T>(job); });
}

}  // namespace ndops::detail
#endif
