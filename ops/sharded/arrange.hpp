// The local step of the sample sort: putting a run of keys in the order of its buckets.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/element/key_codec.hpp"
#include "ops/sharded/parts.hpp"

namespace ndops::detail::sharded {

/// The unsigned dtype of the same width.
inline DType bits_dtype(DType dtype) {
  return switch_width(dtype, []<class T>(T) { return dtype_of<T>; });
}

/// The order of a sort, on unsigned words.
struct KeyOrder {
  /// A sort that carries nothing tells -0 from +0, and NaNs from each other.
  template <class Word>
  KeyCodec<Word> codec() const {
    const KeyCodec<Word> tying(dtype, descending);
    return carries_values ? tying : tying.without_ties();
  }
  /// The ordered keys at some positions of a vector, on the host.
  std::vector<std::uint64_t> words_at(const NDArray& keys, const Vector& positions) const;

  DType dtype;
  bool descending, carries_values;
};

struct Splitter {
  std::uint64_t word;
  /// Whether the sample has it more than once. If not, the keys that equal it are too few to upset the balance.
  bool repeats;
};
using Splitters = std::vector<Splitter>;

/// Sorts `from`, which is keys and perhaps values, into `to`.
void sort_locally(const Arrays& from, const Arrays& to, const KeyOrder& order);

/// Copies `from` into the dense `to`, so that for each splitter the keys below it come first, then those equal to it in
/// their old order, and then the rest. Returns, for each splitter, where the equal keys start and where they end.
/// Keys that carry nothing may count among the rest, if they equal a splitter that does not repeat.
Vector arrange(const Arrays& from, const Arrays& to, const KeyOrder& order, const Splitters& splitters);

}  // namespace ndops::detail::sharded
