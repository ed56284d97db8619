// Groups' extremes by atomic maxima, which give the same result in any order.
#include "ops/engine/atomics.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/visit.cuh"
#include "ops/group/extremes.hpp"
#include "ops/group/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace grouping;

/// A thread takes an element of each of several runs. It waits for memory twice in all: for the elements and their ids,
/// and for the records, which most of them do not beat.
template <class Word>
struct RaiseExtremes {
  /// The offsets are the first element's row of `x`, and its column.
  __device__ __forceinline__ void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    if (at[0] >= length) return;
    std::int64_t groups[kExtremesInFlight];
    Word own[kExtremesInFlight], records[kExtremesInFlight];
    // Near the end it takes some elements again, which changes no extreme.
    std::int64_t first = at[0];
#pragma unroll 1
    while (first + (kExtremesInFlight - 1) * step >= length) first -= step;
    const auto load = [&]<class T>(T) {
      const T* from = static_cast<const T*>(x) + first * pitch + at[1] * stride;
#pragma unroll
      for (int u = 0; u < kExtremesInFlight; ++u, from += step * pitch) own[u] = __ldcs(from);
    };
    if (sizeof(Word) == 8 || bytes == 4) load(AtomicWord<Word>{});
    else bytes == 2 ? load(std::uint16_t{}) : load(std::uint8_t{});
#pragma unroll
    for (int u = 0; u < kExtremesInFlight; ++u) groups[u] = first * ids.stride + u * (step * ids.stride);
    ids.indices.look_up(groups);
#pragma unroll
    for (Word& element : own) element = words.word_of(element);
    // Where the ids are sorted, one element stands for them all.
#pragma unroll
    for (int u = 1; u < kExtremesInFlight; ++u) {
      if (groups[u] != groups[u - 1]) continue;
      own[u] = std::max(own[u], own[u - 1]);
      groups[u - 1] = -1;
    }
    AtomicWord<Word>* column = table + at[1];
    pin_global(column);
#pragma unroll
    for (int u = 0; u < kExtremesInFlight; ++u)
      records[u] = groups[u] >= 0 ? peek(column + groups[u] * width) : ~Word{0};
#pragma unroll
    for (int u = 0; u < kExtremesInFlight; ++u) {
      if (records[u] < own[u]) atomicMax(column + groups[u] * width, AtomicWord<Word>{own[u]});
    }
  }

  ExtremeWords<Word> words;
  GroupIds ids;
  const void* x;
  int bytes;
  std::int64_t length, step, width, pitch, stride;
  AtomicWord<Word>* table;
};

}  // namespace

// The runs that share their threads form a tile. Tiles are visited far apart: in sorted data every element would
// otherwise be a new record, for the same few groups at a time.
void helpers::group_extremes(Cuda launch, const Operand& out, const Operand& x, const GroupIds& ids,
                             const Aggregation& how) {
  const std::int64_t length = x.layout.extent(0), width = x.layout.extent(1);
  const std::int64_t step = std::min(ceil_div(kExtremeRun, width), length / kExtremesInFlight);
  const std::int64_t run = std::max<std::int64_t>(step, 1), tile = step > 0 ? step * kExtremesInFlight : 1;
  const std::int64_t spread = std::min(kExtremeSpread, ceil_div(length, tile));
  const std::int64_t passes = spread > 0 ? ceil_div(length, tile * spread) : 0;
  Loop<2> loop;
  loop.add({width, {0, 1}});
  loop.add({run, {1, 0}});
  loop.add({spread, {tile * passes, 0}});
  loop.add({passes, {tile, 0}});
  switch_word(x.dtype, [&]<class Word>(Word) {
    const ExtremeWords<Word> words(x.dtype, how);
    const Operand table = launch->scratch(dtype_of<Word>, out.shape());
    helpers::fill_bits(launch, table, 0);
    visit_all(launch, loop,
              RaiseExtremes<Word>{words, ids, x.data, size_of(x.dtype), length, step, width, x.layout.stride(0),
                                  x.layout.stride(1), table.as<AtomicWord<Word>>()});
    visit_all(launch, loop_over(out.layout).merged(),
              WriteExtreme<Word>{words, table.as<Word>(), out.data, size_of(x.dtype)});
  });
}

}  // namespace ndops::detail
