// The GPU's ways of running attention.
#pragma once

#include "ops/attention/helpers.hpp"

namespace ndops::detail::attending {

/// These two return false, having written nothing, for a job that they cannot take.
bool attend_by_cudnn(Cuda launch, const AttentionJob& job);
bool attend_by_decoding(Cuda launch, const AttentionJob& job);

/// Whether decoding can use tensor cores, given the GPU and the operands.
bool suits_mma(const AttentionJob& job);

/// Which of a head's queries a masked NaN can have reached.
enum class Spread : std::uint8_t { anywhere, to_all_later_queries };
/// For 16-bit floats in aligned rows, after tensor cores. Those multiply a masked key's value by 0, which keeps a NaN.
void redo_non_finite_tiles(Cuda launch, const AttentionJob& job, Spread spread);
/// Writes a mask as the 16-bit floats that it adds to the scores.
void write_bias(Cuda launch, const Operand& bias, const Operand& mask);

}  // namespace ndops::detail::attending
