// Runs a program on one tile at a time, as a vectorised interpreter: each instruction is a call of the op's own helper
// on dense elements in L1. The results therefore have the bits that the ops give one by one.
#pragma once

#include "ops/engine/cpu/tile.hpp"
#include "ops/fusion/cpu/folds.hpp"
#include "ops/fusion/helpers.hpp"

namespace ndops::detail::fusion {

/// One thread's tiles of every value.
class Interpreter {
 public:
  using Axis = LoopAxis<slots::kCount>;

  /// A tile spans these two axes. It takes all its memory now, so that `run` cannot fail.
  Interpreter(Cpu launch, const FusedJob& job, const Axis& columns, const Axis& rows);

  /// Computes the tile that starts at these offsets in each slot, and writes the outputs that are not folded.
  void run(const std::int64_t* offsets, TileShape shape);
  /// The dense tile of a value that is folded.
  const void* tile_of(std::size_t value) const { return values_[value].data; }

 private:
  struct Step {
    std::optional<ListedFunctor> functor;
    std::optional<TileFold> fold;
    /// Where the result goes, if it is an output.
    Tiles* output = nullptr;
  };

  /// An operand whose tiles follow each other in memory.
  struct Stream {
    const std::byte* data;
    std::size_t slot;
    int width;
    const std::byte* next_tile = nullptr;
  };

  void share_buffers();
  /// Gives each position the fold of its row, which the tile holds whole.
  void fold_rows(const TileFold& fold, const Program::Instruction& instruction, const Operand& result, TileShape shape);
  void prefetch(std::int64_t first, std::int64_t count) const;

  Cpu launch_;
  const Program& program_;
  std::int64_t positions_;
  /// The inputs', and then the outputs'.
  Tiles* tiles_;
  std::vector<Step> steps_;
  std::vector<Stream> streams_;
  /// Each value's tile, as a flat array.
  std::vector<Operand> values_;
  /// Room for the totals of a tile's rows, and then for those as results.
  std::byte* row_totals_ = nullptr;
};

}  // namespace ndops::detail::fusion
