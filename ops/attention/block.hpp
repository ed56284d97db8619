// FlashAttention (Dao and others, 2022) for one block of a GPU, on its ordinary arithmetic units.
//
// The block takes a tile of queries and of the values' columns, and walks the keys a tile at a time:
// 1. It multiplies queries by keys, which pass through shared memory a few columns at a time.
// 2. Each thread masks its scores, and publishes its maximum for each of its queries.
// 3. Each thread rescales its sums to the new maxima, and publishes its exponentials.
// 4. Each thread adds the values in its columns, so weighted. They pass through shared memory a slice at a time.
//
// The threads form a grid, with rows for queries and columns for keys or values. `team.step(f)` calls `f(thread, its
// registers)` for each, and then waits for all. Nothing else is asked of the GPU, so the tests run this on the host
// too.
#pragma once

#include "ops/attention/problem.hpp"

#ifdef __CUDA_ARCH__
#define NDOPS_UNROLL _Pragma("unroll")
#define NDOPS_ROLLED _Pragma("unroll 1")
#else
#define NDOPS_UNROLL
#define NDOPS_ROLLED
#endif

namespace ndops::detail::attending {

/// Each thread has so many queries, and so many columns in each of so many slices of the values.
template <class T, int OwnQueries, int OwnValues, int Slices>
struct BlockAttention {
  using Real = Widened<T>;
  static constexpr int kRows = 8, kColumns = 16, kThreads = kRows * kColumns, kOwnKeys = 4, kDepth = 32, kRun = 4;
  static constexpr int kQueries = kRows * OwnQueries, kKeys = kColumns * kOwnKeys;
  static constexpr int kSlice = kColumns * OwnValues, kValues = kSlice * Slices;

  /// Neighbours that a thread reads from shared memory in one access.
  template <int N>
  struct alignas(N * sizeof(float)) Run {
    Real at[N];
  };
  /// A row in shared memory. `Spare` runs follow it, so that other rows start in other banks.
  template <int Length, int N = kRun, int Spare = 1>
  struct Row {
    NDOPS_HOST_DEVICE Real& operator[](int i) { return runs[i / N].at[i % N]; }
    Run<N> runs[Length / N + Spare];
  };
  struct Shared {
    Row<kDepth> q[kQueries], k[kKeys];
    Row<kSlice, OwnValues, 0> v[kKeys];
    /// What the mask adds to the scores, and then their exponentials, of which a masked key's is -0.
    Row<kKeys> weights[kQueries];
    /// Each thread's maximum, and at the end its total.
    Row<kColumns, kRun, 0> parts[kQueries];
    /// Whether each thread has loaded a value that is not finite, which a weight of 0 would not hide.
    std::uint8_t met_non_finite[kThreads];
  };
  struct Registers {
    Real scores[OwnQueries][kOwnKeys], sums[Slices][OwnQueries][OwnValues], top[OwnQueries], total[OwnQueries];
  };

  static std::int64_t tiles_of(const Problem<T>& job) {
    return job.batch * job.heads * ceil_div(job.queries, kQueries) * ceil_div(job.value_width, kValues);
  }

  /// A head's last queries come first, since a causal mask leaves them the most work.
  struct Tile {
    NDOPS_HOST_DEVICE Tile(const Problem<T>& job, std::int64_t number) {
      const std::int64_t across = ceil_div(job.value_width, kValues), down = ceil_div(job.queries, kQueries);
      head = job.head(number / across / down);
      first_query = (down - 1 - number / across % down) * kQueries;
      first_value = number % across * kValues;
      queries = at_most(job.queries - first_query, kQueries);
      values = at_most(job.value_width - first_value, kValues);
    }

    Head<T> head;
    std::int64_t first_query, first_value;
    /// How many of its queries and columns exist.
    int queries, values;
  };

  NDOPS_HOST_DEVICE BlockAttention(const Problem<T>& problem, Shared& memory, std::int64_t number)
      : job(problem), shared(memory), tile(problem, number) {}

  template <class Team>
  NDOPS_HOST_DEVICE void run(Team& team) const {
    team.step([&](int, Registers& own) {
      own = {};
      for (Real& top : own.top) top = hidden<Real>();
    });
    const std::int64_t end = job.keys_for(tile.first_query + tile.queries - 1);
    for (std::int64_t key = 0; key < end; key += kKeys) {
      const int keys = at_most(end - key, kKeys);
      for (std::int64_t column = 0; column == 0 || column < job.width; column += kDepth) {
        team.step([&](int thread, Registers&) { load_factors(thread, key, keys, column); });
        team.step([&](int thread, Registers& own) { multiply(thread, own); });
      }
      team.step([&](int thread, Registers& own) { mask(thread, own, key); });
      NDOPS_UNROLL
      for (int slice = 0; slice < Slices; ++slice) {
        if (slice * kSlice >= tile.values) break;
        team.step([&](int thread, Registers& own) {
          load_values(thread, key, keys, slice);
          if (slice == 0) weigh(thread, own);
        });
        team.step([&](int thread, Registers& own) { add_values(thread, own.sums[slice], keys); });
      }
    }
    team.step([&](int thread, Registers& own) {
      NDOPS_UNROLL
      for (int i = 0; i < OwnQueries; ++i) shared.parts[row_of(thread, i)][thread % kColumns] = own.total[i];
    });
    team.step([&](int thread, Registers& own) { store(thread, own); });
  }

