// Reading an index input, and reporting an index that is out of range.
#pragma once

#include "ops/element/arithmetic.hpp"
#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// The element at `offset` of an array of any integer dtype. A uint64 comes as its bits.
NDOPS_HOST_DEVICE std::int64_t load_integer(const void* data, DType dtype, std::int64_t offset) {
  if (size_of(dtype) == 8) return static_cast<const std::int64_t*>(data)[offset];
  if (dtype == DType::int32) return static_cast<const std::int32_t*>(data)[offset];
  if (dtype == DType::uint32) return static_cast<const std::uint32_t*>(data)[offset];
  if (dtype == DType::int16) return static_cast<const std::int16_t*>(data)[offset];
  if (dtype == DType::uint16) return static_cast<const std::uint16_t*>(data)[offset];
  if (dtype == DType::int8) return static_cast<const std::int8_t*>(data)[offset];
  return static_cast<const std::uint8_t*>(data)[offset];
}

enum class Negatives : std::uint8_t { count_from_end, are_refused };

/// Indices into an axis of `extent`.
class Indices {
 public:
  /// On the CPU, throws now if any is out of range, so that nothing is written. On the GPU, `at` reports those.
  Indices(Cpu launch, const Operand& indices, std::int64_t extent, Negatives negatives = Negatives::count_from_end);
#ifdef NDOPS_WITH_CUDA
  Indices(Cuda launch, const Operand& indices, std::int64_t extent, Negatives negatives = Negatives::count_from_end)
      : Indices(*launch, indices, extent, negatives) {}
#endif

  /// The position that the index at `offset` names, or -1.
  NDOPS_HOST_DEVICE std::int64_t at(std::int64_t offset) const {
    const std::int64_t given = load_integer(data_, dtype_, offset);
    const std::int64_t position = given < 0 && wraps_ ? given + extent_ : given;
    if (position >= 0 && position < extent_) return position;
    report_(given, extent_, dtype_ == DType::uint64);
    return -1;
  }

 private:
  Indices(Launch& checked, const Operand& indices, std::int64_t extent, Negatives negatives)
      : data_(indices.data),
        dtype_(indices.dtype),
        wraps_(negatives == Negatives::count_from_end && is_signed_integer(dtype_)),
        extent_(extent),
        report_(checked.fault_report("an index must be within an extent of {limit}, got {value}")) {}

  const void* data_;
  DType dtype_;
  bool wraps_;
  std::int64_t extent_;
  FaultReport report_;
};

}  // namespace ndops::detail
