// What Python's Context and NDArray objects hold.
#pragma once

#include <ndops/ndarray.hpp>

#include "src/python/interpreter.hpp"

namespace ndops::python {

/// A context, and the Python object whose end would destroy its stream.
struct HeldContext {
  std::shared_ptr<void> stream_owner;
  Context context;
};

/// The context that a `device` argument names: a Context, or a device's name.
HeldContext context_from(nb::handle device);
/// A context on a stream as DLPack numbers it, where 0 and 1 are CUDA's default stream.
HeldContext context_on(Device device, std::uintptr_t stream, nb::object owner);

/// Only a thread that holds the GIL may destroy one.
struct Array {
  /// It is destroyed last, so that lent memory is back with its owner when the array has gone.
  struct Releaser {  // NOLINT(cppcoreguidelines-special-member-functions): it has no state
    ~Releaser() { release_pending(); }
  } releaser{};
  /// Where the array was made. Unlike C++, Python chooses an op's device by its inputs.
  HeldContext home;
  NDArray elements;
  /// Whether the memory is another library's, which would not learn of a bad index.
  bool is_lent = false;
  bool checks_indices = true;
};

/// An array over the memory of anything that has `__dlpack__`, in stream order with its producer.
Array import_dlpack(nb::handle source);
/// The same; or else a copy of a list, of a number, or of whatever else NumPy can read.
Array import_array(nb::handle source);
/// Reads Python's numbers straight into an integer dtype, so that none is rounded on the way, or wraps. An array, or
/// anything for another dtype, stays as it is.
nb::object read_as(nb::handle source, DType dtype);

}  // namespace ndops::python