  NDOPS_HOST_DEVICE static int at_most(std::int64_t count, int limit) {
    return count < limit ? static_cast<int>(count < 0 ? 0 : count) : limit;
  }
  NDOPS_HOST_DEVICE static int row_of(int thread, int i) { return thread / kColumns + i * kRows; }
  NDOPS_HOST_DEVICE static int key_of(int thread, int j) { return thread % kColumns + j * kColumns; }

  /// Copies this thread's part of a matrix to shared memory, with zeros past its ends. Returns whether it is finite.
  template <int Width, int Height, class To>
  NDOPS_HOST_DEVICE static bool load(int thread, To (&to)[Height], const T* from, std::int64_t pitch, int rows,
                                     int columns, Real factor) {
    constexpr int kApart = kThreads / Width, kBatch = Height / kApart < 16 ? Height / kApart : 16;
    const int column = thread % Width;
    std::int64_t offset = thread / Width * pitch + column;
    Real zero = 0;
    NDOPS_ROLLED
    for (int first = thread / Width; first < Height; first += kBatch * kApart) {
      T loaded[kBatch];
      NDOPS_UNROLL
      for (int n = 0; n < kBatch; ++n, offset += kApart * pitch)
        loaded[n] = column < columns && first + n * kApart < rows ? from[offset] : T{};
      NDOPS_UNROLL
      for (int n = 0; n < kBatch; ++n) zero += 0 * (to[first + n * kApart][column] = widen(loaded[n]) * factor);
    }
    return zero == 0;
  }

  NDOPS_HOST_DEVICE void load_factors(int thread, std::int64_t key, int keys, std::int64_t column) const {
    const int depth = at_most(job.width - column, kDepth);
    if (key == 0 || job.width > kDepth)
      load<kDepth>(thread, shared.q, tile.head.q + tile.first_query * job.q.row + column, job.q.row, tile.queries,
                   depth, job.scale);
    load<kDepth>(thread, shared.k, tile.head.k + key * job.k.row + column, job.k.row, keys, depth, 1);
    if (column > 0 || job.mask_data == nullptr || thread % kKeys >= keys) return;
    // A mask that broadcasts over the queries is read once.
    const std::int64_t first =
        tile.head.mask + tile.first_query * job.mask.row + (key + thread % kKeys) * job.mask.column;
    for (int row = thread / kKeys; row < tile.queries; row += kThreads / kKeys) {
      const bool repeats = job.mask.row == 0 && row >= kThreads / kKeys;
      shared.weights[row][thread % kKeys] =
          repeats ? shared.weights[thread / kKeys][thread % kKeys] : job.bias_at(first + row * job.mask.row);
    }
  }

  NDOPS_HOST_DEVICE void multiply(int thread, Registers& own) const {
    NDOPS_ROLLED
    for (int run = 0; run < kDepth / kRun; ++run) {
      Run<kRun> keys[kOwnKeys];
      NDOPS_UNROLL
      for (int j = 0; j < kOwnKeys; ++j) keys[j] = shared.k[key_of(thread, j)].runs[run];
      NDOPS_UNROLL
      for (int i = 0; i < OwnQueries; ++i) {
        const Run<kRun> query = shared.q[row_of(thread, i)].runs[run];
        NDOPS_UNROLL
        for (int n = 0; n < kRun * kOwnKeys; ++n)
          own.scores[i][n % kOwnKeys] += query.at[n / kOwnKeys] * keys[n % kOwnKeys].at[n / kOwnKeys];
      }
    }
  }

  NDOPS_HOST_DEVICE void mask(int thread, Registers& own, std::int64_t first_key) const {
    NDOPS_UNROLL
    for (int i = 0; i < OwnQueries; ++i) {
      const int row = row_of(thread, i);
      const int keys = row < tile.queries ? at_most(job.keys_for(tile.first_query + row) - first_key, kKeys) : 0;
      Real top = hidden<Real>();
      NDOPS_UNROLL
      for (int j = 0; j < kOwnKeys; ++j) {
        const int key = key_of(thread, j);
        const Real bias = key >= keys ? hidden<Real>() : job.mask_data != nullptr ? shared.weights[row][key] : 0;
        own.scores[i][j] = score_of(own.scores[i][j], bias);
        top = std::fmax(top, own.scores[i][j]);
      }
      shared.parts[row][thread % kColumns] = top;
    }
  }

