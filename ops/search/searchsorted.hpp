// searchsorted, for either backend: a binary search for each value.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/element/exact.hpp"
#include "ops/element/key_codec.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/visit.hpp"
#include "ops/search/helpers.hpp"

namespace ndops::detail::searching {

/// A key to search for, and whether the elements that equal it count.
template <class Bits>
struct Query {
  Bits key;
  bool right;
};

/// Values that have the rows' own dtype.
template <class T>
struct PlainQueries {
  using Bits = T;
  NDOPS_HOST_DEVICE Query<T> at(std::int64_t offset) const { return {values[offset], right}; }

  const T* values;
  bool right;
};

/// Values of one of the widest dtypes, which the rows' Key may not hold. No Key lies between a value and the Key
/// nearest to it, so searching on the proper side of that Key gives the exact answer.
template <class Key>
struct ConvertedQueries {
  using Bits = UnsignedOfSize<sizeof(Key)>;

  NDOPS_HOST_DEVICE Query<Bits> at(std::int64_t offset) const {
    if (dtype == DType::float64) return query_for(static_cast<const double*>(values)[offset]);
    if (dtype == DType::int64) return query_for(static_cast<const std::int64_t*>(values)[offset]);
    return query_for(static_cast<const std::uint64_t*>(values)[offset]);
  }

  template <class Value>
  NDOPS_HOST_DEVICE Query<Bits> query_for(Value value) const {
    const Key key = convert<Key>(value);
    if constexpr (!Floating<Key>) {  // it must saturate, and a NaN is above every integer
      constexpr Widest<Key> kLowest = std::numeric_limits<Key>::min(), kHighest = std::numeric_limits<Key>::max();
      const Ordering to_highest = compare_exactly(value, kHighest);
      if (to_highest == Ordering::greater || to_highest == Ordering::unordered)
        return {static_cast<Bits>(kHighest), true};
      if (compare_exactly(value, kLowest) == Ordering::less) return {static_cast<Bits>(kLowest), false};
    }
    const Ordering order = compare_exactly(convert<Widest<Key>>(key), value);
    return {std::bit_cast<Bits>(key), order == Ordering::less || (order != Ordering::greater && right)};
  }

  const void* values;
  DType dtype;
  bool right;
};

/// A binary search for each query, on encoded keys.
template <class Queries>
struct Bisect {
  using T = typename Queries::Bits;
  using Word = Wrapping<T>;

  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const auto [bound, is_below_all] = bound_at(at[2]);
    const T* row = sorted + at[1];
    if (is_below_all) out[at[0]] = 0;
    else if (stride == 1 && length < INT32_MAX) out[at[0]] = count_up_to<unsigned>(bound, row, 1U);  // half the work
    else out[at[0]] = count_up_to<std::int64_t>(bound, row, stride);
  }

  /// The highest word that a query counts, unless it counts none.
  struct Bound {
    Word word;
    bool is_below_all;
  };
  NDOPS_HOST_DEVICE Bound bound_at(std::int64_t offset) const {
    const auto [bits, right] = queries.at(offset);
    const Word key = codec.encode(bits);
    const Word bound = right ? codec.last_tied(key) : codec.first_tied(key) - 1;
    return {bound, !right && bound == ~Word{0}};
  }

  template <class Count>
  NDOPS_HOST_DEVICE Count count_up_to(Word bound, const T* row, Count step) const {
    Count count = 0;
    for (auto left = static_cast<Count>(length); left > 0; left /= 2) {
      if (codec.encode(row[(count + left / 2) * step]) <= bound) count += left - left / 2;
    }
    return count;
  }

  std::int64_t* out;
  const T* sorted;
  Queries queries;
  std::int64_t length, stride;
  KeyCodec<Word> codec;
};

/// Calls `run(loop, bisect)`, which must do as `visit_all` would.
template <class Backend, class Run>
void searchsorted(Backend launch, const Operand& out, const helpers::SortedRows& rows, const Operand& values,
                  bool right, Run run) {
  if (rows.length == 0) return helpers::fill_bits(launch, out, 0);
  const DType dtype = rows.starts.dtype;
  const auto search = [&]<class Queries>(Queries queries) {
    run(loop_over(out.layout, rows.starts.layout, values.layout).in_memory_order(0),
        Bisect<Queries>{out.as<std::int64_t>(),
                        rows.starts.as<typename Queries::Bits>(),
                        queries,
                        rows.length,
                        rows.stride,
                        {dtype, false}});
  };
  if (values.dtype == dtype)
    return switch_width(dtype, [&]<class T>(T) { search(PlainQueries<T>{values.as<T>(), right}); });
  switch_dtype(dtype, [&]<class T>(T) {
    search(
        ConvertedQueries<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>>{values.data, values.dtype, right});
  });
}

}  // namespace ndops::detail::searching
