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
      for (int u = 0; u < kBatch; ++u) held[u] = first + u * kCountingThreads < length ? keys[first + u * kCountingThreads] : 0;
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

/// Where keys and values rest between passes: the even passes write one pair of arrays, and the odd ones another.
struct Rests {
  Rows keys[2], values[2];

  Rests() = default;
  Rests(Cuda on, const RowSort& job, int value_width) {
    const auto scratch = [&](int width) {
      return Rows{on->scratch<std::byte>(job.rows * job.length * width), job.length, width};
    };
    keys[0] = scratch(job.keys.width);
    values[0] = scratch(value_width);
    if (job.keys.width <= 2) return;

    // The first pass has read all the input, and the last reads the even pair, so the outputs can hold the odd one.
    const auto is_free = [&](const Rows& out) { return out && job.kept == job.length && out.pitch == job.length; };
    const bool values_free = is_free(job.sorted_values);
    values[1] = values_free ? Rows{job.sorted_values.data, job.length, value_width} : scratch(value_width);
    if (is_free(job.sorted_keys)) {
      keys[1] = job.sorted_keys;
    } else if (values_free && job.sorted_values.width >= value_width + job.keys.width) {
      keys[1] = {values[1].row<std::byte>(job.rows * value_width), job.length, job.keys.width};
    } else {
      keys[1] = scratch(job.keys.width);
    }
  }
};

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

template <class Word, int ValueBytes, bool Ties, class Count>
void run_passes(Cuda on, RowSort job, int value_width) {
  using Shape = Tile<Word, ValueBytes>;
  const int passes = job.keys.width;
  if (passes == 1) {
    job.keys = apart_from(on, job, job.keys, job.sorted_keys);
    job.values = apart_from(on, job, job.values, job.sorted_values);
  }
  const Rests rests = passes > 1 ? Rests(on, job, value_width) : Rests();
  const std::int64_t tiles_per_row = ceil_div(job.length, Shape::kSize), tiles = tiles_per_row * job.rows;
  Count* tickets = zeroed_scratch<Count>(on, (1 + job.rows * passes + tiles) * kDigits);
  Count* totals = tickets + kDigits;
  const KeyCodec<Word> codec(job.dtype, job.descending);

  const std::int64_t even_share = job.rows * job.length / (4 * device_limits().multiprocessors);
  const auto chunk = static_cast<int>(even_piece(job.length, std::clamp<std::int64_t>(even_share, 1 << 12, 1 << 15), 1 << 12));
  const std::int64_t chunks = ceil_div(job.length, chunk);
  launch(on, count_digits<Word, Count>, {chunks * job.rows, kCountingThreads}, job, codec, chunks, chunk, totals);

  for (int p = 0; p < passes; ++p) {
    Pass<Word, Count> pass{job,
                           codec,
                           p == 0,
                           p == passes - 1,
                           static_cast<int>(sizeof(Word) - passes + p) * kDigitBits,
                           tiles_per_row,
                           totals + p * kDigits,
                           passes * kDigits,
                           reinterpret_cast<unsigned*>(tickets + p),
                           totals + job.rows * passes * kDigits,
                           Status<Count>::running_total(p)};
    if (!pass.first) {
      pass.job.keys = rests.keys[(p - 1) % 2];
      pass.job.values = rests.values[(p - 1) % 2];
    }
    if (!pass.last) {
      pass.job.sorted_keys = rests.keys[p % 2];
      pass.job.sorted_values = rests.values[p % 2];
      pass.job.kept = job.length;
    }
    launch(on, sort_by_digit<Word, ValueBytes, Ties, Count>, {tiles, kThreads, Shape::kBytes}, pass);
  }
}

/// The kernel that merges ties as it goes is right for every job, so the rarer ones share it.
template <class Word, class Count>
void switch_values(Cuda on, const RowSort& job) {
  if (!job.sorted_values) return run_passes<Word, 0, false, Count>(on, job, 0);
  const int width = job.values ? job.values.width : job.length <= std::int64_t{1} << 32 ? 4 : 8;
  if (width == 8) return run_passes<Word, 8, true, Count>(on, job, width);
  if constexpr (sizeof(Count) == 4) {
    if (!is_floating(job.dtype) || !job.sorted_keys) return run_passes<Word, 4, false, Count>(on, job, width);
  }
  run_passes<Word, 4, true, Count>(on, job, width);
}

}  // namespace

void sort_by_radix(Cuda on, const RowSort& job) {
  // The padding of a row's last tile is counted too.
  const bool counts_fit = job.length + Tile<unsigned, 0>::kSize <= Status<unsigned>::kCountMask;
  switch_word(job.dtype, [&]<class Word>(Word) {
    if (counts_fit) switch_values<Word, unsigned>(on, job);
    else switch_values<Word, unsigned long long>(on, job);
  });
}

}  // namespace ndops::sorting
