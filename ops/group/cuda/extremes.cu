// Groups' extremes by atomic maxima, which give the same result in any order.
#include "ops/engine/atomics.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/visit.cuh"
#include "ops/group/extremes.hpp"
#include "ops/group/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace grouping;

template <class Word>
struct RaiseExtreme {
  /// The offsets are the element's row of `x`, and its column.
  __device__ __forceinline__ void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    if (at[0] >= length) return;
    const auto bits = static_cast<Word>(load_bits(x, bytes, at[0] * pitch + at[1] * stride));
    if (const std::int64_t id = ids.at(at[0]); id >= 0)
      raise_to<AtomicWord<Word>>(table + id * width + at[1], words.word_of(bits));
  }

  ExtremeWords<Word> words;
  GroupIds ids;
  const void* x;
  int bytes;
  std::int64_t length, width, pitch, stride;
  AtomicWord<Word>* table;
};

}  // namespace

// The runs of `x` are visited far apart: in sorted data every element would otherwise be a new record, for the same few
// groups at a time.
void helpers::group_extremes(Cuda launch, const Operand& out, const Operand& x, const GroupIds& ids,
                             const Aggregation& how) {
  const std::int64_t length = x.layout.extent(0), width = x.layout.extent(1);
  const std::int64_t run = std::min(ceil_div(kExtremeRun, width), std::max<std::int64_t>(length, 1));
  const std::int64_t spread = std::min(kExtremeSpread, ceil_div(length, run));
  const std::int64_t passes = spread > 0 ? ceil_div(length, run * spread) : 0;
  Loop<2> loop;
  loop.add({width, {0, 1}});
  loop.add({run, {1, 0}});
  loop.add({spread, {run * passes, 0}});
  loop.add({passes, {run, 0}});
  switch_word(x.dtype, [&]<class Word>(Word) {
    const ExtremeWords<Word> words(x.dtype, how);
    const Operand table = launch->scratch(dtype_of<Word>, out.shape());
    helpers::fill_bits(launch, table, 0);
    visit_all(launch, loop,
              RaiseExtreme<Word>{words, ids, x.data, size_of(x.dtype), length, width, x.layout.stride(0),
                                 x.layout.stride(1), table.as<AtomicWord<Word>>()});
    visit_all(launch, loop_over(out.layout).merged(),
              WriteExtreme<Word>{words, table.as<Word>(), out.data, size_of(x.dtype)});
  });
}

}  // namespace ndops::detail
