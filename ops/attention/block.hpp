// FlashAttention (Dao and others, 2022) for one block of a GPU, on its ordinary arithmetic units.
//
// The block takes a tile of queries and a slice of the values' columns, and walks the keys a tile at a time:
// 1. It multiplies queries by keys, which pass through shared memory a few columns at a time.
// 2. Each thread masks its scores, and publishes its maximum for each of its queries.
// 3. Each thread rescales its sums to the new maxima, and publishes its exponentials.
// 4. Each thread adds the values in its columns, so weighted.
//
// The threads form a grid, with rows for queries and columns for keys or values. `team.step(f)` calls `f(thread, its
// registers)` for each, and then waits for all. Nothing else is asked of the GPU, so the tests run this on the host
// too.
#pragma once

#include "ops/attention/problem.hpp"

namespace ndops::detail::attending {

/// A grid of Rows by Columns threads, each of which has so many queries, keys and columns of values.
template <class T, int Rows, int Columns, int OwnQueries, int OwnKeys, int OwnValues>
struct BlockAttention {
  using Real = Widened<T>;
  static constexpr int kThreads = Rows * Columns, kDepth = 32;
  static constexpr int kQueries = Rows * OwnQueries, kKeys = Columns * OwnKeys, kValues = Columns * OwnValues;

  /// Odd pitches avoid bank conflicts.
  struct Shared {
    Real q[kQueries][kDepth + 1], k[kKeys][kDepth + 1];
    /// A masked key's is negative.
    Real weights[kQueries][kKeys + 1];
    /// Each thread's maximum, and at the end its total.
    Real parts[kQueries][Columns];
  };
  struct Registers {
    Real scores[OwnQueries][OwnKeys], sums[OwnQueries][OwnValues], top[OwnQueries], total[OwnQueries];
  };

  static std::int64_t blocks_for(const Problem<T>& job) {
    return job.batch * job.heads * ceil_div(job.queries, kQueries) * ceil_div(job.value_width, kValues);
  }

  NDOPS_HOST_DEVICE BlockAttention(const Problem<T>& problem, Shared& memory, std::int64_t block)
      : job(problem), shared(memory) {
    const std::int64_t slices = ceil_div(job.value_width, kValues), tiles = ceil_div(job.queries, kQueries);
    head = job.head(block / slices / tiles);
    first_query = block / slices % tiles * kQueries;
    first_value = block % slices * kValues;
    queries = at_most(job.queries - first_query, kQueries);
    values = at_most(job.value_width - first_value, kValues);
  }

  template <class Team>
  NDOPS_HOST_DEVICE void run(Team& team) const {
    team.step([&](int, Registers& own) {
      own = {};
      for (Real& top : own.top) top = hidden<Real>();
    });
    const std::int64_t end = job.keys_for(first_query + queries - 1);
    for (std::int64_t key = 0; key < end; key += kKeys) {
      const int keys = at_most(end - key, kKeys);
      for (std::int64_t column = 0; column < job.width; column += kDepth) {
        team.step([&](int thread, Registers&) { load(thread, key, keys, column); });
        team.step([&](int thread, Registers& own) { multiply(thread, own); });
      }
      team.step([&](int thread, Registers& own) { mask(thread, own, key); });
      team.step([&](int thread, Registers& own) { weigh(thread, own); });
      team.step([&](int thread, Registers& own) { add_values(thread, own, key, keys); });
    }
    team.step([&](int thread, Registers& own) {
      for (int i = 0; i < OwnQueries; ++i) shared.parts[row_of(thread, i)][thread % Columns] = own.total[i];
    });
    team.step([&](int thread, Registers& own) { store(thread, own); });
  }

  NDOPS_HOST_DEVICE static int at_most(std::int64_t count, int limit) {
    return count < limit ? static_cast<int>(count) : limit;
  }
  NDOPS_HOST_DEVICE static int row_of(int thread, int i) { return thread / Columns + i * Rows; }
  NDOPS_HOST_DEVICE static int column_of(int thread, int j) { return thread % Columns + j * Columns; }

