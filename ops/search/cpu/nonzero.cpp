// One pass makes a mask of bits and counts each piece of it. A second turns the bits into coordinates, or
// copies the slices that they choose.
#include <ndops/type_switch.hpp>
#include <numeric>

#include "ops/engine/copy.hpp"
#include "ops/engine/staging.hpp"
#include "ops/search/cpu/nonzero_mask.hpp"
#include "ops/search/helpers.hpp"
#include "ops/search/tuning.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {
namespace {

using namespace searching;

/// Writes the coordinates of the bits from word `first` to word `last`, as the results from number `found` on.
template <class Index>
void write_coordinates(const NonzeroJob& job, const Operand& out, const std::uint64_t* mask, std::int64_t first,
                       std::int64_t last, std::int64_t found) {
  const Shape& shape = job.x.shape();
  const int inner = shape.size() - 1, rows = job.row_order ? 0 : 1;
  const std::int64_t room = out.layout.extent(rows), length = shape[inner];
  const std::int64_t to_next = out.layout.stride(rows), to_axis = out.layout.stride(1 - rows);
  Index* const results = out.as<Index>();

  // Only a result in another row of x needs division.
  std::int64_t row_start = -length;
  Index outer[kMaxRank];
  for (std::int64_t word = first; word < last; ++word) {
    for (std::uint64_t bits = mask[word]; bits != 0 && found < room; bits &= bits - 1) {
      const std::int64_t position = 64 * word + std::countr_zero(bits);
      if (position - row_start >= length) {
        std::int64_t row = inner > 0 ? position / length : 0;
        row_start = row * length;
        for (int axis = inner - 1; axis > 0; row /= shape[axis--]) outer[axis] = static_cast<Index>(row % shape[axis]);
        outer[0] = static_cast<Index>(row);
      }
      Index* result = results + found++ * to_next;
      for (int axis = 0; axis < inner; ++axis) result[axis * to_axis] = outer[axis];
      result[inner * to_axis] = static_cast<Index>(position - row_start);
    }
  }
}

/// A bit for each nonzero element, in C order.
struct Mask {
  std::uint64_t* bits;
  /// For each piece, and for the end.
  std::int64_t* found_before;
  std::int64_t words, pieces;
};

Mask mask_of_nonzeros(Cpu launch, const Operand& array) {
  const Operand x = dense(launch, array);
  const std::int64_t size = x.size(), words = ceil_div(size, 64), pieces = ceil_div(size, kPiece);
  auto* const mask = launch->scratch<std::uint64_t>(words + pieces + 1);
  auto* const found_before = reinterpret_cast<std::int64_t*>(mask + words);

  switch_width(x.dtype, [&]<class T>(T) {
    parallel_for(threads_for(size), pieces, [&](std::int64_t first, std::int64_t last, int) {
      for (std::int64_t piece = first, at = first * kPiece; piece < last; ++piece, at += kPiece) {
        found_before[piece + 1] = mark_nonzero(x.as<const T>() + at, std::min(kPiece, size - at),
                                               static_cast<T>(magnitude_bits(x.dtype)), mask + at / 64);
      }
    });
  });
  found_before[0] = 0;
  std::partial_sum(found_before, found_before + pieces + 1, found_before);
  return {mask, found_before, words, pieces};
}

/// Copies the slices that are the results from number `first` up to `last`.
template <class T>
void copy_slices(const CompressJob& job, const Mask& mask, T* out, std::int64_t first, std::int64_t last) {
  const std::int64_t pitch = job.pitch(), length = job.length(), stride = job.stride();
  const std::int64_t* start = std::upper_bound(mask.found_before, mask.found_before + mask.pieces, first) - 1;
  const T* slices = job.slices.as<T>();
  for (std::int64_t word = (start - mask.found_before) * kPiece / 64, found = *start; found < last; ++word) {
    for (std::uint64_t bits = mask.bits[word]; bits != 0 && found < last; bits &= bits - 1, ++found) {
      if (found < first) continue;
      const T* slice = slices + (64 * word + std::countr_zero(bits)) * pitch;
      if (length == 1) out[found] = *slice;
      else if (stride == 1) std::copy_n(slice, length, out + found * length);
      else
        for (std::int64_t i = 0; i < length; ++i) out[found * length + i] = slice[i * stride];
    }
  }
}

}  // namespace

void helpers::compress(Cpu launch, const CompressJob& job) {
  const Mask mask = mask_of_nonzeros(launch, job.mask);
  const std::int64_t found = mask.found_before[mask.pieces];
  const Operand& out = launch->resolve_output(0, job.result_shape(found));
  if (out.size() == 0) return;
  switch_width(out.dtype, [&]<class T>(T) {
    parallel_for(threads_for(out.size()), found,
                 [&](std::int64_t first, std::int64_t last, int) { copy_slices(job, mask, out.as<T>(), first, last); });
  });
}

void helpers::nonzero(Cpu launch, const NonzeroJob& job) {
  const Mask mask = mask_of_nonzeros(launch, job.x);
  const std::int64_t found = mask.found_before[mask.pieces];
  const Operand& out =
      job.count != nullptr ? launch->output(0) : launch->resolve_output(0, job.coordinates_shape(found));
  if (job.count != nullptr) *job.count->as<std::int64_t>() = found;
  if (out.size() == 0) return;
  if (out.size() > found * job.x.rank()) fill_bits(launch, out, ~std::uint64_t{0});
  const auto write = out.dtype == DType::int32 ? write_coordinates<std::int32_t> : write_coordinates<std::int64_t>;
  parallel_for(threads_for(job.x.size()), mask.pieces, [&](std::int64_t first, std::int64_t last, int) {
    write(job, out, mask.bits, first * kPiece / 64, std::min(last * kPiece / 64, mask.words), mask.found_before[first]);
  });
}

}  // namespace ndops::detail