  NDOPS_HOST_DEVICE void weigh(int thread, Registers& own) const {
    NDOPS_UNROLL
    for (int i = 0; i < OwnQueries; ++i) {
      const int row = row_of(thread, i);
      Real top = own.top[i];
      for (const Run<kRun> parts : shared.parts[row].runs) {
        for (const Real part : parts.at) top = std::fmax(top, part);
      }
      const Real origin = origin_for(top), rescale = std::exp(own.top[i] - origin);
      own.top[i] = top;
      own.total[i] *= rescale;
      NDOPS_UNROLL
      for (int n = 0; n < Slices * OwnValues; ++n) own.sums[n / OwnValues][i][n % OwnValues] *= rescale;
      NDOPS_UNROLL
      for (int j = 0; j < kOwnKeys; ++j) {
        const Real weight = std::exp(own.scores[i][j] - origin);
        own.total[i] += weight;
        shared.weights[row][key_of(thread, j)] = own.scores[i][j] == hidden<Real>() ? -Real{0} : weight;
        own.scores[i][j] = 0;
      }
    }
  }

  NDOPS_HOST_DEVICE void load_values(int thread, std::int64_t key, int keys, int slice) const {
    const T* const corner = tile.head.v + key * job.v.row + tile.first_value + slice * kSlice;
    shared.met_non_finite[thread] =
        !load<kSlice>(thread, shared.v, corner, job.v.row, keys, tile.values - slice * kSlice, 1);
  }

  NDOPS_HOST_DEVICE void add_values(int thread, Real (&sums)[OwnQueries][OwnValues], int keys) const {
    // Only the threads that loaded this one's columns matter.
    bool is_finite = true;
    NDOPS_UNROLL
    for (int n = 0; n < kThreads / kColumns; ++n)
      is_finite &= shared.met_non_finite[n / OwnValues * kSlice + thread % kColumns * OwnValues + n % OwnValues] == 0;
    NDOPS_ROLLED
    for (int run = 0; is_finite && run * kRun < keys; ++run) {
      Run<OwnValues> values[kRun];
      NDOPS_UNROLL
      for (int u = 0; u < kRun; ++u) values[u] = shared.v[run * kRun + u].runs[thread % kColumns];
      NDOPS_UNROLL
      for (int i = 0; i < OwnQueries; ++i) {
        const Run<kRun> weights = shared.weights[row_of(thread, i)].runs[run];
        NDOPS_UNROLL
        for (int n = 0; n < kRun * OwnValues; ++n)
          sums[i][n % OwnValues] += weights.at[n / OwnValues] * values[n / OwnValues].at[n % OwnValues];
      }
    }
    NDOPS_ROLLED
    for (int key = 0; !is_finite && key < keys; ++key) {
      NDOPS_UNROLL
      for (int n = 0; n < OwnQueries * OwnValues; ++n) {
        const Real weight = shared.weights[row_of(thread, n / OwnValues)][key];
        if (weight != 0 || !std::signbit(weight))
          sums[n / OwnValues][n % OwnValues] += weight * shared.v[key].runs[thread % kColumns].at[n % OwnValues];
      }
    }
  }

  NDOPS_HOST_DEVICE void store(int thread, const Registers& own) const {
    NDOPS_UNROLL
    for (int i = 0; i < OwnQueries; ++i) {
      const int row = row_of(thread, i);
      if (row >= tile.queries) break;
      Real total = 0;
      for (const Run<kRun> parts : shared.parts[row].runs) {
        for (const Real part : parts.at) total += part;
      }
      const Real factor = weighted_mean<Real>(1, total);
      T* const out = tile.head.out + (tile.first_query + row) * job.out.row + tile.first_value;
      NDOPS_UNROLL
      for (int n = 0; n < Slices * OwnValues; ++n) {
        const int column = n / OwnValues * kSlice + thread % kColumns * OwnValues + n % OwnValues;
        if (column < tile.values) out[column] = convert<T>(own.sums[n / OwnValues][i][n % OwnValues] * factor);
      }
    }
  }

  const Problem<T>& job;
  Shared& shared;
  Tile tile;
};

// Each takes under 64 KB of shared memory, which the oldest GPUs have.
template <class T>
using NarrowTiles = BlockAttention<T, 8, 2, 1>;
template <class T>
using WideTiles = std::conditional_t<std::same_as<T, double>, BlockAttention<T, 2, 2, 4>, BlockAttention<T, 8, 4, 2>>;

}  // namespace ndops::detail::attending

#undef NDOPS_UNROLL
#undef NDOPS_ROLLED
