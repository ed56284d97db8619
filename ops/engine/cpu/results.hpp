// The CPU's side of what code that both backends share may ask about its own results.
#pragma once

#include "ops/engine/backend.hpp"
#include "src/runtime/data_fault.hpp"

namespace ndops::detail {

template <class T>
T read_back(Cpu /*launch*/, const T* value) {
  return *value;
}

/// Throws if there has been a report, so that nothing more is written.
inline void throw_if_reported(Cpu /*launch*/, const FaultReport& report) {
  if (report.slot->op != nullptr) throw_data_fault(*report.slot);
}

}  // namespace ndops::detail
