// Reading an index input, and reporting an index that is out of range.
#pragma once

#include "ops/element/access.hpp"
#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// The narrower index dtype that holds the numbers up to `highest`.
constexpr DType index_dtype_for(std::int64_t highest) { return highest <= INT32_MAX ? DType::int32 : DType::int64; }

enum class Negatives : std::uint8_t { count_from_end, are_refused, are_skipped };

/// Indices of one dtype that are known to be in range.
template <class T>
struct ValidIndices {
  std::int64_t at(std::int64_t offset) const { return data[offset] + (data[offset] < 0 ? extent : 0); }

  const T* data;
  std::int64_t extent;
};

/// Indices into an axis of `extent`.
class Indices {
 public:
  /// On the CPU, throws now if any is out of range, so that nothing is written. On the GPU, `at` reports those.
  Indices(Cpu launch, const Operand& indices, std::int64_t extent, Negatives negatives = Negatives::count_from_end);
#ifdef NDOPS_WITH_CUDA
  Indices(Cuda launch, const Operand& indices, std::int64_t extent, Negatives negatives = Negatives::count_from_end)
      : Indices(*launch, indices, extent, negatives) {}
#endif

  /// The position that the index at `offset` names, or -1 if it is bad or skipped.
  NDOPS_HOST_DEVICE std::int64_t at(std::int64_t offset) const {
    return position_of(load_value<std::int64_t>(data_, dtype_, offset));
  }

#ifdef __CUDACC__
  /// Replaces each offset with what `at` gives for it. The loads are all in flight together.
  template <int N>
  __device__ __forceinline__ void look_up(std::int64_t (&offsets)[N]) const {
    const auto load = [&](const auto* typed) {
#pragma unroll
      for (std::int64_t& offset : offsets) offset = typed[offset];
    };
    if (size_of(dtype_) == 8) {
      load(static_cast<const std::int64_t*>(data_));
    } else if (dtype_ == DType::int32) {
      load(static_cast<const std::int32_t*>(data_));
    } else if (size_of(dtype_) == 1 && dtype_ != DType::int8) {
      load(static_cast<const std::uint8_t*>(data_));
    } else {
#pragma unroll
      for (std::int64_t& offset : offsets) offset = load_value<std::int64_t>(data_, dtype_, offset);
    }
    bool are_positions = true;
#pragma unroll
    for (const std::uint64_t given : offsets) are_positions &= given < static_cast<std::uint64_t>(extent_);
    if (are_positions) return;
#pragma unroll
    for (std::int64_t& given : offsets) given = position_of(given);
  }
#endif

  NDOPS_HOST_DEVICE const void* data() const { return data_; }
  NDOPS_HOST_DEVICE DType dtype() const { return dtype_; }

  /// For the CPU: calls `use` with these indices in the form whose `at` is quickest. None may be skipped.
  template <class Use>
  void specialise(Use use) const {
    if (size_of(dtype_) == 8) use(ValidIndices<std::int64_t>{static_cast<const std::int64_t*>(data_), extent_});
    else if (dtype_ == DType::int32) use(ValidIndices<std::int32_t>{static_cast<const std::int32_t*>(data_), extent_});
    else use(*this);
  }

 private:
  NDOPS_HOST_DEVICE std::int64_t position_of(std::int64_t given) const {
    const std::int64_t position = given < 0 && wraps_ ? given + extent_ : given;
    if (position >= 0 && position < extent_) return position;
    if (given >= 0 || !skips_) report_(given, extent_, dtype_ == DType::uint64);
    return -1;
  }

  Indices(Launch& checked, const Operand& indices, std::int64_t extent, Negatives negatives)
      : data_(indices.data),
        dtype_(indices.dtype),
        wraps_(negatives == Negatives::count_from_end && is_signed_integer(dtype_)),
        skips_(negatives == Negatives::are_skipped && is_signed_integer(dtype_)),
        extent_(extent),
        report_(checked.fault_report("an index must be within an extent of {limit}, got {value}")) {}

  const void* data_;
  DType dtype_;
  bool wraps_, skips_;
  std::int64_t extent_;
  FaultReport report_;
};

}  // namespace ndops::detail
