// Long rows: counts every digit of every key in one sweep, and then makes a radix pass for each digit.
#include "ops/copy/helpers.hpp"
#include "ops/sort/cuda/radix_pass.cuh"

namespace ndops::sorting {
namespace {

using namespace radix;

constexpr int kCountingThreads = 512;

/// Adds a chunk of a row to `totals`, which is [rows, digits of a key, kDigits].
template <class Word, class Count>
__global__ void __launch_bounds__(kCountingThreads)
    count_digits(const RowSort job, const KeyCodec<Word> codec, Divisor chunks, int chunk_length, Count* totals) {
  constexpr int kBatch = 8;
  __shared__ unsigned counters[sizeof(Word) * kDigits];
  const int counted = job.keys.width * kDigits;
  for (int i = threadIdx.x; i < counted; i += kCountingThreads) counters[i] = 0;
  __syncthreads();
  const auto [row, chunk] = chunks.divide(blockIdx.x);
  const int length = static_cast<int>(std::min<std::int64_t>(job.length - chunk * chunk_length, chunk_length));
  switch_key_bytes<Word>(job.keys.width, [&, start = chunk * chunk_length, row = row]<class T>(T) {
    const T* keys = job.keys.row<T>(row) + start;
    for (int first = threadIdx.x; first < length; first += kBatch * kCountingThreads) {
      T held[kBatch];
#pragma unroll
      for (int u = 0; u < kBatch; ++u)
        held[u] = first + u * kCountingThreads < length ? keys[first + u * kCountingThreads] : 0;
#pragma unroll
      for (int u = 0; u < kBatch; ++u) {
        if (first + u * kCountingThreads >= length) break;
        const Word key = job.sorted_values ? codec.rank(held[u]) : codec.encode(held[u]);
#pragma unroll
        for (int d = 0; d < int{sizeof(T)}; ++d) {
          atomicAdd(counters + d * kDigits + (key >> (sizeof(Word) - sizeof(T) + d) * kDigitBits) % kDigits, 1U);
        }
      }
    }
  });
  __syncthreads();
  for (int i = threadIdx.x; i < counted; i += kCountingThreads) {
    if (counters[i] != 0) atomicAdd(totals + row * counted + i, Count{counters[i]});
  }
}

/// Room for the items that the odd passes write. The first pass has read all the input, and the last reads what an even
/// pass wrote, so a dense output can serve.
template <class Held>
Held* room_for_odd_passes(Cuda on, const RowSort& job) {
  for (const Rows& out : {job.sorted_keys, job.sorted_values}) {
    if (out.width == sizeof(Held) && job.kept == job.length && out.pitch == job.length) return out.row<Held>(0);
  }
  return on->scratch<Held>(job.rows * job.length);
}

/// Large tiles make long runs. Those pay for wide items in very long rows, whose runs go far apart in memory.
template <class Held>
int threads_for(const RowSort& job) {
  constexpr int kStaticSharedBytes = 4 << 10, kVeryLong = 1 << 22;
  const bool fits = shared_bytes_for<Held>(kMostThreads) + kStaticSharedBytes <= device_limits().shared_bytes;
  return fits && sizeof(Held) > 4 && job.length >= kVeryLong ? kMostThreads : kDigits;
}

/// With a single pass, a tile could write what another has yet to read.
Rows apart_from(Cuda on, const RowSort& job, const Rows& in, const Rows& out) {
  if (!in || in.data != out.data) return in;
  const Rows copy{on->scratch<std::byte>(job.rows * job.length * in.width), job.length, in.width};
  const auto as_operand = [&](const Rows& rows) {
    return Operand{{DType::uint8, {{job.rows, job.length * in.width}, {rows.pitch * in.width, 1}}}, rows.data};
  };
  helpers::copy(on, as_operand(copy), as_operand(in));
  return copy;
}

template <class Word, class Value, bool Ties, class Count>
void run_passes(Cuda on, RowSort job) {
  using Held = Item<Word, Value>;
  const int passes = job.keys.width;
  if (passes == 1) {
    job.keys = apart_from(on, job, job.keys, job.sorted_keys);
    job.values = apart_from(on, job, job.values, job.sorted_values);
  }
  Held* const rests[] = {on->scratch<Held>(passes > 1 ? job.rows * job.length : 0),
                         passes > 2 ? room_for_odd_passes<Held>(on, job) : nullptr};
  const int threads = threads_for<Held>(job);
  const std::int64_t tiles_per_row = ceil_div(job.length, threads * kItemsPerThread<Held>),
                     tiles = tiles_per_row * job.rows;
  Count* tickets = zeroed_scratch<Count>(on, (1 + job.rows * passes + tiles) * kDigits);
  Count* totals = tickets + kDigits;
  const KeyCodec<Word> codec(job.dtype, job.descending);

  const std::int64_t even_share = job.rows * job.length / (4 * device_limits().multiprocessors);
  const auto chunk =
      static_cast<int>(even_piece(job.length, std::clamp<std::int64_t>(even_share, 1 << 12, 1 << 15), 1 << 12));
  const std::int64_t chunks = ceil_div(job.length, chunk);
  launch(on, count_digits<Word, Count>, {chunks * job.rows, kCountingThreads}, job, codec, chunks, chunk, totals);

  for (int p = 0; p < passes; ++p) {
    launch(on, sort_by_digit<Word, Value, Ties, Count>, {tiles, threads, shared_bytes_for<Held>(threads)},
           {.job = job,
            .codec = codec,
            .from = p > 0 ? rests[(p - 1) % 2] : nullptr,
            .to = p < passes - 1 ? rests[p % 2] : nullptr,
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
void switch_values(Cuda on, const RowSort& job) {
  if (!job.sorted_values) return run_passes<Word, void, false, Count>(on, job);
  if constexpr (sizeof(Word) == 4 && sizeof(Count) == 4) {
    if (job.values.width <= 4) {
      if (is_floating(job.dtype) && job.sorted_keys) return run_passes<Word, std::uint32_t, true, Count>(on, job);
      return run_passes<Word, std::uint32_t, false, Count>(on, job);
    }
  }
  run_passes<Word, std::uint64_t, true, Count>(on, job);
}

}  // namespace

void sort_by_radix(Cuda on, const RowSort& job) {
  // The padding of a row's last tile is counted too.
  const bool counts_fit = job.length + kMostThreads * kItemsPerThread<unsigned> <= Status<unsigned>::kCountMask;
  switch_word(job.dtype, [&]<class Word>(Word) {
    if (counts_fit) switch_values<Word, unsigned>(on, job);
    else switch_values<Word, unsigned long long>(on, job);
  });
}

}  // namespace ndops::sorting
