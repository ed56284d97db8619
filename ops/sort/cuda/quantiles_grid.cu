// Quantiles of long rows by Floyd and Rivest's selection, with many blocks for each row.
//
// The kernels of brackets.cuh list the keys around each quantile. `narrow_neighbours` is then one pass of a radix
// select for each neighbour: on its bracket's list, or on the whole row in the rare case that the list lacks it. So the
// sample and the order of the atomics affect the time, and never the result.
#include "ops/sort/cuda/brackets.cuh"

namespace ndops::detail::selecting {
namespace {

/// The source, for radix select, of a block's share of a list whose room ends with a whole pack.
template <class Word>
__device__ __forceinline__ auto listed_keys(const Word* list, int count, int part, int parts) {
  return [=](auto visit) {
    constexpr int kPer = kPerPack<Word>;
    load_in_batches<4>((part * kSearchThreads + static_cast<int>(threadIdx.x)) * kPer, count,
                       parts * kSearchThreads * kPer, [&](int i) { return load_aligned<kPer>(list + i); },
                       [&](const Pack<Word>& pack, int i) {
#pragma unroll
                         for (int j = 0; j < kPer; ++j) {
                           if (i + j < count) visit(pack.at[j]);
                         }
                       });
  };
}

// Each block adds its part to the neighbour's histogram, and the last to do so narrows the range. Ranges are of
// distances from the least key, so that no bin ends past the highest Word.
template <class Word>
__global__ void __launch_bounds__(kSearchThreads)
    narrow_neighbours(const __grid_constant__ QuantileSelection<Word> job,
                      const __grid_constant__ BracketPlan<Word> plan, int parts, bool is_first) {
  const int number = static_cast<int>(blockIdx.x) / parts, part = static_cast<int>(blockIdx.x) % parts;
  const int neighbour = number % (2 * job.quantiles), spare_bits = job.codec.spare_bits();
  const Row<Word> row(job, number / (2 * job.quantiles));
  const Bracket<Word>& bracket = plan.brackets[number / 2];
  Search<Word>& search = plan.searches[number];

  const int count = job.count_given(bracket.nans), place = job.place_of(neighbour, count);
  const auto below = static_cast<int>(bracket.tally >> 32), inside = static_cast<int>(bracket.tally);
  const bool is_listed = below <= place && place - below < inside && inside <= plan.capacity(neighbour / 2);
  const Word least = is_listed ? bracket.ends[0].key : 0, greatest = is_listed ? bracket.ends[1].key : ~Word{0};
  Range<Word> range = is_first ? Range<Word>{0, (greatest - least) >> spare_bits, is_listed ? below : 0} : search.range;
  if (is_first && neighbour == 0 && part == 0 && threadIdx.x == 0) job.put_count(row, count);
  if (count == 0 || (!is_first && range.low == range.high)) return;

  const auto source = [&](auto visit) {
    const auto visit_key = [&](Word key, int /*position*/ = 0) { visit((key - least) >> spare_bits); };
    if (is_listed) return listed_keys(plan.list(row.number, neighbour / 2), inside, part, parts)(visit_key);
    for_each_tile(row, part, parts, [&](const WarpTile<Word>& tile) { tile.for_each(tile.present(), visit_key); });
  };
  Bins bins = count_digits(source, Digit(range));
  if (parts > 1 && !add_to_totals(bins, search.bins, &search.parts_done, parts)) return;
  range = choose_bin(range, bins, place + 1);
  if (threadIdx.x != 0) return;
  search.range = range;
  if (range.low == range.high) job.put_neighbour(row, neighbour, least + (range.low << spare_bits));
}

template <class Word>
void select_rows(Cuda launch, const QuantileSelection<Word>& job, BracketPlan<Word> plan) {
  const std::int64_t brackets = job.rows * job.quantiles, neighbours = 2 * brackets;
  plan.samples = launch->scratch<Item<Word>>(job.rows * plan.sample);
  plan.brackets = static_cast<Bracket<Word>*>(launch->workspace(brackets * sizeof(Bracket<Word>)));
  plan.searches = launch->scratch<Search<Word>>(neighbours);
  plan.lists = launch->scratch<Word>(job.rows * plan.listed);

  launch_kernel(launch, draw_items<Word>, {job.rows * (plan.sample / kDrawingThreads), kDrawingThreads}, job, plan);
  launch_kernel(launch, choose_ends<Word>, {neighbours, kChoosingThreads, kChoosingThreads * sizeof(Bins)}, job, plan);
  const int tiles = ceil_div(WarpTile<Word>::count(job.length), kFilterWarps);
  launch_kernel(launch, filter_brackets<Word>, {job.rows * tiles, kFilterThreads, job.quantiles * kFilterThreads * 2},
                job, plan, tiles);
  const std::int64_t to_fill = kPartsPerMultiprocessor * device_limits().multiprocessors / neighbours;
  const int parts = std::max(std::min(static_cast<int>(to_fill), plan.listed / job.quantiles / kMinKeysPerPart), 1);
  for (int bits = 0; bits < job.codec.key_bits(); bits += ceil_log2(kSearchThreads * kBinsPerThread)) {
    launch_kernel(launch, narrow_neighbours<Word>, {neighbours * parts, kSearchThreads, kSearchThreads * sizeof(Bins)},
                  job, plan, parts, bits == 0);
  }
}

}  // namespace

bool suits_quantiles_in_grid(const Operand& keys, int axis, std::span<const double> q) {
  const std::int64_t length = keys.layout.extent(axis);
  const int width = size_of(keys.dtype);
  if (length < kMinBracketedLength || length > kMaxLength || width == 1) return false;
  if (width == 2 && length >= sorting::kKeysPerCount << 16 && std::ssize(q) > kMaxQuantilesIfCounted) return false;
  return switch_word(keys.dtype, [&]<class Word>(Word) {
    const BracketPlan<Word> plan(length, q);
    const std::size_t scratch = plan.sample * sizeof(Item<Word>) + plan.listed * sizeof(Word) +
                                q.size() * (sizeof(Bracket<Word>) + 2 * sizeof(Search<Word>));
    return 100 * static_cast<std::int64_t>(scratch) <= kMaxBracketedPercent * length * width;
  });
}

void quantiles_in_grid(Cuda launch, const NeighbourJob& job) {
  switch_word(job.keys.dtype, [&]<class Word>(Word) {
    select_rows(launch, QuantileSelection<Word>(job), BracketPlan<Word>(job.keys.layout.extent(job.axis), job.q));
  });
}

}  // namespace ndops::detail::selecting
