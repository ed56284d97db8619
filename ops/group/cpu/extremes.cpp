// Groups' extremes, with a table for each thread. The tables together are no larger than the input, or the output.
#include "ops/group/extremes.hpp"

#include <ndops/type_switch.hpp>

#include "ops/engine/copy.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/cpu/visit.hpp"

namespace ndops::detail {
namespace {

using namespace grouping;

template <class T, class Word>
void raise_table(Word* table, const Operand& x, const GroupIds& ids, ExtremeWords<Word> words, RowSpan rows) {
  constexpr std::int64_t kBatch = 256;
  const std::int64_t width = x.layout.extent(1), pitch = x.layout.stride(0), stride = x.layout.stride(1);
  vectorised([=, in = x.as<T>()] {
    for (std::int64_t first = rows.begin; first < rows.end; first += kBatch) {
      const std::int64_t count = std::min(kBatch, rows.end - first);
      const T* from = in + first * pitch;
      std::int64_t groups[kBatch];
      ids.look_up(groups, first, count);
      if (width == 1) {
        Word batch[kBatch];
        for (std::int64_t i = 0; i < count; ++i) batch[i] = words.word_of(from[i * pitch]);
        for (std::int64_t i = 0; i < count; ++i) {
          if (groups[i] >= 0) table[groups[i]] = std::max(table[groups[i]], batch[i]);
        }
        continue;
      }
      for (std::int64_t i = 0; i < count; ++i, from += pitch) {
        if (groups[i] < 0) continue;
        Word* best = table + groups[i] * width;
        for (std::int64_t c = 0; c < width && stride == 1; ++c) best[c] = std::max(best[c], words.word_of(from[c]));
        for (std::int64_t c = 0; c < width && stride != 1; ++c)
          best[c] = std::max(best[c], words.word_of(from[c * stride]));
      }
    }
  });
}

}  // namespace

void helpers::group_extremes(Cpu launch, const Operand& out, const Operand& x, const GroupIds& ids,
                             const Aggregation& how) {
  constexpr std::int64_t kCacheLineWords = 16;
  const std::int64_t size = out.size(), pitch = size + kCacheLineWords;
  const int threads = std::clamp<std::int64_t>(x.size() / pitch, 1, threads_for(x.size()));
  switch_width(x.dtype, [&]<class T>(T) {
    using Word = Wrapping<T>;
    const ExtremeWords<Word> words(x.dtype, how);
    const Operand scratch = launch->scratch(dtype_of<Word>, {threads * pitch});
    fill_bits(launch, scratch, 0);
    Word* tables = scratch.as<Word>();
    parallel_for(threads, x.layout.extent(0), [&](std::int64_t first, std::int64_t last, int thread) {
      raise_table<T>(tables + thread * pitch, x, ids, words, {first, last});
    });
    parallel_for(threads, size, [&](std::int64_t first, std::int64_t last, int) {
      for (const Word* other = tables + pitch; other < tables + threads * pitch; other += pitch)
        std::transform(other + first, other + last, tables + first, tables + first, std::ranges::max);
    });
    visit_all(launch, loop_over(out.layout).merged(), WriteExtreme<Word>{words, tables, out.data, size_of(x.dtype)});
  });
}

}  // namespace ndops::detail
