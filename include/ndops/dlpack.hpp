// Shares arrays with other libraries through DLPack 1.x, without copying.
#pragma once

#include <ndops/ndarray.hpp>

struct DLManagedTensorVersioned;

namespace NDOPS_API ndops {

/// An array over a tensor's memory, whose elements are ready on `context`'s stream. It takes the tensor over, even if
/// it throws, and calls its deleter when the last view has gone and queued work has finished.
NDArray from_dlpack(DLManagedTensorVersioned* tensor, const Context& context);
/// The same with the shared context of the tensor's device.
NDArray from_dlpack(DLManagedTensorVersioned* tensor);

struct ToDlpackOptions {
  /// The flag is also set for an array that is read-only, or that overlaps itself.
  bool read_only = false;
};

/// A tensor over an array's elements on `context`'s device, ready on its stream. The receiver must call its deleter.
/// Until then that memory is the only copy of the array, and a borrowed stream must stay alive.
DLManagedTensorVersioned* to_dlpack(const NDArray& array, const Context& context, const ToDlpackOptions& options = {});

/// Throws IndexError if the GPU computed any of the elements from a bad index, which a receiver on the GPU would never
/// learn. It waits only for an array that depends on an op that can meet one.
void check_indices(const NDArray& array);

}  // namespace NDOPS_API ndops
