// Comparison sorts: Highway's vqsort on each row's packed words, or a sample sort where threads share a row.
#include "ops/engine/cpu/tasks.hpp"
#include "ops/sort/cpu/algorithms.hpp"
#include "ops/sort/cpu/sample_sort.hpp"

namespace ndops::detail::sorting {
namespace {

template <class Packing>
void sort_packed(Cpu launch, const SortJob& job, const Loop<4>& rows, const Packing& packing) {
  using Word = typename Packing::Word;
  const std::int64_t length = job.length(), kept = job.kept();
  const int threads = threads_for(job.keys.size());
  if constexpr (sizeof(Word) >= 4) {
    if (threads_share_rows(threads, rows.size(), length)) {
      SampleSort<Packing> sorter(launch, packing, length, threads_for(length));
      return rows.for_each([&](const RowStart& row) { sorter.sort(row, kept); });
    }
  }
  const auto workers = static_cast<int>(std::min<std::int64_t>(threads, rows.size()));
  if constexpr (std::same_as<Packing, KeyPacking<Word>>) {
    // A long row is sorted where it will lie. Scratch would not stay in cache, and would cost one more array.
    if (kept == length && length * sizeof(Word) >= kMinBytesToSortInOutput) {
      return parallel_for_each(workers, rows, [&](const RowStart& row) {
        Word* const words = job.sorted_keys->as<Word>() + row[kSortedKeys];
        packing.pack(row, 0, length, words);
        sort_words(words, length);
        packing.unpack(row, 0, length, words);
      });
    }
  }
  const std::int64_t room = workers > 1 ? round_up(length, 64) + 64 : length;  // apart, in the cache's lines
  Word* const scratch = launch->scratch<Word>(workers * room);
  parallel_for(workers, rows.size(), [&](std::int64_t first, std::int64_t last, int thread) {
    rows.for_each(first, last, [&, words = scratch + thread * room](const RowStart& row) {
      packing.pack(row, 0, length, words);
      sort_words(words, length);
      packing.unpack(row, 0, kept, words);
    });
  });
}

}  // namespace

void sort_by_comparing(Cpu launch, const SortJob& job, const Loop<4>& rows) {
  const auto sort = [&](const auto& packing) { sort_packed(launch, job, rows, packing); };
  if (job.sorted_values != nullptr) switch_pair_packing(job, sort);
  else switch_width(job.keys.dtype, [&]<class T>(T) { sort(KeyPacking<T>(job)); });
}

}  // namespace ndops::detail::sorting
