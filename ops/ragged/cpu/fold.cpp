// The folds of ../fold.hpp. A task converts a tile of a few columns into a buffer, on which the monoid then runs.
#include "ops/ragged/fold.hpp"

#include <utility>

#include "ops/ragged/cpu/elements.hpp"

namespace ndops::detail {
namespace {

using namespace ragged;

/// Some elements of some columns. A buffer holds each column's elements together.
struct Block {
  RowSpan elements, columns;
};

template <class Value>
void load_block(Value* buffer, const Matrix& x, const std::int64_t* order, const Block& block) {
  if (block.elements.size() == 0) return;  // an empty array has no address
  switch_element<Value>(x.dtype, [&]<class T>(T) {
    const std::int64_t count = block.elements.size(), pitch = x.pitch;
    for (std::int64_t column = block.columns.begin; column < block.columns.end; ++column, buffer += count) {
      const T* from = static_cast<const T*>(x.data) + x.offset(0, column);
      for (std::int64_t i = 0, at = block.elements.begin; i < count; ++i, ++at) {
        buffer[i] = convert<Value>(from[(order != nullptr ? order[at] : at) * pitch]);
      }
    }
  });
}

template <class Value>
void store_block(const Matrix& out, const Value* buffer, const Block& block) {
  switch_element<Value>(out.dtype, [&]<class T>(T) {
    const std::int64_t count = block.elements.size(), pitch = out.pitch;
    for (std::int64_t column = block.columns.begin; column < block.columns.end; ++column, buffer += count) {
      T* to = static_cast<T*>(out.data) + out.offset(block.elements.begin, column);
      for (std::int64_t i = 0; i < count; ++i) to[i * pitch] = convert<T>(buffer[i]);
    }
  });
}

/// The halves of a run advance together, since each step of one must wait for the last.
template <class Monoid>
auto fold_run(const Monoid& monoid, const typename Monoid::Value* values, std::int64_t count) {
  auto early = monoid.identity(), late = early;
  const std::int64_t half = count / 2;
  for (std::int64_t i = 0; i < half; ++i) {
    early = monoid.combine(early, monoid.lift(values[i]));
    late = monoid.combine(late, monoid.lift(values[half + i]));
  }
  return monoid.combine(early, count % 2 == 0 ? late : monoid.combine(late, monoid.lift(values[count - 1])));
}

/// For a scan, only the tail.
template <class Monoid>
void reduce_tile(const Fold<Monoid>& fold, std::int64_t number, RowSpan columns) {
  const Tile tile = fold.tiles[number];
  const Block block{fold.scans() ? fold.tiles.part_of(tile, tile.end_row) : tile.elements, columns};
  typename Monoid::Value buffer[kCpuTile];
  load_block(buffer, fold.x, fold.order, block);
  for (std::int64_t row = fold.scans() ? tile.end_row : tile.first_row; row <= tile.end_row; ++row) {
    const RowSpan part = fold.tiles.part_of(tile, row);
    const auto* values = buffer + (part.begin - block.elements.begin);
    for (std::int64_t c = 0; c < columns.size(); ++c) {
      const auto state = fold_run(fold.monoid, values + c * block.elements.size(), part.size());
      if (row < tile.end_row) fold.end_row(number, tile, row, columns.begin + c, state);
      else fold.tails[number * fold.width + columns.begin + c] = state;
    }
  }
}

template <class Monoid>
void scan_tile(const Fold<Monoid>& fold, std::int64_t number, RowSpan columns) {
  const Tile tile = fold.tiles[number];
  const Monoid monoid = fold.monoid;
  const bool exclusive = fold.exclusive;
  typename Monoid::Value buffer[kCpuTile];
  load_block(buffer, fold.x, fold.order, {tile.elements, columns});
  auto* value = buffer;
  for (std::int64_t column = columns.begin; column < columns.end; ++column) {
    auto state = fold.tails[number * fold.width + column];
    for (std::int64_t row = tile.first_row; row <= tile.end_row; ++row, state = monoid.identity()) {
      for (const auto* end = value + fold.tiles.part_of(tile, row).size(); value < end; ++value) {
        const auto before = std::exchange(state, monoid.combine(state, monoid.lift(*value)));
        *value = monoid.lower(exclusive ? before : state);
      }
    }
  }
  store_block(fold.out, buffer, {tile.elements, columns});
}

template <class Monoid>
Tiles run_fold(Cpu launch, const RaggedFold& job, const Monoid& monoid) {
  const std::int64_t width = job.x.layout.extent(1), band = std::min(width, kCpuColumns), bands = ceil_div(width, band);
  const Fold<Monoid> fold(launch, job, monoid, kCpuTile / band);
  const int threads = threads_for((job.rows.length + job.rows.count) * width);
  const auto for_each_tile = [&](void (*work)(const Fold<Monoid>&, std::int64_t, RowSpan)) {
    parallel_for(threads, fold.tiles.count * bands, [&](std::int64_t first, std::int64_t last, int) {
      for (std::int64_t task = first; task < last; ++task) {
        const std::int64_t column = task % bands * band;
        work(fold, task / bands, {column, std::min(column + band, width)});
      }
    });
  };
  for_each_tile(reduce_tile);
  parallel_for(threads_for(fold.tiles.count * width), width, [&](std::int64_t first, std::int64_t last, int) {
    for (std::int64_t column = first; column < last; ++column) {
      auto carry = monoid.identity();
      for (std::int64_t tile = 0; tile < fold.tiles.count; ++tile) carry = fold.pass_carry(tile, column, carry);
    }
  });
  if constexpr (Scans<Monoid>) {
    if (job.scans) for_each_tile(scan_tile);
  }
  return fold.tiles;
}

}  // namespace

void helpers::ragged_fold(Cpu launch, const RaggedFold& job) {
  switch_monoid(job, [&](const auto& monoid) { run_fold(launch, job, monoid); });
}

void helpers::ragged_softmax(Cpu launch, const Operand& out, const Operand& x, const RaggedRows& rows) {
  softmax(
      launch, out, x, rows, [&](const RaggedFold& job, const auto& monoid) { return run_fold(launch, job, monoid); },
      [&](const Tiles&, const auto& normalise) { for_each_element(launch, rows, normalise); });
}

}  // namespace ndops::detail
