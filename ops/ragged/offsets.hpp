// The check of one offset, which both backends share.
#pragma once

#include "ops/engine/backend.hpp"

namespace ndops::detail::ragged {

class OffsetCheck {
 public:
  OffsetCheck(Launch& launch, const Operand& offsets, std::int64_t length)
      : offsets_(offsets.as<std::int64_t>()),
        last_(offsets.size() - 1),
        length_(length),
        bad_start_(launch.fault_report("'offsets' must start at 0, got {value}")),
        bad_end_(launch.fault_report("'offsets' must end at {limit}, the length of 'x', got {value}")),
        decrease_(launch.fault_report("'offsets' must never decrease, got {value} after {limit}")) {}

  NDOPS_HOST_DEVICE bool passes(std::int64_t i) const {
    return (i == 0 ? offsets_[0] == 0 : offsets_[i] >= offsets_[i - 1]) && (i < last_ || offsets_[i] == length_);
  }

  /// Returns the report, for an offset that does not pass.
  NDOPS_HOST_DEVICE const DataFault& report(std::int64_t i) const {
    if (i == 0 && offsets_[0] != 0) bad_start_(offsets_[0]);
    else if (i > 0 && offsets_[i] < offsets_[i - 1]) decrease_(offsets_[i], offsets_[i - 1]);
    else bad_end_(offsets_[i], length_);
    return *bad_end_.slot;
  }

 private:
  const std::int64_t* offsets_;
  std::int64_t last_, length_;
  FaultReport bad_start_, bad_end_, decrease_;
};

}  // namespace ndops::detail::ragged
