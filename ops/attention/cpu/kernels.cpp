#include "ops/attention/cpu/kernels.hpp"

#include <algorithm>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/attention/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/exponentials-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

using namespace attending;

// Each lane is a query, so nothing is reduced across a vector.
template <class Real>
HWY_FLATTEN void weigh_columns(const TileSoftmax<Real>& tile, std::int64_t keys) {
  const hn::ScalableTag<Real> d;
  for (std::int64_t column = 0; column < tile.queries; column += hn::Lanes(d)) {
    Real *const scores = tile.scores + column, *const sums = tile.sums + column;
    const auto old_top = hn::LoadU(d, tile.tops + column);
    auto top = old_top, total = hn::Zero(d);
    for (std::int64_t key = 0; key < keys; ++key) top = hn::Max(top, hn::LoadU(d, scores + key * kTileQueries));
    const auto origin = hn::IfThenZeroElse(hn::Eq(top, hn::Set(d, hidden<Real>())), top);
    for (std::int64_t key = 0; key < keys; ++key) {
      const auto weight = exp_of_nonpositive(d, hn::Sub(hn::LoadU(d, scores + key * kTileQueries), origin));
      hn::StoreU(weight, d, scores + key * kTileQueries);
      total = hn::Add(total, weight);
    }
    const auto rescale = exp_of_nonpositive(d, hn::Sub(old_top, origin));
    hn::StoreU(top, d, tile.tops + column);
    hn::StoreU(hn::MulAdd(hn::LoadU(d, tile.totals + column), rescale, total), d, tile.totals + column);
    for (std::int64_t row = 0, rows = tile.value_width; row < rows; ++row)
      hn::StoreU(hn::Mul(hn::LoadU(d, sums + row * kTileQueries), rescale), d, sums + row * kTileQueries);
  }
}

// Each score is a dot product, and each value is added by an axpy.
template <class Real>
HWY_FLATTEN void attend_row(const Problem<Real>& job, const Head<Real>& head, std::int64_t query, Real* scratch) {
  const hn::ScalableTag<Real> d;
  Real *const out = head.out + query * job.out.row, *const scores = scratch, *const q = scratch + kTileKeys;
  for (std::int64_t i = 0; i < job.width; ++i) q[i] = head.q[query * job.q.row + i] * job.scale;
  std::fill_n(out, job.value_width, 0);
  Real top = hidden<Real>(), total = 0;
  for (std::int64_t first = 0, end = job.keys_for(query); first < end; first += kTileKeys) {
    // The keys that are not masked.
    std::int64_t kept[kTileKeys], count = 0;
    const Real old_top = top;
    for (std::int64_t key = first; key < std::min(first + kTileKeys, end); ++key) {
      const Real bias = job.bias(head, query, key);
      if (bias == hidden<Real>()) continue;
      auto products = hn::Zero(d);
      for_each_vector(d, job.width, [&, k = head.k + key * job.k.row](std::int64_t i, std::size_t n) HWY_ATTR {
        products = hn::MulAdd(load_widened(d, q + i, n), load_widened(d, k + i, n), products);
      });
      const Real score = hn::ReduceSum(d, products) + bias;
      if (score == hidden<Real>()) continue;
      top = std::max(top, score);
      scores[count] = score;
      kept[count++] = key;
    }
    if (count == 0) continue;
    const Real origin = origin_for(top), rescale = std::exp(old_top - origin);
    auto weights = hn::Zero(d);
    for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
      const auto below = hn::Sub(load_widened(d, scores + i, n), hn::Set(d, origin));
      const auto weight = exp_of_nonpositive(d, hn::IfThenElse(hn::FirstN(d, n), below, hn::Set(d, hidden<Real>())));
      weights = hn::Add(weights, weight);
      hn::StoreU(weight, d, scores + i);
    });
    total = total * rescale + hn::ReduceSum(d, weights);
    for_each_vector(d, job.value_width, [&](std::int64_t i, std::size_t n) HWY_ATTR {
      auto sum = hn::Zero(d);
      for (std::int64_t j = 0; j < count; ++j)
        sum = hn::MulAdd(hn::Set(d, scores[j]), load_widened(d, head.v + kept[j] * job.v.row + i, n), sum);
      store_narrowed(d, hn::MulAdd(load_widened(d, out + i, n), hn::Set(d, rescale), sum), out + i, n);
    });
  }
  if (total == 0) return;
  for (std::int64_t i = 0; i < job.value_width; ++i) out[i] /= total;
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

template <class Real>
void attending::weigh_keys(const TileSoftmax<Real>& tile, std::int64_t keys) {
  HWY_EXPORT_T(table, weigh_columns<Real>);
  HWY_DYNAMIC_DISPATCH_T(table)(tile, keys);
}
template void attending::weigh_keys(const TileSoftmax<float>&, std::int64_t);
template void attending::weigh_keys(const TileSoftmax<double>&, std::int64_t);

template <class Real>
void attending::attend_alone(const Problem<Real>& job, const Head<Real>& head, std::int64_t query, Real* scratch) {
  HWY_EXPORT_T(table, attend_row<Real>);
  HWY_DYNAMIC_DISPATCH_T(table)(job, head, query, scratch);
}
template void attending::attend_alone(const Problem<float>&, const Head<float>&, std::int64_t, float*);
template void attending::attend_alone(const Problem<double>&, const Head<double>&, std::int64_t, double*);

}  // namespace ndops::detail
#endif
