// Onesweep (Adinets and Merrill, 2022): a least-significant-digit radix sort, here of many long rows at once.
//
// 1. One kernel reads the keys and makes a histogram of every digit.
// 2. Each digit then takes one pass, in onesweep_pass.cuh, which reads and writes the data once.
#include "ops/engine/copy.hpp"
#include "ops/sort/cuda/onesweep_pass.cuh"

namespace ndops::detail::sorting {
namespace {

using namespace onesweep;

/// Adds a chunk of a row to `totals`, which is [rows, digits of a key, kDigits].
template <class Word, class Count>
__global__ void __launch_bounds__(kHistogramThreads)
    onesweep_histogram(const RowSort job, const KeyCodec<Word> codec, Divisor chunks, int chunk_length, Count* totals) {
  constexpr int kBatch = 8;
  __shared__ unsigned counters[sizeof(Word) * kDigits];
  const int counted = job.keys.width * kDigits;
  for (int i = threadIdx.x; i < counted; i += kHistogramThreads) counters[i] = 0;
  __syncthreads();
  const auto [row, chunk] = chunks.divide(blockIdx.x);
  const int length = static_cast<int>(std::min<std::int64_t>(job.length - chunk * chunk_length, chunk_length));
  switch_key_bytes<Word>(job.keys.width, [&, start = chunk * chunk_length, row = row]<class T>(T) {
    const T* keys = job.keys.row<T>(row) + start;
    for (int first = threadIdx.x; first < length; first += kBatch * kHistogramThreads) {
      T regs[kBatch];
#pragma unroll
      for (int u = 0; u < kBatch; ++u)
        regs[u] = first + u * kHistogramThreads < length ? keys[first + u * kHistogramThreads] : 0;
#pragma unroll
      for (int u = 0; u < kBatch; ++u) {
        if (first + u * kHistogramThreads >= length) break;
        const Word key = job.sorted_values ? codec.ordered_key(regs[u]) : codec.encode(regs[u]);
#pragma unroll
        for (int d = 0; d < int{sizeof(T)}; ++d) {
          atomicAdd(counters + d * kDigits + (key >> (sizeof(Word) - sizeof(T) + d) * kDigitBits) % kDigits, 1U);
        }
      }
    }
  });
  __syncthreads();
  for (int i = threadIdx.x; i < counted; i += kHistogramThreads) {
    if (counters[i] != 0) atomicAdd(totals + row * counted + i, Count{counters[i]});
  }
}

/// Room for the items that the odd passes write. The first pass has read all the input, and the last reads what an even
/// pass wrote, so a dense output can serve.
template <class Item>
Item* room_for_odd_passes(Cuda launch, const RowSort& job) {
  for (const Rows& out : {job.sorted_keys, job.sorted_values}) {
    if (out.width == sizeof(Item) && job.kept == job.length && out.pitch == job.length) return out.row<Item>(0);
  }
  return launch->scratch<Item>(job.rows * job.length);
}

template <class Item>
int threads_for(const RowSort& job) {
  constexpr int kStaticSharedBytes = 4 << 10;
  const bool fits = shared_bytes_for<Item>(kLargeTileThreads) + kStaticSharedBytes <= device_limits().shared_bytes;
  return fits && sizeof(Item) > 4 && job.length >= kMinLargeTileLength ? kLargeTileThreads : kDigits;
}

/// With a single pass, a tile could write what another has yet to read.
Rows apart_from(Cuda launch, const RowSort& job, const Rows& in, const Rows& out) {
  if (!in || in.data != out.data) return in;
  const Rows copy{launch->scratch<std::byte>(job.rows * job.length * in.width), job.length, in.width};
  const auto as_operand = [&](const Rows& rows) {
    return Operand{{DType::uint8, {{job.rows, job.length * in.width}, {rows.pitch * in.width, 1}}}, rows.data};
  };
  helpers::copy(launch, as_operand(copy), as_operand(in));
  return copy;
}

template <class Word, class Value, bool Ties, class Count>
void run_passes(Cuda launch, RowSort job) {
  using Item = KeyValue<Word, Value>;
  const int passes = job.keys.width;
  if (passes == 1) {
    job.keys = apart_from(launch, job, job.keys, job.sorted_keys);
    job.values = apart_from(launch, job, job.values, job.sorted_values);
  }
  Item* const buffers[] = {launch->scratch<Item>(passes > 1 ? job.rows * job.length : 0),
                           passes > 2 ? room_for_odd_passes<Item>(launch, job) : nullptr};
  const int threads = threads_for<Item>(job);
  const std::int64_t tiles_per_row = ceil_div(job.length, threads * kItemsPerThread<Item>),
                     tiles = tiles_per_row * job.rows;
  Count* tickets = zeroed_scratch<Count>(launch, (1 + job.rows * passes + tiles) * kDigits);
  Count* totals = tickets + kDigits;
  const KeyCodec<Word> codec(job.dtype, job.descending);

  const std::int64_t even_share = job.rows * job.length / (4 * device_limits().multiprocessors);
  const auto chunk =
      static_cast<int>(even_piece(job.length, std::clamp<std::int64_t>(even_share, 1 << 12, 1 << 15), 1 << 12));
  const std::int64_t chunks = ceil_div(job.length, chunk);
  launch_kernel(launch, onesweep_histogram<Word, Count>, {chunks * job.rows, kHistogramThreads}, job, codec, chunks,
                chunk, totals);

  for (int p = 0; p < passes; ++p) {
    launch_kernel(launch, onesweep_pass<Word, Value, Ties, Count>, {tiles, threads, shared_bytes_for<Item>(threads)},
                  {.job = job,
                   .codec = codec,
                   .from = p > 0 ? buffers[(p - 1) % 2] : nullptr,
                   .to = p < passes - 1 ? buffers[p % 2] : nullptr,
                   .shift = static_cast<int>(sizeof(Word) - passes + p) * kDigitBits,
                   .tiles_per_row = tiles_per_row,
                   .totals = totals + p * kDigits,
                   .totals_pitch = passes * kDigits,
                   .ticket = reinterpret_cast<unsigned*>(tickets + p),
                   .statuses = totals + job.rows * passes * kDigits,
                   .total_flag = Status<Count>::running_total(p)});
  }
}

/// The kernel with 64-bit values, which merges ties as it goes, is right for any pairs, so the rarer ones share it.
template <class Word, class Count>
void switch_values(Cuda launch, const RowSort& job) {
  if (!job.sorted_values) return run_passes<Word, void, false, Count>(launch, job);
  if constexpr (sizeof(Word) == 4 && sizeof(Count) == 4) {
    if (job.values.width <= 4) {
      if (is_floating(job.dtype) && job.sorted_keys) return run_passes<Word, std::uint32_t, true, Count>(launch, job);
      return run_passes<Word, std::uint32_t, false, Count>(launch, job);
    }
  }
  run_passes<Word, std::uint64_t, true, Count>(launch, job);
}

}  // namespace

void sort_by_onesweep(Cuda launch, const RowSort& job) {
  // The padding of a row's last tile is counted too.
  const bool counts_fit = job.length + kLargeTileThreads * kItemsPerThread<unsigned> <= Status<unsigned>::kCountMask;
  switch_word(job.dtype, [&]<class Word>(Word) {
    if (counts_fit) switch_values<Word, unsigned>(launch, job);
    else switch_values<Word, unsigned long long>(launch, job);
  });
}

}  // namespace ndops::detail::sorting