  /// What lies outside the operands is zero.
  NDOPS_HOST_DEVICE void load(int thread, std::int64_t key, int keys, std::int64_t column) const {
    const int depth = at_most(job.width - column, kDepth);
    for (int item = thread; item < kQueries * kDepth; item += kThreads) {
      const int row = item / kDepth, d = item % kDepth;
      const bool exists = row < queries && d < depth;
      shared.q[row][d] = exists ? widen(head.q[(first_query + row) * job.q.row + column + d]) * job.scale : 0;
    }
    for (int item = thread; item < kKeys * kDepth; item += kThreads) {
      const int row = item / kDepth, d = item % kDepth;
      shared.k[row][d] = row < keys && d < depth ? widen(head.k[(key + row) * job.k.row + column + d]) : 0;
    }
  }

  NDOPS_HOST_DEVICE void multiply(int thread, Registers& own) const {
    for (int d = 0; d < kDepth; ++d) {
      for (int i = 0; i < OwnQueries; ++i) {
        for (int j = 0; j < OwnKeys; ++j)
          own.scores[i][j] += shared.q[row_of(thread, i)][d] * shared.k[column_of(thread, j)][d];
      }
    }
  }

  NDOPS_HOST_DEVICE void mask(int thread, Registers& own, std::int64_t first_key) const {
    for (int i = 0; i < OwnQueries; ++i) {
      const int row = row_of(thread, i);
      const std::int64_t query = first_query + row, end = row < queries ? job.keys_for(query) : 0;
      Real top = hidden<Real>();
      for (int j = 0; j < OwnKeys; ++j) {
        const std::int64_t key = first_key + column_of(thread, j);
        own.scores[i][j] = score_of(own.scores[i][j], key < end ? job.bias(head, query, key) : hidden<Real>());
        top = std::fmax(top, own.scores[i][j]);
      }
      shared.parts[row][thread % Columns] = top;
    }
  }

  NDOPS_HOST_DEVICE void weigh(int thread, Registers& own) const {
    for (int i = 0; i < OwnQueries; ++i) {
      const int row = row_of(thread, i);
      Real top = own.top[i];
      for (const Real part : shared.parts[row]) top = std::fmax(top, part);
      const Real origin = origin_for(top), rescale = std::exp(own.top[i] - origin);
      own.top[i] = top;
      own.total[i] *= rescale;
      for (Real& sum : own.sums[i]) sum *= rescale;
      for (int j = 0; j < OwnKeys; ++j) {
        const Real weight = std::exp(own.scores[i][j] - origin);
        own.total[i] += weight;
        shared.weights[row][column_of(thread, j)] = own.scores[i][j] == hidden<Real>() ? -1 : weight;
        own.scores[i][j] = 0;
      }
    }
  }

  NDOPS_HOST_DEVICE void add_values(int thread, Registers& own, std::int64_t first_key, int keys) const {
    for (int key = 0; key < keys; ++key) {
      const T* const row = head.v + (first_key + key) * job.v.row + first_value;
      Real value[OwnValues];
      for (int j = 0; j < OwnValues; ++j)
        value[j] = column_of(thread, j) < values ? widen(row[column_of(thread, j)]) : 0;
      for (int i = 0; i < OwnQueries; ++i) {
        const Real weight = shared.weights[row_of(thread, i)][key];
        if (weight < 0) continue;
        for (int j = 0; j < OwnValues; ++j) own.sums[i][j] += weight * value[j];
      }
    }
  }

  NDOPS_HOST_DEVICE void store(int thread, const Registers& own) const {
    for (int i = 0; i < OwnQueries; ++i) {
      const int row = row_of(thread, i);
      Real total = 0;
      for (const Real part : shared.parts[row]) total += part;
      for (int j = 0; j < OwnValues; ++j) {
        if (row >= queries || column_of(thread, j) >= values) continue;
        head.out[(first_query + row) * job.out.row + first_value + column_of(thread, j)] =
            convert<T>(total == 0 ? 0 : own.sums[i][j] / total);
      }
    }
  }

  const Problem<T>& job;
  Shared& shared;
  Head<T> head;
  std::int64_t first_query, first_value;
  /// How many of the tile's queries and columns exist.
  int queries, values;
};

// These shapes have not been tuned. Each takes under 48 KB of shared memory in float64.
template <class T>
using ManyQueries = BlockAttention<T, 8, 16, 4, 4, 8>;
template <class T>
using OneQuery = BlockAttention<T, 1, 128, 1, 1, 1>;
/// Up to this many queries take a block each.
inline constexpr std::int64_t kMaxSingleQueries = 4;

}  // namespace ndops::detail::attending
