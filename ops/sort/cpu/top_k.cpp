// Threshold selection: top_k without a full sort.
//
// 1. Fold the row into 2k columns or more, and find each column's best. At least k elements are as good as the k-th
//    best of those, which makes that a threshold.
// 2. Collect what passes the threshold, about 1.4k elements, and sort it.
#include <cstring>
#include <utility>

#include "ops/sort/cpu/algorithms.hpp"
#include "ops/sort/cpu/words.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail::sorting {
namespace {

std::int64_t columns_for(std::int64_t kept) { return round_up(2 * kept, 32); }
/// For the elements that pass. If more do, they are thinned to the best k.
std::int64_t room_for(std::int64_t kept) { return 3 * kept + 2 * kSelectionBlock; }

template <class Packing>
class Selector {
 public:
  using Word = typename Packing::Word;
  using OrderedKey = typename Packing::OrderedKey;
  using Key = typename Packing::Key;

  Selector(const Packing& packing, const RowStart& row, std::int64_t kept)
      : codec_(packing.codec()), keys_(packing.keys(row)), kept_(kept) {}

  /// Leaves the best of the elements from `first` to `last` in order at the start of `words`.
  void select(std::int64_t first, std::int64_t last, OrderedKey* columns, Word* words) const {
    sort_words(words, collect(first, last, threshold(keys_ + first, last - first, columns), words));
  }

 private:
  OrderedKey threshold(const Key* keys, std::int64_t count, OrderedKey* columns) const {
    const std::int64_t width = std::min(columns_for(kept_), count);
    vectorised([=, codec = codec_] {
      std::fill_n(columns, width, ~OrderedKey{0});
      for (const Key* fold = keys; fold + width <= keys + count; fold += width) {
        for (std::int64_t c = 0; c < width; ++c) columns[c] = std::min(columns[c], codec.encode(fold[c]));
      }
    });
    sort_words(columns, width);
    return codec_.tie(columns[kept_ - 1]);
  }

  std::int64_t collect(std::int64_t first, std::int64_t last, OrderedKey bound, Word* words) const {
    std::int64_t found = 0, ties = 0;
    for (std::int64_t start = first; start < last; start += kSelectionBlock) {
      // Of those that equal the threshold, only the first k can count.
      if (ties >= kept_ && bound == 0) break;
      const OrderedKey limit = ties >= kept_ ? bound - 1 : bound;
      const std::int64_t count = std::min(kSelectionBlock, last - start);
      if (found + count > room_for(kept_)) sort_words(words, std::exchange(found, kept_));
      std::uint8_t passes[kSelectionBlock + 8];
      vectorised([=, &passes, codec = codec_, keys = keys_ + start] {
        for (std::int64_t i = 0; i < count; ++i) passes[i] = codec.ordered_key(keys[i]) <= limit ? 1 : 0;
      });
      std::memset(passes + count, 0, 8);
      for (std::int64_t i = 0; i < count; i += 8) {
        std::uint64_t eight = 0;
        for (std::memcpy(&eight, passes + i, 8); eight != 0; eight &= eight - 1) {
          const std::int64_t position = start + i + std::countr_zero(eight) / 8;
          const OrderedKey key = codec_.ordered_key(keys_[position]);
          if (key != bound || ties++ < kept_) words[found++] = Packing::word_of(key, position);
        }
      }
    }
    return found;
  }

  CodecFor<Key> codec_;
  const Key* keys_;
  std::int64_t kept_;
};

template <class Packing>
void select_packed(Cpu launch, const SortJob& job, const Loop<4>& rows, const Packing& packing) {
  const std::int64_t length = job.length(), kept = job.kept(), width = columns_for(kept);
  const int threads = threads_for(job.keys.size());
  const bool shared = threads_share_rows(threads, rows.size(), length);
  const auto workers =
      static_cast<int>(std::min<std::int64_t>(threads, shared ? length / kept / kSelectedPart : rows.size()));
  auto* const columns = launch->scratch<typename Packing::OrderedKey>(workers * width);
  const std::int64_t room = std::min(room_for(kept), length);
  auto* const words = launch->scratch<typename Packing::Word>(workers * room);

  if (!shared) {
    return parallel_for(workers, rows.size(), [&](std::int64_t first, std::int64_t last, int thread) {
      rows.for_each(first, last, [&](const RowStart& row) {
        Selector(packing, row, kept).select(0, length, columns + thread * width, words + thread * room);
        packing.unpack(row, 0, kept, words + thread * room);
      });
    });
  }
  // Each thread selects from a piece of the row, and their choices are sorted together.
  const auto start_of = [&](std::int64_t piece) { return piece * length / workers; };
  rows.for_each([&](const RowStart& row) {
    parallel_for(workers, workers, [&](std::int64_t first, std::int64_t last, int thread) {
      for (std::int64_t i = first; i < last; ++i) {
        Selector(packing, row, kept).select(start_of(i), start_of(i + 1), columns + thread * width, words + i * room);
      }
    });
    for (int i = 1; i < workers; ++i) std::copy_n(words + i * room, kept, words + i * kept);
    sort_words(words, workers * kept);
    packing.unpack(row, 0, kept, words);
  });
}

}  // namespace

void select_by_threshold(Cpu launch, const SortJob& job, const Loop<4>& rows) {
  switch_pair_packing(job, [&](const auto& packing) { select_packed(launch, job, rows, packing); });
}

}  // namespace ndops::detail::sorting
