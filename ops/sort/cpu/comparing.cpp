#include "ops/sort/cpu/algorithms.hpp"
#include "ops/sort/cpu/sample_sort.hpp"

namespace ndops::sorting {
namespace {

template <class Packing>
void sort_packed(Cpu on, const SortJob& job, const Loop<4>& lanes, const Packing& packing) {
  using Word = typename Packing::Word;
  const std::int64_t length = job.length(), kept = job.kept();
  const int threads = threads_for(job.keys.size());
  if constexpr (sizeof(Word) >= 4) {
    if (threads_share_lanes(threads, lanes.size(), length)) {
      SampleSort<Packing> sorter(on, packing, length, threads_for(length));
      return lanes.for_each([&](const Lane& lane) { sorter.sort(lane, kept); });
    }
  }
  const auto workers = static_cast<int>(std::min<std::int64_t>(threads, lanes.size()));
  const std::int64_t room = workers > 1 ? round_up(length, 64) + 64 : length;  // apart, in the cache's lines
  Word* const scratch = on->scratch<Word>(workers * room);
  parallel_for(workers, lanes.size(), [&](std::int64_t first, std::int64_t last, int thread) {
    lanes.for_each(first, last, [&, words = scratch + thread * room](const Lane& lane) {
      packing.pack(lane, 0, length, words);
      sort_words(words, length);
      packing.unpack(lane, 0, kept, words);
    });
  });
}

}  // namespace

void sort_by_comparing(Cpu on, const SortJob& job, const Loop<4>& lanes) {
  const auto sort = [&](const auto& packing) { sort_packed(on, job, lanes, packing); };
  if (job.sorted_values != nullptr) switch_pair_packing(job, sort);
  else switch_width(job.keys.dtype, [&]<class T>(T) { sort(KeyPacking<T>(job)); });
}

}  // namespace ndops::sorting
