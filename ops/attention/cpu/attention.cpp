// FlashAttention (Dao and others, 2022), with a task for each tile of queries.
//
// The scores and the sums are held transposed, with a query in each lane, so the keys and the values are multiplied
// where they lie. A product cannot skip a masked NaN, so a query whose result has a NaN is worked out again by itself.
#include <algorithm>

#include "ops/attention/cpu/kernels.hpp"
#include "ops/attention/helpers.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {
namespace {

using namespace attending;

/// Fewer queries would leave most of a vector idle, and so go one at a time.
constexpr std::int64_t kMinTileQueries = 4;

template <class Real>
class QueryTile {
 public:
  static std::int64_t scratch_size(const Problem<Real>& job) {
    return (job.width + job.value_width + kTileKeys + 2) * kTileQueries;
  }

  QueryTile(const Problem<Real>& job, std::int64_t head, std::int64_t first, Real* scratch)
      : job_(job), head_(job.head(head)), first_(first), count_(std::min(kTileQueries, job.queries - first)) {
    const auto take = [&](std::int64_t rows) { return std::exchange(scratch, scratch + rows * kTileQueries); };
    softmax_ = {
        round_up(count_, kTileProductLanes), job.value_width, take(kTileKeys), take(1), take(1), take(job.value_width)};
    q_ = take(job.width);
  }

  void run() const {
    const bool is_tiled = count_ >= kMinTileQueries && job_.width > 0;
    const bool is_done = is_tiled && run_tiled();
    for (std::int64_t query = first_; !is_done && query < first_ + count_; ++query) {
      const Real* const row = head_.out + query * job_.out.row;
      if (!is_tiled || std::any_of(row, row + job_.value_width, [](Real x) { return x != x; }))
        attend_alone(job_, head_, query, softmax_.scores);
    }
  }

 private:
  /// Returns false if a result is NaN.
  bool run_tiled() const {
    const auto& [queries, value_width, scores, tops, totals, sums] = softmax_;
    if (count_ < queries) std::fill_n(q_, job_.width * kTileQueries, 0);
    move_tile(q_, {kTileQueries, 1}, head_.q + first_ * job_.q.row, {1, job_.q.row}, {job_.width, count_},
              sizeof(Real));
    scale_queries();
    std::fill_n(tops, kTileQueries, hidden<Real>());
    std::fill_n(totals, kTileQueries, 0);
    std::fill_n(sums, value_width * kTileQueries, 0);

    for (std::int64_t key = 0, end = job_.keys_for(first_ + count_ - 1); key < end; key += kTileKeys) {
      const std::int64_t keys = std::min(kTileKeys, end - key);
      helpers::multiply_tile<Real>({keys, queries, job_.width, scores, kTileQueries, head_.k + key * job_.k.row,
                                    job_.k.row, 1, q_, kTileQueries, false});
      mask(key, keys);
      weigh_keys(softmax_, keys);
      helpers::multiply_tile<Real>({value_width, queries, keys, sums, kTileQueries, head_.v + key * job_.v.row, 1,
                                    job_.v.row, scores, kTileQueries, true});
    }
    const bool are_numbers = divide_sums();
    move_tile(head_.out + first_ * job_.out.row, {job_.out.row, 1}, sums, {1, kTileQueries}, {count_, value_width},
              sizeof(Real));
    return are_numbers;
  }

  void scale_queries() const {
    vectorised([q = q_, rows = job_.width, count = count_, scale = job_.scale] {
      for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t i = 0; i < count; ++i) q[row * kTileQueries + i] *= scale;
      }
    });
  }

  void mask(std::int64_t first_key, std::int64_t keys) const {
    const bool is_same_for_all = job_.mask.row == 0;
    for (std::int64_t key = first_key; key < first_key + keys; ++key) {
      Real* const scores = softmax_.scores + (key - first_key) * kTileQueries;
      if (!is_same_for_all) {
        for (std::int64_t i = 0; i < count_; ++i) scores[i] = score_of(scores[i], job_.bias(head_, first_ + i, key));
      } else if (const Real bias = job_.bias(head_, first_, key); bias != 0) {
        for (std::int64_t i = 0; i < count_; ++i) scores[i] = score_of(scores[i], bias);
      }
      // Under `causal`, each query sees one key more than the last.
      std::fill_n(scores, std::clamp<std::int64_t>(key + 1 - job_.keys_for(first_), 0, count_), hidden<Real>());
    }
  }

  /// Returns false if a quotient is NaN.
  bool divide_sums() const {
    int nans = 0;
    for (std::int64_t i = 0; i < count_; ++i) softmax_.totals[i] = softmax_.totals[i] == 0 ? 1 : softmax_.totals[i];
    vectorised([tile = softmax_, count = count_, &nans] {
      int found = 0;
      for (std::int64_t row = 0; row < tile.value_width; ++row) {
        Real* const sums = tile.sums + row * kTileQueries;
        for (std::int64_t i = 0; i < count; ++i) {
          sums[i] /= tile.totals[i];
          found |= sums[i] != sums[i] ? 1 : 0;
        }
      }
      nans = found;
    });
    return nans == 0;
  }

  const Problem<Real>& job_;
  Head<Real> head_;
  std::int64_t first_, count_;
  TileSoftmax<Real> softmax_;
  /// [width, queries].
  Real* q_;
};

template <class Real>
void attend(Cpu launch, const Problem<Real>& job) {
  const std::int64_t tiles = ceil_div(job.queries, kTileQueries), tasks = job.batch * job.heads * tiles;
  const int threads =
      threads_for_products(tasks, static_cast<double>(std::max(job.queries / tiles, kTileProductLanes)) *
                                      static_cast<double>(job.keys) * static_cast<double>(job.width + job.value_width));
  const std::int64_t room = QueryTile<Real>::scratch_size(job);
  auto* const scratch = static_cast<Real*>(launch->workspace(threads * room * sizeof(Real)));
  parallel_for(threads, tasks, [&](std::int64_t first, std::int64_t last, int thread) {
    for (std::int64_t task = first; task < last; ++task)
      QueryTile<Real>(job, task / tiles, task % tiles * kTileQueries, scratch + thread * room).run();
  });
}

}  // namespace

void helpers::attention(Cpu launch, const AttentionJob& job) {
  if (job.q.dtype == DType::float64) return attend(launch, Problem<double>(job));
  const Staged out = widened(launch, job.out);
  attend(launch, Problem<float>({out.operand(), widened(launch, job.q).load(), widened(launch, job.k).load(),
                                 widened(launch, job.v).load(), job.mask, job.scale, job.causal}));
  out.store();
}

}  // namespace ndops::detail
