// ragged_top_k by a whole sort, and a gather of the start of each row.
#pragma once

#include "ops/engine/binary_search.hpp"
#include "ops/engine/indices.hpp"
#include "ops/engine/visit.hpp"
#include "ops/ragged/helpers.hpp"

namespace ndops::detail::ragged {

/// Writes one result of a RaggedTopK.
class KeptWriter {
 public:
  explicit KeptWriter(const RaggedTopK& job)
      : keys_(job.keys.data),
        values_(job.values.data),
        positions_(job.positions.data),
        key_width_(size_of(job.keys.dtype)),
        position_width_(size_of(job.positions.dtype)) {}

  /// A position of -1 is padding.
  NDOPS_HOST_DEVICE void operator()(std::int64_t place, std::int64_t position) const {
    store_bits(values_, key_width_, place, position < 0 ? 0 : load_bits(keys_, key_width_, position));
    store_bits(positions_, position_width_, place, position);
  }
  /// For a caller that has loaded the element's bits, as the unsigned type of their width.
  template <class T>
  NDOPS_HOST_DEVICE void operator()(std::int64_t place, std::int64_t position, T bits) const {
    static_cast<T*>(values_)[place] = bits;
    store_bits(positions_, position_width_, place, position);
  }

 private:
  const void* keys_;
  void *values_, *positions_;
  int key_width_, position_width_;
};

struct GatherKept {
  /// The offsets are the row, and the result's number in it.
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t place) const {
    if (rows.are_bad()) return;
    const RowSpan row = rows[at[0]];
    if (at[1] >= row.size()) return write(place, -1);
    const std::int64_t sorted = row.begin + at[1] + (nans_go_last ? leading_nans(row) : 0);
    write(place, position_at(sorted < row.end ? sorted : sorted - row.size()));
  }

  NDOPS_HOST_DEVICE std::int64_t position_at(std::int64_t sorted) const {
    return static_cast<std::int64_t>(load_bits(order, order_width, sorted));
  }

  NDOPS_HOST_DEVICE std::int64_t leading_nans(RowSpan row) const {
    const auto is_number = [&](std::int64_t i) {
      return !std::isnan(load_value<double>(keys, dtype, position_at(row.begin + i)));
    };
    return is_number(0) ? 0 : first_where(1, row.size(), is_number);
  }

  RaggedRows rows;
  KeptWriter write;
  const void *keys, *order;
  DType dtype;
  int order_width;
  bool nans_go_last;
};

template <class Backend>
void top_k_by_sorting(Backend launch, const RaggedTopK& job) {
  const Operand order = launch->scratch(index_dtype_for(job.rows.length), job.keys.shape());
  if (order.size() > 0) helpers::ragged_sort(launch, {job.rows, job.keys, job.descending, nullptr, &order});
  visit_all(launch, counted_loop(job.rows.count, job.kept()),
            GatherKept{job.rows, KeptWriter(job), job.keys.data, order.data, job.keys.dtype, size_of(order.dtype),
                       job.skip_nan && job.descending && is_floating(job.keys.dtype)});
}

}  // namespace ndops::detail::ragged
