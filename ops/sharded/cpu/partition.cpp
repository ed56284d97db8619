// A many-way partition, as the first levels of a vectorised quicksort. It splits one tile at a time, in cache, and then
// gathers each class's pieces from the tiles.
#include "ops/sharded/cpu/partition.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <utility>

#include "ops/engine/cpu/highway.hpp"
#include "ops/sharded/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/sharded/cpu/partition.cpp"
#include <hwy/foreach_target.h>
// It must follow foreach_target.h.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::sharded::HWY_NAMESPACE {

/// The room past the stack that `split_words` needs.
constexpr int kSpareWords = 32;

template <class Word>
struct TileSplitter {
  /// The low words close up in place, and the high ones go to `stack`, past which the deeper levels put theirs.
  void split(Word* words, std::int64_t count, std::span<const Word> bounds, Word* stack) {
    if (bounds.empty()) return emit(words, count);
    const std::size_t middle = bounds.size() / 2;
    const std::int64_t low = detail::HWY_NAMESPACE::split_words<kSpareWords>(words, count, bounds[middle], stack);
    split(words, low, bounds.first(middle), stack + (count - low));
    split(stack, count - low, bounds.subspan(middle + 1), stack + (count - low));
  }

  void emit(const Word* words, std::int64_t count) {
    const KeyCodec<Word> local = codec;  // which no store can alias
    Word* const target = std::exchange(out, out + count);
    for (std::int64_t i = 0; i < count; ++i) target[i] = local.decode(words[i]);
    *sizes++ = static_cast<std::int32_t>(count);
  }

  KeyCodec<Word> codec;
  Word* out;
  std::int32_t* sizes;
};

/// Writes each tile in the order of its classes, and their sizes.
template <class Word>
void split_tiles(std::span<const Word> keys, KeyCodec<Word> codec, std::span<const Word> bounds, Word* out,
                 std::int32_t* sizes) {
  const std::size_t tile = std::min(keys.size(), kPartitionTile);
  const auto stack = std::make_unique_for_overwrite<Word[]>((std::bit_width(bounds.size()) + 1) * tile + kSpareWords);
  Word* const words = stack.get();
  TileSplitter<Word> splitter{codec, out, sizes};
  for (std::size_t first = 0; first < keys.size(); first += tile) {
    const std::size_t count = std::min(tile, keys.size() - first);
    for (std::size_t i = 0; i < count; ++i) words[i] = codec.encode(keys[first + i]);
    splitter.split(words, static_cast<std::int64_t>(count), bounds, words + count);
  }
}

}  // namespace ndops::detail::sharded::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail::sharded {

template <class Word>
std::vector<std::int64_t> partition(std::span<const Word> keys, const KeyCodec<Word>& codec,
                                    std::span<const Word> bounds, Word* spare, Word* to) {
  const std::size_t classes = bounds.size() + 1, tiles = (keys.size() + kPartitionTile - 1) / kPartitionTile;
  std::vector<std::int32_t> sizes(tiles * classes);
  HWY_EXPORT_T(table, split_tiles<Word>);
  HWY_DYNAMIC_DISPATCH_T(table)(keys, codec, bounds, spare, sizes.data());

  std::vector<std::int64_t> next(classes + 1);
  for (std::size_t i = 0; i < sizes.size(); ++i) next[i % classes + 1] += sizes[i];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t i = 0; i < sizes.size(); spare += sizes[i++]) {
    std::copy_n(spare, sizes[i], to + next[i % classes]);
    next[i % classes] += sizes[i];
  }
  next.resize(bounds.size());  // each class now ends where the next bound's keys start
  return next;
}
template std::vector<std::int64_t> partition(std::span<const std::uint32_t>, const KeyCodec<std::uint32_t>&,
                                             std::span<const std::uint32_t>, std::uint32_t*, std::uint32_t*);
template std::vector<std::int64_t> partition(std::span<const std::uint64_t>, const KeyCodec<std::uint64_t>&,
                                             std::span<const std::uint64_t>, std::uint64_t*, std::uint64_t*);

}  // namespace ndops::detail::sharded
#endif
