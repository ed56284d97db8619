// Counting sort: counts each bit pattern, and then writes a run of each in the keys' order.
#include "ops/element/key_codec.hpp"
#include "ops/sort/cpu/algorithms.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail::sorting {
namespace {

template <class T>
class CountingSort {
 public:
  static constexpr std::int64_t kPatterns = 1 << 8 * sizeof(T);

  explicit CountingSort(const SortJob& job) : job_(job), codec_(job.keys.dtype, job.descending) {}

  /// `tables` has kPatterns counts for each thread.
  void sort(const Offsets<4>& row, int threads, std::int64_t* tables) const {
    std::fill_n(tables, threads * kPatterns, 0);
    parallel_for(threads, job_.length(), [&](std::int64_t first, std::int64_t last, int thread) {
      count(job_.keys.as<const T>() + row[kKeys], first, last, tables + thread * kPatterns);
    });

    // Each pattern's count gives way to where its run ends.
    std::int64_t end = 0;
    for (std::int64_t key = 0; key < kPatterns; ++key) {
      const T pattern = pattern_at(key);
      for (int thread = 0; thread < threads; ++thread) end += tables[thread * kPatterns + pattern];
      tables[pattern] = end;
    }
    T* const out = job_.sorted_keys->as<T>() + row[kSortedKeys];
    parallel_for(threads, kPatterns, [&](std::int64_t first, std::int64_t last, int) {
      T* next = out + (first > 0 ? tables[pattern_at(first - 1)] : 0);
      for (std::int64_t key = first; key < last; ++key) {
        const T pattern = pattern_at(key);
        next = std::fill_n(next, out + tables[pattern] - next, pattern);
      }
    });
  }

 private:
  T pattern_at(std::int64_t key) const {
    return static_cast<T>(codec_.decode(static_cast<std::uint32_t>(key) << codec_.spare_bits()));
  }

  static void count(const T* keys, std::int64_t first, std::int64_t last, std::int64_t* table) {
    for (std::int64_t i = first; i < last; ++i) ++table[keys[i]];
  }

  const SortJob& job_;
  KeyCodec<std::uint32_t> codec_;
};

template <class T>
void count_and_fill(Cpu launch, const SortJob& job, const Loop<4>& rows) {
  constexpr std::int64_t kTable = CountingSort<T>::kPatterns;
  const CountingSort<T> sorter(job);
  const int threads = threads_for(job.keys.size());
  auto* const tables = launch->scratch<std::int64_t>(threads * kTable);
  if (threads_share_rows(threads, rows.size(), job.length() / 8)) {
    return rows.for_each([&](const Offsets<4>& row) { sorter.sort(row, threads, tables); });
  }
  parallel_for(threads, rows.size(), [&](std::int64_t first, std::int64_t last, int thread) {
    rows.for_each(first, last, [&](const Offsets<4>& row) { sorter.sort(row, 1, tables + thread * kTable); });
  });
}

}  // namespace

void sort_by_counting(Cpu launch, const SortJob& job, const Loop<4>& rows) {
  if (size_of(job.keys.dtype) == 1) count_and_fill<std::uint8_t>(launch, job, rows);
  else count_and_fill<std::uint16_t>(launch, job, rows);
}

}  // namespace ndops::detail::sorting
