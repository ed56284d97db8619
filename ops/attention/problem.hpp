// An attention's operands as kernels take them, and the rules of masking. Both backends share it.
#pragma once

#include <cmath>
#include <ndops/launch.hpp>
#include <optional>

#include "ops/element/access.hpp"

namespace ndops::detail {

/// All are [batch, heads, length, width] with dense rows, and all but the mask have one dtype. The mask is bool or
/// floating, with any strides, and already has the shape [batch, heads, queries, keys]. There is at least one key.
struct AttentionJob {
  Operand out, q, k, v;
  std::optional<Operand> mask;
  double scale;
  bool causal;
};

namespace attending {

/// The score of a key that is masked.
template <class Real>
NDOPS_HOST_DEVICE constexpr Real hidden() {
  return -std::numeric_limits<Real>::infinity();
}

/// A key that is masked stays so, even if its product is NaN.
template <class Real>
NDOPS_HOST_DEVICE Real score_of(Real product, Real bias) {
  return bias == hidden<Real>() ? bias : product + bias;
}

/// What is subtracted from scores that reach `top`, before their exponentials are taken.
template <class Real>
NDOPS_HOST_DEVICE Real origin_for(Real top) {
  return top == hidden<Real>() ? 0 : top;
}

/// A query with no key gives zeros.
template <class Real>
NDOPS_HOST_DEVICE Real weighted_mean(Real sum, Real total_weight) {
  return total_weight == 0 ? 0 : sum / total_weight;
}

struct Strides {
  Strides() = default;
  explicit Strides(const ShapeInfo& layout)
      : batch(layout.stride(0)), head(layout.stride(1)), row(layout.stride(2)), column(layout.stride(3)) {}

  std::int64_t batch = 0, head = 0, row = 0, column = 0;
};

/// Where one head of one sequence starts in each operand.
template <class T>
struct Head {
  T* out;
  const T *q, *k, *v;
  std::int64_t mask;
};

template <class T>
struct Problem {
  using Real = Widened<T>;

  explicit Problem(const AttentionJob& job)
      : first{job.out.as<T>(), job.q.as<T>(), job.k.as<T>(), job.v.as<T>(), 0},
        out(job.out.layout),
        q(job.q.layout),
        k(job.k.layout),
        v(job.v.layout),
        mask(job.mask ? Strides(job.mask->layout) : Strides()),
        mask_data(job.mask ? job.mask->data : nullptr),
        mask_dtype(job.mask ? job.mask->dtype : DType::boolean),
        batch(job.q.shape()[0]),
        heads(job.q.shape()[1]),
        heads_per_key(heads / job.k.shape()[1]),
        queries(job.q.shape()[2]),
        keys(job.k.shape()[2]),
        width(job.q.shape()[3]),
        value_width(job.v.shape()[3]),
        scale(static_cast<Real>(job.scale)),
        causal(job.causal) {
    if (width == 0) q = k = Strides();  // they have no address to count from
  }

  /// Heads are numbered through the whole batch.
  NDOPS_HOST_DEVICE Head<T> head(std::int64_t number) const {
    const std::int64_t sequence = number / heads, own = number % heads, shared = own / heads_per_key;
    return {first.out + sequence * out.batch + own * out.head, first.q + sequence * q.batch + own * q.head,
            first.k + sequence * k.batch + shared * k.head, first.v + sequence * v.batch + shared * v.head,
            sequence * mask.batch + own * mask.head};
  }

  /// How many of the first keys a query may see, before the mask. It can be negative.
  NDOPS_HOST_DEVICE std::int64_t keys_for(std::int64_t query) const {
    return causal ? keys - (queries - 1 - query) : keys;
  }

  /// What the mask adds to a product.
  NDOPS_HOST_DEVICE Real bias(const Head<T>& at, std::int64_t query, std::int64_t key) const {
    return bias_at(at.mask + query * mask.row + key * mask.column);
  }
  NDOPS_HOST_DEVICE Real bias_at(std::int64_t offset) const {
    if (mask_data == nullptr) return 0;
    if (mask_dtype != DType::boolean) return load_value<Real>(mask_data, mask_dtype, offset);
    return static_cast<const std::uint8_t*>(mask_data)[offset] != 0 ? 0 : hidden<Real>();
  }

  Head<T> first;
  Strides out, q, k, v, mask;
  const void* mask_data;
  DType mask_dtype;
  std::int64_t batch, heads, heads_per_key, queries, keys, width, value_width;
  Real scale;
  bool causal;
};

}  // namespace attending
}  // namespace ndops::detail
