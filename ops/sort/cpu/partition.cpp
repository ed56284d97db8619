// Partitions by compressing a vector at a time.
#include "ops/sort/cpu/partition.hpp"

#include <algorithm>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/sort/cpu/partition.cpp"
#include <hwy/foreach_target.h>

#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

template <class Word>
std::int64_t split_at(Word* words, std::int64_t count, Word pivot, Word* spare) {
  const std::int64_t low = split_words<sorting::kPartitionSpare>(words, count, pivot, spare);
  std::copy_n(spare, count - low, words + low);
  return low;
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail::sorting {

template <class Word>
std::int64_t partition(Word* words, std::int64_t count, Word pivot, Word* spare) {
  HWY_EXPORT_T(table, split_at<Word>);
  return HWY_DYNAMIC_DISPATCH_T(table)(words, count, pivot, spare);
}
template std::int64_t partition(std::uint32_t*, std::int64_t, std::uint32_t, std::uint32_t*);
template std::int64_t partition(std::uint64_t*, std::int64_t, std::uint64_t, std::uint64_t*);
template std::int64_t partition(hwy::uint128_t*, std::int64_t, hwy::uint128_t, hwy::uint128_t*);

}  // namespace ndops::detail::sorting
#endif
